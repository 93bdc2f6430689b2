"""The one declaration of each element, from which columns, help and docs derive."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from qualitylib.core.arrays import sigmoid
from qualitylib.core.errors import UnmeasurableError

if TYPE_CHECKING:
    from qualitylib.face.analysis import Face

Measure: TypeAlias = Callable[["Face"], float]
Mapping: TypeAlias = Callable[[float], float]

HIGHER, LOWER = math.inf, -math.inf
_DECIMALS = {
    "count": 0,
    "mm": 0,
    "pixels": 1,
    "degrees": 1,
    "gradient": 1,
    "levels": 1,
    "log odds": 1,
}


@dataclass(frozen=True)
class Element:
    """One component of the quality vector.

    `best` is the ideal native value: a number, HIGHER, LOWER, or None if no value is better.
    `iso_id` is the identifier of one of the standard's 28 outputs.
    """

    name: str
    family: str
    unit: str
    best: float | None
    meaning: str
    measure: Measure
    mapping: Mapping | None = None
    iso_id: int | None = None

    @property
    def direction(self) -> str:
        if self.best is None:
            return "neither"
        return {HIGHER: "higher", LOWER: "lower"}.get(self.best, f"near {self.best:.3g}")

    def native(self, face: "Face") -> float:
        """Raises UnmeasurableError. Six decimals, as in tables, so both map to one scalar."""
        value = self.measure(face)
        if not math.isfinite(value):
            raise UnmeasurableError("its estimator gave no finite value")
        return int(value) if self.unit == "count" else round(float(value), 6)

    def format(self, native: float) -> str:
        """The native value with as many decimals as its unit calls for."""
        return f"{native:z.{_DECIMALS.get(self.unit, 3)}f}"

    def scalar(self, native: float) -> int | None:
        """The 0-100 value, with halves rounded up as the standard has it."""
        if self.mapping is None:
            return None
        return math.floor(min(max(self.mapping(native), 0), 100) + 0.5)


class Family:
    """The elements of one module, in the order of their declaration."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.elements: list[Element] = []

    def element(
        self,
        name: str,
        unit: str,
        best: float | None,
        mapping: Mapping | None = None,
        iso_id: int | None = None,
    ) -> Callable[[Measure], Measure]:
        """Declare the decorated function as an element. Its docstring is the meaning."""

        def declare(measure: Measure) -> Measure:
            meaning = " ".join((measure.__doc__ or "").split())

            def once(face: "Face") -> float:
                if name not in face.natives:
                    face.natives[name] = measure(face)
                return face.natives[name]

            self.elements.append(
                Element(name, self.title, unit, best, meaning, once, mapping, iso_id)
            )
            return once

        return declare


def rising(centre: float, width: float) -> Mapping:
    return lambda native: 100 * sigmoid(native, centre, width)


def falling(centre: float, width: float) -> Mapping:
    return rising(centre, -width)


def between(low: float, high: float, width: float) -> Mapping:
    return lambda native: 100 * sigmoid(native, low, width) * sigmoid(native, high, -width)


def complement(share: float) -> float:
    return 100 * (1 - share)


def halved_at(value: float) -> Mapping:
    """100 at 0, 50 at `value`, and toward 0 beyond."""
    return lambda native: 100 / (1 + (native / value) ** 3)
