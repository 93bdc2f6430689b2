"""Choose among a score file's images by their metadata or quality."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.core.text import label
from qualitylib.io.algorithms import by_image
from qualitylib.io.joining import join
from qualitylib.io.qualities import SCALAR, UNIFIED, Qualities, read_image_table, read_qualities
from qualitylib.io.scores import ScoreFile


def subset_of(file: ScoreFile, metadata: Sequence[Path], wanted: Mapping[str, str]) -> Array:
    """Marks the images whose every wanted column holds one of its comma-separated values."""
    if not metadata:
        raise InputError("--subset needs --metadata, or a matrix's --queries")
    chosen = np.zeros(len(file.paths), bool)
    for path in metadata:
        table, paths = read_image_table(path)
        hits = np.ones(len(table), bool)
        for name, values in wanted.items():
            cells = table.labels(table.require(name)).str.to_lowercase()
            hits &= cells.is_in([label(value) for value in values.lower().split(",")]).to_numpy()
        chosen |= by_image(hits, join(file.paths, paths, file.key, (file.path, path))) == 1
    if not chosen.any():
        raise InputError(f"no image has {', '.join(f'{n}={v}' for n, v in wanted.items())}")
    return chosen


def one_quality(file: ScoreFile, qualities: Qualities, column: str | None) -> Array:
    """By image: the named column, or else the only one, or else the unified score."""
    table = qualities.table.path
    if column is None and len(qualities.values) > 1 and not qualities.find(UNIFIED + SCALAR):
        raise InputError(f"{table} has several qualities: choose one with --column")
    column = column or qualities.find(UNIFIED + SCALAR) or next(iter(qualities.values))
    return by_image(qualities.column(column), file.rows_in(qualities.paths, table))


def enough_quality(file: ScoreFile, table: Path, column: str | None, lowest: float) -> Array:
    if not (fit := one_quality(file, read_qualities(table), column) >= lowest).any():
        raise InputError(f"no image in {table} has a quality of {lowest:g} or more")
    return fit
