"""Pair each element's estimates with a table of ground truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qualitylib.arrays import Array
from qualitylib.errors import InputError
from qualitylib.tables.joining import Key, join
from qualitylib.tables.qualities import SCALAR, read_image_table, read_qualities
from qualitylib.tables.reading import Table

# Other names that the truth of an element goes by.
_TRUTH_NAMES = {
    "HeadPoseYaw": ("yaw", "SubjectPoseYaw"),
    "HeadPosePitch": ("pitch", "SubjectPosePitch"),
    "HeadPoseRoll": ("roll", "SubjectPoseRoll"),
    "TotalFacesPresent": ("face_count",),
    "EyeGlassesPresent": ("glasses",),
    "SunGlassesPresent": ("sunglasses",),
    "ExpressionNeutrality": ("neutral",),
}
_YES_OR_NO = ["true", "false", "yes", "no"]


@dataclass(frozen=True, eq=False)
class Labelled:
    """One element's estimates (NaN if missing) and truth, for the images that have a label."""

    name: str
    estimates: Array
    truth: Array
    subjects: Array | None
    classes: Array | None


def read_labelled(
    vectors: Path, labels: Path, key: Key, mapping: Mapping[str, str], by: str | None
) -> tuple[list[Labelled], int]:
    """Elements with their truth, and the number of labelled images that have no vector.

    `mapping` gives an element's truth as COLUMN, -COLUMN (signs reversed) or COLUMN:A,B (present
    where it holds one of those words). Without it, columns pair by name.
    """
    qualities, (table, paths) = read_qualities(vectors), read_image_table(labels)
    places = join(paths, qualities.paths, key, (labels, vectors))
    table = table.filter(places >= 0)
    if not mapping:
        names = ((n, table.find(n, *_TRUTH_NAMES.get(n, ()))) for n in qualities.values)
        mapping = {name: column for name, column in names if column}
    if not mapping:
        natives = [name for name in qualities.values if not name.endswith(SCALAR)] or ["Element"]
        raise InputError(
            f"no column of {labels} is named after one of {vectors}: "
            f"pair them as in --map {natives[0]}={table.columns[-1]}"
        )
    found = []
    for name, rule in mapping.items():
        estimates, truth = qualities.column(name)[places[places >= 0]], _truth(table, rule)
        if (known := ~np.isnan(truth)).any():
            columns = table.find("subject"), by and table.require(by)
            subjects, classes = (table.text(c).to_numpy()[known] if c else None for c in columns)
            own = qualities.find(name) or name
            found.append(Labelled(own, estimates[known], truth[known], subjects, classes))
    if not found:
        raise InputError(f"{labels} holds no truth for the images of {vectors}")
    return found, int((places < 0).sum())


def _truth(table: Table, rule: str) -> Array:
    name, _, words = rule.partition(":")
    column = table.require(name.removeprefix("-"))
    cells = table.text(column).str.to_lowercase()
    if words:
        present = cells.is_in([word.strip() for word in words.lower().split(",")]).to_numpy()
        if not present.any():
            raise InputError(f"{table.path}: {column} never holds {words!r}")
        return np.where((cells == "").to_numpy(), np.nan, present)
    if cells.is_in(_YES_OR_NO).any():
        return table.flags(column)
    try:
        return table.numbers(column) * (-1 if name.startswith("-") else 1)
    except InputError as error:
        raise InputError(f"{error}; for words, use --map ELEMENT={column}:WORD") from error
