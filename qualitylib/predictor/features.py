"""Features of a pair of vectors that do not depend on their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array, goodness


@dataclass(frozen=True)
class Term:
    """An element as a model reads it. `best` is its ideal value, or None if it has none."""

    name: str
    best: float | None
    one_way: bool = False

    @property
    def width(self) -> int:
        """The worse and the better value of a pair, and their difference unless `one_way`."""
        return 2 if self.one_way else 3

    def goodness(self, values: Array) -> Array:
        return values if self.best is None else goodness(values, self.best)


def value_matrix(terms: Sequence[Term], values: Mapping[str, Array]) -> Array:
    """Images × terms."""
    matrix = np.column_stack([values[term.name] for term in terms]).astype(np.float32)
    return np.where(np.isfinite(matrix), matrix, np.float32(np.nan))


def pair_features(terms: Sequence[Term], first: Array, second: Array) -> Array:
    """A missing value leaves the better of the pair known, and the rest missing."""
    features = np.empty((sum(term.width for term in terms), len(first)), np.float32)
    row = 0
    for term, one, other in zip(terms, first.T.copy(), second.T.copy(), strict=True):
        good = term.goodness(one), term.goodness(other)
        features[row], features[row + 1] = np.minimum(*good), np.fmax(*good)
        if not term.one_way:
            features[row + 2] = abs(one - other)
        row += term.width
    return np.ascontiguousarray(features.T)


def constraints(terms: Sequence[Term]) -> list[int]:
    return [int(term.one_way) for term in terms for _ in range(term.width)]


def by_term(terms: Sequence[Term], contributions: Array) -> Array:
    """Sum each term's features' contributions."""
    starts = np.cumsum([0, *(term.width for term in terms)])
    return np.add.reduceat(contributions[:, : starts[-1]], starts[:-1], axis=1)
