"""Which templates meet which: all, listed pairs or the best few. Scores come a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.evaluation.statistics import codes
from qualitylib.matching.identity import ImageNumbers
from qualitylib.matching.second_stage import Outcome, second_stage
from qualitylib.matching.templates import SCORE_DECIMALS, Templates

_CELLS_A_BLOCK = 400_000
_PAIRS_A_BLOCK = 20_000
_AFTER_EVERY_SCORE = 1e30  # where a failure to enrol sorts


@dataclass(frozen=True, eq=False)
class ListedPairs:
    """The rows of each pair's reference and probe, and perhaps `mated`: 1, 0 or NaN."""

    references: Array
    probes: Array
    mated: Array | None = None


@dataclass(frozen=True, eq=False)
class Block:
    """Some comparisons, with an entry for each in every field.

    Attributes:
        queries: The probe's row.
        targets: The reference's row.
        scores: Similarities; NaN where an image failed to enrol.
        mated: What a list of pairs says: 1, 0 or NaN.
        ranks: In a search, the candidate's place, from 1.
        has_mate: In a search, whether the probe has a mate among the targets: 1, 0 or NaN.
        outcomes: Of the skin-texture check.
    """

    queries: Array
    targets: Array
    scores: Array
    mated: Array | None = None
    ranks: Array | None = None
    has_mate: Array | None = None
    outcomes: list[Outcome] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan:
    """The comparisons that were asked for. Nothing is scored until it is read.

    Attributes:
        queries: The probes.
        targets: The references. If they are `queries` itself, each pair comes once, with the
            earlier image as its reference.
        images: Tells where an image meets itself.
        pairs: Only these.
        top: Only each probe's best few references, other than copies of its own image.
        texture: Follow each match with the skin-texture check.
        threshold: For that check, the lowest score that is a match.
    """

    queries: Templates
    targets: Templates
    images: ImageNumbers
    pairs: ListedPairs | None = None
    top: int | None = None
    texture: bool = False
    threshold: float | None = None

    def __len__(self) -> int:
        if self.pairs is not None:
            return len(self.pairs.probes)
        if self.top is not None:
            copies = np.bincount(self.images.targets, minlength=self.images.queries.max() + 1)
            candidates = len(self.targets) - copies[self.images.queries]
            return int(np.minimum(candidates, min(self.top, len(self.targets))).sum())
        if self.targets is self.queries:
            return len(self.queries) * (len(self.queries) - 1) // 2
        return len(self.queries) * len(self.targets)

    def matrix(self) -> Array:
        """The score of every query (rows) with every target (columns), as float32."""
        matrix = np.empty((len(self.queries), len(self.targets)), np.float32)
        for rows, scores in self._matrix_rows():
            matrix[rows] = scores
        return matrix

    def blocks(self) -> Iterator[Block]:
        """The comparisons, in at least one block."""
        if self.pairs is not None:
            blocks = self._listed_pairs(self.pairs)
        elif self.top is not None:
            blocks = self._best_candidates(min(self.top, len(self.targets)))
        else:
            blocks = self._every_pair()
        return map(self._with_texture, blocks) if self.texture else blocks

    def _matrix_rows(self) -> Iterator[tuple[Array, Array]]:
        step = max(_CELLS_A_BLOCK // len(self.targets), 1)
        for first in range(0, len(self.queries), step):
            rows = np.arange(first, min(first + step, len(self.queries)))
            yield rows, self.queries.scores(rows, self.targets)

    def _every_pair(self) -> Iterator[Block]:
        for rows, scores in self._matrix_rows():
            if self.targets is self.queries:
                kept = np.arange(len(self.targets)) < rows[:, None]
            else:
                kept = np.ones(scores.shape, bool)
            places, columns = np.nonzero(kept)
            yield Block(rows[places], columns, scores[kept])

    def _listed_pairs(self, pairs: ListedPairs) -> Iterator[Block]:
        for first in range(0, len(pairs.probes), _PAIRS_A_BLOCK):
            part = slice(first, first + _PAIRS_A_BLOCK)
            probes = pairs.probes[part]
            references = pairs.references[part]
            scores = self.queries.pair_scores(probes, self.targets, references)
            mated = None if pairs.mated is None else pairs.mated[part]
            yield Block(probes, references, scores, mated=mated)

    def _best_candidates(self, count: int) -> Iterator[Block]:
        people = codes(np.concatenate([self.queries.subjects, self.targets.subjects]))
        query_people = people[: len(self.queries)]
        target_people = people[len(self.queries) :]
        for rows, scores in self._matrix_rows():
            is_itself = self.images.targets == self.images.queries[rows, None]
            is_mate = (target_people == query_people[rows, None]) & ~is_itself
            has_mate = np.where(self.queries.subjects[rows] == "", np.nan, is_mate.any(axis=1))
            best = _best_columns(scores, is_itself, count)
            places, positions = np.nonzero(~np.take_along_axis(is_itself, best, axis=1))
            columns = best[places, positions]
            yield Block(
                queries=rows[places],
                targets=columns,
                scores=scores[places, columns],
                ranks=positions + 1,
                has_mate=has_mate[places],
            )

    def _with_texture(self, block: Block) -> Block:
        references = self.targets.skins or ()
        probes = self.queries.skins or ()
        scores = block.scores.astype(float).round(SCORE_DECIMALS)
        pairs = zip(scores.tolist(), block.targets.tolist(), block.queries.tolist(), strict=True)
        outcomes = [
            second_stage(score, self.threshold, references[target], probes[query])
            for score, target, query in pairs
        ]
        return replace(block, outcomes=outcomes)


def _best_columns(scores: Array, excluded: Array, count: int) -> Array:
    """Each row's `count` highest scores' columns, the best first. NaN, then `excluded`, go last."""
    costs = np.where(excluded, np.inf, np.nan_to_num(-scores, nan=_AFTER_EVERY_SCORE))
    lowest = np.argpartition(costs, count - 1, axis=1)[:, :count]
    lowest = np.sort(lowest, axis=1)  # so that ties keep the targets' order
    order = np.take_along_axis(costs, lowest, axis=1).argsort(axis=1, kind="stable")
    return np.take_along_axis(lowest, order, axis=1)
