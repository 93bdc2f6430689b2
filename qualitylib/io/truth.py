"""Pair each element's estimates with a table of ground truth."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.core.text import label
from qualitylib.elements.registry import ELEMENTS
from qualitylib.io.columns import SUBJECT_COLUMNS
from qualitylib.io.joining import Key, join
from qualitylib.io.qualities import SCALAR, read_image_table, read_qualities
from qualitylib.io.reading import Table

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
# In these units, 0 and 1 are amounts like any other.
_PHYSICAL_UNITS = ("pixels", "levels", "degrees", "stops", "mm", "metres", "count", "bits")


@dataclass(frozen=True, eq=False)
class Labelled:
    """One element's estimates (NaN if missing) and truth, for the images that have a label."""

    name: str
    estimates: Array
    truth: Array
    subjects: Array | None
    classes: Array | None
    is_presence: bool


def read_labelled(
    vectors: Path,
    labels: Path,
    key: Key,
    mapping: Mapping[str, str],
    by: str | None,
    detected: Collection[str] = (),
) -> tuple[list[Labelled], int]:
    """Elements with their truth, and the number of labelled images that have no vector.

    `mapping` gives an element's truth as COLUMN, -COLUMN (signs reversed) or COLUMN:A,B (present
    where it holds one of those words). Without it, columns pair by name. A truth of 0 and 1 is
    an amount for an element in a physical unit, unless it is among the `detected`.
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
            columns = table.find(*SUBJECT_COLUMNS), by and table.require(by)
            subjects, classes = (table.labels(c).to_numpy()[known] if c else None for c in columns)
            own = qualities.find(name) or name
            is_presence = set(np.unique(truth[known])) == {0, 1} and (
                own in detected or _holds_words(table, rule) or not _is_amount(own)
            )
            found.append(
                Labelled(own, estimates[known], truth[known], subjects, classes, is_presence)
            )
    if not found:
        raise InputError(f"{labels} holds no truth for the images of {vectors}")
    return found, int((places < 0).sum())


def _is_amount(name: str) -> bool:
    if name in ELEMENTS:
        return ELEMENTS[name].unit in _PHYSICAL_UNITS
    return name.lower().endswith(("yaw", "pitch", "roll"))


def _holds_words(table: Table, rule: str) -> bool:
    name, _, words = rule.partition(":")
    cells = table.text(table.require(name.removeprefix("-"))).str.to_lowercase()
    return bool(words) or cells.is_in(_YES_OR_NO).any()


def _truth(table: Table, rule: str) -> Array:
    name, _, words = rule.partition(":")
    column = table.require(name.removeprefix("-"))
    cells = table.labels(column).str.to_lowercase()
    if words:
        present = cells.is_in([label(word) for word in words.lower().split(",")]).to_numpy()
        if not present.any():
            raise InputError(f"{table.path}: {column} never holds {words!r}")
        return np.where((cells == "").to_numpy(), np.nan, present)
    if cells.is_in(_YES_OR_NO).any():
        return table.flags(column)
    try:
        return table.numbers(column) * (-1 if name.startswith("-") else 1)
    except InputError as error:
        raise InputError(f"{error}; for words, use --map ELEMENT={column}:WORD") from error
