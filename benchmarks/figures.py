"""Measured figures beside their targets, as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from qualitylib.evaluation.statistics import bootstrap

MISSED = "**missed**"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    interval: tuple[float, float] | None = None
    at_least: float | None = None
    at_most: float | None = None
    digits: int = 3

    @property
    def cells(self) -> list[str]:
        bounds = [(s, b) for s, b in (("≥", self.at_least), ("≤", self.at_most)) if b is not None]
        met = all(self.value >= b if sign == "≥" else self.value <= b for sign, b in bounds)
        return [
            self.name,
            f"{self.value:z.{self.digits}f}",
            " to ".join(f"{end:z.{self.digits}f}" for end in self.interval or ()),
            ", ".join(f"{sign} {round(bound, 4):g}" for sign, bound in bounds),
            "" if not bounds else "met" if met else MISSED,
        ]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def figure_table(figures: Iterable[Figure]) -> str:
    return table(["Figure", "Value", "95% interval", "Target", ""], (f.cells for f in figures))


def estimate(
    name: str,
    statistic: Callable[..., float],
    *columns: Iterable,
    people: Sequence[str] | None = None,
    **target: float,
) -> Figure:
    """A statistic of the columns, with a bootstrap interval over people, or else over rows."""
    arrays = [np.array(list(column)) for column in columns]
    return Figure(
        name, float(statistic(*arrays)), bootstrap(statistic, *arrays, groups=people), **target
    )
