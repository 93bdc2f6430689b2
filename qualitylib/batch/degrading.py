"""The job behind `facequal degrade`: one input to its damaged copies and their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qualitylib.core.arrays import Array
from qualitylib.core.files import derived_name, save_png
from qualitylib.core.text import printable
from qualitylib.degradation.kinds import KINDS, Original, degrade
from qualitylib.face.zones import ZONES
from qualitylib.images.decode import load_image
from qualitylib.io.inputs import Input
from qualitylib.io.writing import Columns, Row


@dataclass(frozen=True)
class Degrading:
    """Write a PNG into `folder` for each kind and level in `levels`, and return their labels."""

    levels: Mapping[str, Sequence[float]]
    folder: Path
    seed: int
    cutouts: Sequence[Array] = ()
    worn: str = ""

    @property
    def columns(self) -> Columns:
        """The columns of the labels, with their types."""
        elements = [element for name in self.levels if (element := KINDS[name].element)]
        if "occlusion" in self.levels:
            elements.extend(ZONES)
        texts = dict.fromkeys(["path", "source", "subject", "kind"], str)
        numbers = dict.fromkeys(["level", *elements], float)
        return texts | numbers

    def __call__(self, item: Input) -> list[Row] | str:
        original = Original(load_image(item.source), self.cutouts, self.worn)
        if any(KINDS[kind].needs_face for kind in self.levels):
            _ = original.face  # fail before any copy is written
        return [
            self._write_copy(item, original, kind, level)
            for kind, levels in self.levels.items()
            for level in levels
        ]

    def _write_copy(self, item: Input, original: Original, kind: str, level: float) -> Row:
        """Write one copy. Its pixels are freed on return, before the next is made."""
        stem = derived_name(item.path)
        damaged = degrade(original, kind, level, [self.seed, *stem.encode()])
        name = f"{stem}.{kind}_{level:g}.png"
        save_png(damaged.rgb, self.folder / name)
        source = printable(item.path)
        truth = {element: round(value, 6) for element, value in damaged.truth.items()}
        return {
            "path": name,
            "source": source,
            "subject": item.subject or source,
            "kind": kind,
            "level": level,
            **truth,
        }

    def failed(self, item: Input, reason: str) -> str:
        """The message for an input that could not be degraded."""
        return f"{item.path}: {reason}"
