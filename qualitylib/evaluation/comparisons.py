"""Scored comparisons, as a list or as a full matrix, read a block at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from qualitylib.core.arrays import Array

_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Comparisons:
    """Similarities (−inf where one failed) and which are mated.

    `reference` and `probe` are image numbers. In a search, the probe is the query.
    """

    scores: Array
    mated: Array
    reference: Array
    probe: Array

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Array | slice) -> "Comparisons":
        return Comparisons(
            self.scores[rows], self.mated[rows], self.reference[rows], self.probe[rows]
        )

    def blocks(self) -> Iterator["Comparisons"]:
        yield self

    def among(self, references: Array, probes: Array) -> "Comparisons":
        """Those whose images are marked in these masks over all images."""
        return self[references[self.reference] & probes[self.probe]]

    def both_ways(self) -> "Comparisons":
        return joined([self, replace(self, reference=self.probe, probe=self.reference)])


def joined(parts: Iterable[Comparisons]) -> Comparisons:
    columns = zip(*((p.scores, p.mated, p.reference, p.probe) for p in parts), strict=True)
    return Comparisons(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Matrix:
    """Similarities of every query (row) with every target (column).

    `queries` and `targets` are image numbers, by which `subjects` and `captures` are indexed.
    Cells of one capture are self-idents and are ignored. A `mask` (255 mate, 127 non-mate,
    0 ignore) overrides the subjects.
    """

    scores: Array
    queries: Array
    targets: Array
    subjects: Array
    captures: Array
    mask: Array | None = None
    chosen: tuple[Array, Array] | None = None

    def blocks(self) -> Iterator[Comparisons]:
        """Whole queries, in order."""
        step = max(_BLOCK_CELLS // len(self.targets), 1)
        for first in range(0, len(self.queries), step):
            rows = slice(first, first + step)
            queries, targets = self.queries[rows, None], self.targets
            kept = self.captures[queries] != self.captures[targets]
            if self.mask is None:
                mated = self.subjects[queries] == self.subjects[targets]
            else:
                mated, kept = self.mask[rows] == 255, kept & (self.mask[rows] != 0)
            if self.chosen is not None:
                kept &= self.chosen[0][targets] & self.chosen[1][queries]
            probe = np.repeat(self.queries[rows], kept.sum(axis=1))
            reference = np.broadcast_to(targets, kept.shape)[kept]
            yield Comparisons(self.scores[rows][kept], mated[kept], reference, probe)

    def among(self, references: Array, probes: Array) -> "Matrix":
        before = self.chosen or (True, True)
        return replace(self, chosen=(references & before[0], probes & before[1]))


Scores: TypeAlias = Comparisons | Matrix


def connected_groups(count: int, first: Array, second: Array) -> Array:
    """A group number for each of `count` images, such that linked ones share it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return np.asarray(connected_components(links, directed=False)[1])
