"""What an assessment returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from qualitylib.core.enums import Status
from qualitylib.core.geometry import Box
from qualitylib.elements import VERSION
from qualitylib.face.analysis import Face


@dataclass(frozen=True)
class Measurement:
    """One element's native value and 0-100 scalar, or the reason that it has none."""

    name: str
    native: float | None
    scalar: int | None = None
    reason: str = ""

    @property
    def status(self) -> str:
        return "unmeasured" if self.native is None else "ok"


@dataclass(frozen=True)
class Assessment(Mapping[str, Measurement]):
    """The quality vector of one face: a read-only mapping from element name to Measurement.

    `boxes` lists every face in the picture and `index` is this face's place there (0 is the
    subject). `face` gives landmarks, pose and masks, and keeps the pixels in memory.
    `limiting` names the elements that hold the unified score down, with the points each costs.
    """

    status: Status
    measurements: tuple[Measurement, ...]
    reason: str = ""
    index: int = 0
    boxes: tuple[Box, ...] = ()
    version: str = VERSION
    limiting: tuple[tuple[str, int], ...] = ()
    face: Face | None = field(default=None, repr=False, compare=False)

    def __getitem__(self, name: str) -> Measurement:
        for measurement in self.measurements:
            if measurement.name == name:
                return measurement
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return (measurement.name for measurement in self.measurements)

    def __len__(self) -> int:
        return len(self.measurements)
