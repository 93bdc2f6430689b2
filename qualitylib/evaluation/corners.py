"""The corners of a DET curve and its AUC, from two sorted arrays and without merging them.

In score order, the two classes alternate in runs. Along a run only one error count moves, so the
curve is straight there, and only the starts of runs are needed. They are found by looking up each
score of the smaller class (`few`) in the larger (`many`), so the time hardly grows with the
millions of non-mated scores, and nothing of their size is allocated.
"""

from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array

# So many scores of `few`, and the span of `many` that they cover, stay in the processor's cache.
_BLOCK = 1 << 14


@dataclass(frozen=True, eq=False)
class Corners:
    """Rising thresholds, the number of each class's scores below each, and the AUC."""

    thresholds: Array
    mated_below: Array
    non_mated_below: Array
    auc: float


def find_corners(mated: Array, non_mated: Array) -> Corners:
    """The corners for sorted similarities of one type. The last threshold is infinite."""
    if len(mated) <= len(non_mated):
        return _interleave(few=mated, many=non_mated)
    swapped = _interleave(few=non_mated, many=mated)
    return Corners(
        thresholds=swapped.thresholds,
        mated_below=swapped.non_mated_below,
        non_mated_below=swapped.mated_below,
        auc=1 - swapped.auc,
    )


def _run_starts(few: Array, many: Array) -> tuple[Array, Array]:
    """Where each run of `few` starts, and how many of `many` lie below it.

    A run is the scores that lie in one gap of `many`, or that tie with one value of it.
    """
    starts = []
    counts_below = []
    previous = (-1, False)
    for first in range(0, len(few), _BLOCK):
        block = few[first : first + _BLOCK]
        span_start, span_end = many.searchsorted(block[[0, -1]])
        below = many[span_start:span_end].searchsorted(block) + span_start
        is_tied = many.take(below, mode="clip") == block

        starts_run = np.empty(len(block), bool)
        starts_run[0] = (below[0], is_tied[0]) != previous
        starts_run[1:] = (below[1:] != below[:-1]) | (is_tied[1:] != is_tied[:-1])
        previous = (below[-1], is_tied[-1])

        places = np.flatnonzero(starts_run)
        starts.append(places + first)
        counts_below.append(below[places])
    return np.concatenate(starts), np.concatenate(counts_below)


def _interleave(few: Array, many: Array) -> Corners:
    """The corners, with `few` as the mated class."""
    starts, below = _run_starts(few, many)
    ends = np.append(starts[1:], len(few))
    first_scores = few[starts]
    # Ties are rare, so only they are looked up a second time.
    tied = np.flatnonzero(many.take(below, mode="clip") == first_scores)
    at_or_below = below.copy()
    at_or_below[tied] = many.searchsorted(first_scores[tied], "right")

    # A row of two corners for each run: its start, and the start of the run of `many` after it.
    # One more row holds the scores of `many` before all runs, and one the infinite threshold.
    # Read row by row, the corners are then in order without a sort.
    shape = (len(starts) + 2, 2)
    thresholds = np.empty(shape, few.dtype)
    thresholds[0] = many[0]
    thresholds[1:-1, 0] = first_scores
    thresholds[1:-1, 1] = many.take(at_or_below, mode="clip")
    thresholds[-1] = np.inf

    few_below = np.empty(shape, np.int64)
    few_below[0] = 0
    few_below[1:-1, 0] = starts
    few_below[1:-1, 1] = ends
    few_below[-1] = len(few)

    many_below = np.empty(shape, np.int64)
    many_below[0] = 0
    many_below[1:-1, 0] = below
    many_below[1:-1, 1] = at_or_below
    many_below[-1] = len(many)

    exists = np.ones(shape, bool)
    exists[:-1, 1] = many_below[:-1, 1] < many_below[1:, 0]  # the run of `many` may be empty
    exists[0, 0] = False
    exists[-1, 1] = False

    # A win counts twice and a tie once, so the sum stays in exact integers.
    doubled_wins = int((ends - starts) @ (below + at_or_below))
    return Corners(
        thresholds=thresholds[exists],
        mated_below=few_below[exists],
        non_mated_below=many_below[exists],
        auc=doubled_wins / (2 * len(few) * len(many)),
    )
