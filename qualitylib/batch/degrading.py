"""The job behind `facequal degrade`: one input to its damaged copies and their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qualitylib.arrays import Array
from qualitylib.degradation.kinds import KINDS, Original, degrade
from qualitylib.face.zones import ZONES
from qualitylib.images.decode import load_image
from qualitylib.tables.files import derived_name, save_png
from qualitylib.tables.inputs import Input
from qualitylib.tables.writing import Columns, Row, printable


@dataclass(frozen=True)
class Degrading:
    levels: Mapping[str, Sequence[float]]
    folder: Path
    seed: int
    cutouts: Sequence[Array] = ()
    worn: str = ""

    @property
    def columns(self) -> Columns:
        elements = [element for name in self.levels if (element := KINDS[name].element)]
        elements += list(ZONES) if "occlusion" in self.levels else []
        texts = dict.fromkeys(["path", "source", "subject", "kind"], str)
        return texts | dict.fromkeys(["level", *elements], float)

    def __call__(self, item: Input) -> list[Row] | str:
        original = Original(load_image(item.source), self.cutouts, self.worn)
        stem, source = derived_name(item.path), printable(item.path)
        rows: list[Row] = []
        if self.levels.keys() & {"occlusion", "side-light"}:
            _ = original.face  # fail before any copy is written
        for kind, levels in self.levels.items():
            for level in levels:
                damaged = degrade(original, kind, level, [self.seed, *stem.encode()])
                name = f"{stem}.{kind}_{level:g}.png"
                save_png(damaged.rgb, self.folder / name)
                row: Row = {"path": name, "source": source, "subject": item.subject or source}
                truth = {element: round(value, 6) for element, value in damaged.truth.items()}
                rows.append({**row, "kind": kind, "level": level, **truth})
        return rows

    def failed(self, item: Input, reason: str) -> str:
        return f"{item.path}: {reason}"
