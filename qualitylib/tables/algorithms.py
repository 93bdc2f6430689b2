"""Columns of quality tables as quality algorithms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qualitylib.arrays import Array
from qualitylib.elements import ELEMENTS
from qualitylib.errors import InputError
from qualitylib.tables.qualities import SCALAR, Qualities, read_qualities
from qualitylib.tables.scores import ScoreFile


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A quality for each image, higher being better, from a column whose ideal value is `best`."""

    quality: Array
    best: float = math.inf

    def limit(self, quality_threshold: float) -> str:
        """What passes that threshold, in the column's own terms."""
        if quality_threshold == -math.inf:
            return "any"
        if math.isinf(self.best):
            return f"≥ {quality_threshold:g}" if self.best > 0 else f"≤ {-quality_threshold:zg}"
        return f"{self.best:.3g} ± {-quality_threshold:zg}"


def declared_best(qualities: Qualities, name: str) -> float | None:
    """The ideal value of one of our elements' native columns; None for any other column."""
    element = next((e for e in ELEMENTS.values() if e.name.lower() == name.lower()), None)
    if element is None:
        return None
    if element.iso_id and not any(column.endswith(SCALAR) for column in qualities.values):
        # The BSI publishes scalars under the bare names.
        values = qualities.values[name][~np.isnan(qualities.values[name])]
        if np.isin(values, np.arange(101)).all() and values.max(initial=0) > 1:
            return None
    return element.best


def goodness(values: Array, best: float) -> Array:
    """Values turned so that higher is better."""
    return np.asarray(math.copysign(1, best) * values if math.isinf(best) else -abs(values - best))


def by_image(values: Array, rows: Array) -> Array:
    """A column's values in the order of a score file's images; NaN for those with no row."""
    return np.where(rows >= 0, values[rows], np.nan)


def read_algorithms(
    files: Sequence[Path], columns: Sequence[str], scores: ScoreFile, needed: Array | None
) -> dict[str, Algorithm]:
    """The chosen columns or else each table's scalars, or all its numbers if it has none."""
    if len({file.stem for file in files}) < len(files):
        raise InputError(
            "two quality tables have one name, so their algorithms would too: rename one"
        )
    algorithms, unused = {}, dict.fromkeys(columns)
    for file in files:
        qualities = read_qualities(file)
        rows, prefix = (
            scores.rows_in(qualities.paths, file, needed),
            f"{file.stem}." * (len(files) > 1),
        )
        found = {column: qualities.find(column.removeprefix(prefix)) for column in columns}
        unused = {column: None for column in unused if not found[column]}
        names = [name for name in qualities.values if name.endswith(SCALAR)] or list(
            qualities.values
        )
        for name in filter(None, found.values()) if columns else names:
            best = declared_best(qualities, name)
            best = math.inf if best is None else best
            quality = goodness(by_image(qualities.values[name], rows), best)
            algorithms[prefix + qualities.headers[name]] = Algorithm(quality, best)
    if unused:
        raise InputError(f"no quality table has a column of numbers called {next(iter(unused))!r}")
    return algorithms
