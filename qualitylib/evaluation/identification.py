"""Searches: each query against many targets. Scores are similarities."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons, Scores
from qualitylib.evaluation.statistics import share

Normaliser: TypeAlias = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Searches:
    """For each query with a mate, its best mate's rank and score; for the rest, the top score.

    Rank is 1 + the non-mates at or above the best mate, and infinite if no mate was scored.
    """

    ranks: Array
    mate_scores: Array
    mateless_tops: Array

    def cmc(self, rank: int) -> float:
        return share(self.ranks <= rank)

    def fnir(self, threshold: float, rank: int = 1) -> float:
        return share((self.mate_scores < threshold) | (self.ranks > rank))

    def fpir(self, threshold: float) -> float:
        return share(self.mateless_tops >= threshold)


def by_query(block: Comparisons) -> tuple[Comparisons, Array]:
    """The block with each query's rows together, and where each query starts."""
    if (block.probe[1:] < block.probe[:-1]).any():
        block = block[np.argsort(block.probe, kind="stable")]
    return block, np.flatnonzero(np.diff(block.probe, prepend=-1))


def search(scores: Scores, has_mate: Array | None = None) -> Searches:
    """`has_mate` marks the images with a mate among the targets, where lists are cut short."""
    parts = [(np.empty(0),) * 3]
    for block, starts in (by_query(block) for block in scores.blocks() if len(block)):
        best = np.maximum.reduceat(np.where(block.mated, block.scores, -np.inf), starts)
        ahead = (block.scores >= np.repeat(best, np.diff(starts, append=len(block)))) & ~block.mated
        ranks = np.where(best > -np.inf, 1 + np.add.reduceat(ahead, starts, dtype=int), np.inf)
        mated = np.logical_or.reduceat(block.mated, starts)
        if has_mate is not None:
            mated |= has_mate[block.probe[starts]]
        parts.append((ranks[mated], best[mated], np.maximum.reduceat(block.scores, starts)[~mated]))
    return Searches(*map(np.concatenate, zip(*parts, strict=True)))


def z_score(scores: Array) -> Array:
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))


def median_deviation(scores: Array) -> Array:
    centred = scores - np.median(scores)
    return np.asarray(centred / (np.median(abs(centred)) or 1))


def min_max(scores: Array) -> Array:
    return np.asarray((scores - scores.min()) / (np.ptp(scores) or 1))


NORMALISERS: dict[str, Normaliser] = {"z": z_score, "mad": median_deviation, "minmax": min_max}


def normalised(
    block: Comparisons, normaliser: Normaliser, defaults: tuple[float, ...] = ()
) -> Comparisons:
    """Map each query's scores. Failures and default scores take no part, and end below all."""
    block, starts = by_query(block)
    real = (block.scores > -np.inf) & ~np.isin(block.scores, np.array(defaults, block.scores.dtype))
    mapped = np.full_like(block.scores, -np.inf)
    for rows in map(slice, starts, [*starts[1:], None]):
        if (own := block.scores[rows][real[rows]]).size:
            try:
                result = np.asarray(normaliser(own), float)
            except Exception as error:  # the user's function may raise anything
                raise InputError(f"the normalisation failed: {error!r}") from error
            if result.shape != own.shape or not np.isfinite(result).all():
                raise InputError("a normalisation must give one finite number for each score")
            mapped[rows][real[rows]] = result
    return replace(block, scores=mapped)
