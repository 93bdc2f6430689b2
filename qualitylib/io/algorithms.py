"""Columns of quality tables as quality algorithms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array, goodness
from qualitylib.core.errors import InputError
from qualitylib.elements.declaration import Element
from qualitylib.elements.registry import ELEMENTS
from qualitylib.io.qualities import SCALAR, Qualities, read_qualities
from qualitylib.io.scores import ScoreFile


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


def default_columns(qualities: Qualities) -> list[str]:
    return [name for name in qualities.values if name.endswith(SCALAR)] or list(qualities.values)


def _element(name: str) -> Element | None:
    return next((each for each in ELEMENTS.values() if each.name.lower() == name.lower()), None)


def holds_scalars(qualities: Qualities, name: str) -> bool:
    """Whether a column with an ISO output's bare name holds its scalars, as the BSI's tables do."""
    element, values = _element(name), qualities.values[name]
    if not (element and element.iso_id) or any(each.endswith(SCALAR) for each in qualities.values):
        return False
    known = values[~np.isnan(values)]
    return bool(np.isin(known, np.arange(101)).all() and known.max(initial=0) > 1)


def declared_best(qualities: Qualities, name: str) -> float | None:
    """The ideal value of one of our elements' native columns; None for any other column."""
    element = _element(name)
    return None if element is None or holds_scalars(qualities, name) else element.best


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
        for name in filter(None, found.values()) if columns else default_columns(qualities):
            best = declared_best(qualities, name)
            best = math.inf if best is None else best
            quality = goodness(by_image(qualities.values[name], rows), best)
            algorithms[prefix + qualities.headers[name]] = Algorithm(quality, best)
    if unused:
        raise InputError(f"no quality table has a column of numbers called {next(iter(unused))!r}")
    return algorithms
