"""Searches: each query against many targets. Scores are similarities."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons, Scores
from qualitylib.evaluation.statistics import share

# Maps the scores of one query to as many new ones.
Normaliser: TypeAlias = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Searches:
    """The outcome of each search.

    Attributes:
        ranks: For each query with a mate, 1 + the non-mates at or above its best mate; infinite
            if no mate was scored.
        mate_scores: For each query with a mate, its best mate's score.
        mateless_tops: For each other query, its top score.
    """

    ranks: Array
    mate_scores: Array
    mateless_tops: Array

    def cmc(self, rank: int) -> float:
        """The share of mated searches that find a mate at this rank or better."""
        return share(self.ranks <= rank)

    def fnir(self, threshold: float, rank: int = 1) -> float:
        """The share of mated searches whose best mate is below the threshold or past the rank."""
        return share((self.mate_scores < threshold) | (self.ranks > rank))

    def fpir(self, threshold: float) -> float:
        """The share of non-mated searches with a candidate at or above the threshold."""
        return share(self.mateless_tops >= threshold)


def by_query(block: Comparisons) -> tuple[Comparisons, Array]:
    """The block with each query's rows together, and where each query starts."""
    if (block.probe[1:] < block.probe[:-1]).any():
        block = block[np.argsort(block.probe, kind="stable")]
    starts = np.flatnonzero(np.diff(block.probe, prepend=-1))
    return block, starts


def search(scores: Scores, has_mate: Array | None = None) -> Searches:
    """Treat each probe's comparisons as one search. Ties count against the mate.

    Args:
        scores: Comparisons of queries (probes) with targets (references).
        has_mate: Where candidate lists are cut short, the images with a mate among the targets.
    """
    nothing = np.empty(0)
    parts = [Searches(ranks=nothing, mate_scores=nothing, mateless_tops=nothing)]
    parts += [_search_block(block, has_mate) for block in scores.blocks() if len(block)]
    return Searches(
        ranks=np.concatenate([part.ranks for part in parts]),
        mate_scores=np.concatenate([part.mate_scores for part in parts]),
        mateless_tops=np.concatenate([part.mateless_tops for part in parts]),
    )


def _search_block(block: Comparisons, has_mate: Array | None) -> Searches:
    block, starts = by_query(block)
    lengths = np.diff(starts, append=len(block))
    top_scores = np.maximum.reduceat(block.scores, starts)
    best_mates = np.maximum.reduceat(np.where(block.mated, block.scores, -np.inf), starts)
    is_ahead = ~block.mated & (block.scores >= np.repeat(best_mates, lengths))
    non_mates_ahead = np.add.reduceat(is_ahead, starts, dtype=int)
    ranks = np.where(best_mates > -np.inf, 1 + non_mates_ahead, np.inf)

    is_mated_search = np.logical_or.reduceat(block.mated, starts)
    if has_mate is not None:
        is_mated_search |= has_mate[block.probe[starts]]
    return Searches(
        ranks=ranks[is_mated_search],
        mate_scores=best_mates[is_mated_search],
        mateless_tops=top_scores[~is_mated_search],
    )


def z_score(scores: Array) -> Array:
    """Standard deviations from the mean; 0 if all scores are equal."""
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))


def median_deviation(scores: Array) -> Array:
    """Median absolute deviations from the median; unscaled if that deviation is 0."""
    centred = scores - np.median(scores)
    return np.asarray(centred / (np.median(abs(centred)) or 1))


def min_max(scores: Array) -> Array:
    """From 0 for the lowest score to 1 for the highest; 0 if all are equal."""
    return np.asarray((scores - scores.min()) / (np.ptp(scores) or 1))


NORMALISERS: dict[str, Normaliser] = {"z": z_score, "mad": median_deviation, "minmax": min_max}


def normalised(
    block: Comparisons, normaliser: Normaliser, defaults: tuple[float, ...] = ()
) -> Comparisons:
    """The comparisons, ordered by query, with each query's scores normalised.

    Args:
        block: Whole searches.
        normaliser: The function to apply to each.
        defaults: Scores that a matcher gives when it fails. Like other failures, they take no
            part and end as −inf.

    Raises:
        InputError: The normaliser fails, or does not give one finite number for each score.
    """
    block, starts = by_query(block)
    is_default = np.isin(block.scores, np.array(defaults, block.scores.dtype))
    is_real = (block.scores > -np.inf) & ~is_default
    mapped = np.full_like(block.scores, -np.inf)
    for start, end in pairwise([*starts, len(block)]):
        chosen = is_real[start:end]
        scores = block.scores[start:end][chosen]
        if scores.size:
            mapped[start:end][chosen] = _apply(normaliser, scores)
    return replace(block, scores=mapped)


def _apply(normaliser: Normaliser, scores: Array) -> Array:
    try:
        result = np.asarray(normaliser(scores), float)
    except Exception as error:  # the user's function may raise anything
        raise InputError(f"the normalisation failed: {error!r}") from error
    if result.shape != scores.shape or not np.isfinite(result).all():
        raise InputError("a normalisation must give one finite number for each score")
    return result
