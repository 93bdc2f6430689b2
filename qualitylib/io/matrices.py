"""Score matrices in NumPy's and NIST BEE's formats. Rows are queries."""

import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.core.files import replacing

FORMAT = 1  # of our .npz files
MATRIX_SUFFIXES = (".npz", ".npy")
_BEE_STARTS = (b"S2\n", b"D2\n", b"S2\r", b"D2\r")


@dataclass(frozen=True, eq=False)
class StoredMatrix:
    """`names` holds `queries`, `targets`, `query_subjects` and `target_subjects`, if stored."""

    values: Array
    distance: bool = False
    names: Mapping[str, Array] = field(default_factory=dict)
    square: bool = False  # the file says that queries and targets are one list
    lists: tuple[str, str] = ("", "")  # the files that it names for its queries and targets


def is_matrix(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() in MATRIX_SUFFIXES or file.read(3) in _BEE_STARTS


def load_arrays(path: Path, newest: int) -> dict[str, Array]:
    """The arrays of a .npz file, whose `format` must be one that this release knows."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            arrays = dict(stored)
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
        cause = (
            getattr(error, "strerror", None) or "it is damaged, or not a .npz file of plain arrays"
        )
        raise InputError(f"cannot read {path}: {cause}") from error
    if arrays.get("format", 0) > newest:
        raise InputError(f"{path} has format {arrays['format']}, from a later release: upgrade")
    return arrays


def read_matrix(path: Path) -> StoredMatrix:
    if path.suffix.lower() == ".npz":
        arrays = load_arrays(path, FORMAT)
        if "scores" not in arrays and len(arrays) != 1:
            raise InputError(f"{path} has no array 'scores'; it has {', '.join(arrays)}")
        stored = StoredMatrix(arrays.get("scores", next(iter(arrays.values()))), names=arrays)
    else:
        try:
            is_numpy = path.suffix.lower() == ".npy"
            stored = StoredMatrix(np.load(path, mmap_mode="r")) if is_numpy else _read_bee(path)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"cannot read {path} as a matrix: {error}") from error
    if stored.values.ndim != 2 or not stored.values.size:
        raise InputError(f"{path} has the shape {stored.values.shape}, not queries × targets")
    return stored


def _read_bee(path: Path) -> StoredMatrix:
    with path.open("rb") as file:
        kind, targets, queries, shape = (file.readline(4096) for _ in range(4))
        start = file.tell()
    code, rows, columns, order = shape.split(b" ", 3)
    orders, types = {b"\x78\x56\x34\x12": "<", b"\x12\x34\x56\x78": ">"}, {b"MF": "f4", b"MB": "u1"}
    if order[:4] not in orders or code not in types:
        raise ValueError("line 4 is not 'MF rows columns' and a byte-order mark")
    cells, size = np.dtype(orders[order[:4]] + types[code]), (int(rows), int(columns))
    if (held := path.stat().st_size - start) != (needed := size[0] * size[1] * cells.itemsize):
        raise ValueError(f"{size[0]} × {size[1]} cells take {needed} bytes, and it holds {held}")
    values = np.memmap(path, cells, "r", start, size)
    return StoredMatrix(
        values,
        kind.startswith(b"D"),
        square=targets == queries and rows == columns,
        lists=(os.fsdecode(queries.strip()), os.fsdecode(targets.strip())),
    )


def save_matrix(target: Path, scores: Array, names: Mapping[str, Array]) -> None:
    with replacing(target) as scratch, scratch.open("wb") as file:
        if target.suffix.lower() == ".npy":
            np.save(file, scores)
        else:
            np.savez(file, allow_pickle=False, format=FORMAT, scores=scores, **names)
