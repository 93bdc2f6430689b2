"""Verification error rates. A comparison matches at or above the threshold."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError

_BLOCK = 1 << 14


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    fmr: float
    fnmr: float
    false_matches: int
    false_non_matches: int


@dataclass(frozen=True)
class EqualError:
    """The EER has no one value on finite data.

    `rate` is FVC2000's: of the two points around FMR = FNMR, take the one with the smaller sum
    (at `threshold`), and average its rates, `low` and `high`. `nearest` takes the one with the
    smaller gap instead, and `interpolated` the crossing of the line between them.
    """

    rate: float
    low: float
    high: float
    threshold: float
    nearest: float
    interpolated: float


@dataclass(frozen=True, eq=False)
class DetCurve:
    """Error counts from the loosest threshold to the one that rejects everything."""

    thresholds: Array
    false_matches: Array
    false_non_matches: Array
    non_mated_count: int
    mated_count: int

    @property
    def fmr(self) -> Array:
        return self.false_matches / self.non_mated_count

    @property
    def fnmr(self) -> Array:
        return self.false_non_matches / self.mated_count


def similarities(scores: ArrayLike, distance: bool = False) -> Array:
    """A copy in which higher is more alike, and a failed comparison (NaN) matches nothing."""
    values = np.asarray(scores)
    if values.dtype.kind not in "fiub":
        raise InputError(f"scores must be numbers, not {values.dtype}")
    values = values.astype(np.float32 if values.dtype == np.float32 else np.float64, order="C")
    if distance:
        np.negative(values, out=values)
    if values.size and np.isnan(values.min()):
        values[np.isnan(values)] = -np.inf
    return values


def count_below(ordered: Array, threshold: float, side: str = "left") -> int:
    """As np.searchsorted, which would copy a float32 array to compare it with a float64."""
    with np.errstate(over="ignore"):
        return int(ordered.searchsorted(ordered.dtype.type(threshold), side))  # type: ignore[call-overload]


class Verification:
    """Mated and non-mated scores, sorted once for every rate.

    With `distance`, lower scores match and thresholds are distances. A NaN score is a failed
    comparison: it stays in the counts and never matches.

    >>> scores = Verification(mated=[0.9, 0.8, 0.3], non_mated=[0.1, 0.2, 0.4, 0.0])
    >>> scores.at_fmr(0.25).threshold, scores.at_threshold(0.5).false_non_matches
    (0.3, 1)
    """

    def __init__(self, *, mated: ArrayLike, non_mated: ArrayLike, distance: bool = False) -> None:
        first, second = (similarities(each, distance).ravel() for each in (mated, non_mated))
        for name, scores in (("mated", first), ("non-mated", second)):
            if not scores.size:
                raise InputError(f"there are no {name} comparisons")
            scores.sort()
            if scores[-1] == np.inf:
                raise InputError(f"a {name} score is infinite, so it would match at any threshold")
        common = np.result_type(first, second)
        self.mated, self.non_mated = (each.astype(common, copy=False) for each in (first, second))
        self.sign = -1.0 if distance else 1.0

    def at_threshold(self, threshold: float) -> OperatingPoint:
        if math.isnan(threshold):
            raise InputError("the threshold is not a number")
        lowest = max(self.sign * threshold, float(np.finfo(self.mated.dtype).min))
        misses = count_below(self.mated, lowest)
        matches = len(self.non_mated) - count_below(self.non_mated, lowest)
        fmr, fnmr = matches / len(self.non_mated), misses / len(self.mated)
        return OperatingPoint(threshold, fmr, fnmr, matches, misses)

    def at_fmr(self, fmr: float) -> OperatingPoint:
        """The loosest observed score whose FMR is at most `fmr`; failing that, reject all."""
        count = len(self.non_mated)
        allowed = allowed_errors(fmr, count)
        highest_rejected = self.non_mated[count - allowed - 1] if allowed < count else -np.inf
        return self.at_threshold(self.sign * self._next_above(highest_rejected))

    @cached_property
    def eer(self) -> EqualError:
        def point(similarity: float) -> OperatingPoint:
            return self.at_threshold(self.sign * float(similarity))

        def past(similarity: float) -> bool:
            return (at := point(similarity)).fmr <= at.fnmr

        looser = -math.inf
        for scores in (self.mated, self.non_mated):
            if place := bisect_left(scores, True, key=past):
                looser = max(looser, scores[place - 1])
        first, second = point(looser), point(self._next_above(looser))
        before, after = first.fmr - first.fnmr, second.fnmr - second.fmr
        best = min(first, second, key=lambda at: at.fmr + at.fnmr) if after else second
        nearest = first if abs(before) <= after else second
        share = before / (before + after) if before > 0 else 0
        return EqualError(
            rate=(best.fmr + best.fnmr) / 2,
            low=min(best.fmr, best.fnmr),
            high=max(best.fmr, best.fnmr),
            threshold=best.threshold,
            nearest=(nearest.fmr + nearest.fnmr) / 2,
            interpolated=first.fnmr + share * (second.fnmr - first.fnmr),
        )

    @property
    def auc(self) -> float:
        """P(mated > non-mated) + P(equal) / 2."""
        return self._corners[1]

    def det(self, *, every_score: bool = False) -> DetCurve:
        """The curve's corners, between which it runs straight, or a point for every score."""
        if every_score:
            thresholds = np.unique(np.concatenate([self.mated, self.non_mated, [np.inf]]))
            misses, rejections = (s.searchsorted(thresholds) for s in (self.mated, self.non_mated))
        else:
            thresholds, misses, rejections = self._corners[0]
        real = slice(int(thresholds[0] == -np.inf), None)  # no threshold accepts a failure
        count = len(self.non_mated)
        return DetCurve(
            self.sign * thresholds[real],
            count - rejections[real],
            misses[real],
            count,
            len(self.mated),
        )

    @cached_property
    def _corners(self) -> tuple[tuple[Array, Array, Array], float]:
        """Thresholds with the mated and non-mated counts below them, and the AUC."""
        if len(self.mated) <= len(self.non_mated):
            return _interleave(self.mated, self.non_mated)
        (thresholds, rejections, misses), share = _interleave(self.non_mated, self.mated)
        return (thresholds, misses, rejections), 1 - share

    def _next_above(self, similarity: float) -> float:
        places = ((s, count_below(s, similarity, "right")) for s in (self.mated, self.non_mated))
        return min((float(s[place]) for s, place in places if place < len(s)), default=math.inf)


def allowed_errors(rate: float, count: int, name: str = "FMR") -> int:
    """The most errors in `count` trials that keep to `rate`, which the data must resolve."""
    if not 0 <= rate <= 1:
        raise InputError(f"an {name} lies between 0 and 1, not {rate}")
    allowed = math.floor(rate * count * (1 + 1e-12))
    if rate and not allowed:
        raise InputError(
            f"an {name} of {rate:g} needs at least {math.ceil(round(1 / rate, 6))} non-mated "
            f"comparisons, and there are {count}"
        )
    return allowed


def _interleave(few: Array, many: Array) -> tuple[tuple[Array, Array, Array], float]:
    """Where runs of one sorted array give way to the other's, and P(few > many) + P(equal) / 2."""
    starts, lows = [], []
    previous = (-1, False)
    for first in range(0, len(few), _BLOCK):  # a block and its span of `many` stay in the cache
        block = few[first : first + _BLOCK]
        low, high = many.searchsorted(block[[0, -1]])
        below = many[low:high].searchsorted(block) + low
        tied = many.take(below, mode="clip") == block
        new = np.empty(len(block), bool)
        new[0] = (below[0], tied[0]) != previous
        new[1:] = (below[1:] != below[:-1]) | (tied[1:] != tied[:-1])
        previous = (below[-1], tied[-1])
        found = np.flatnonzero(new)
        starts.append(found + first)
        lows.append(below[found])

    # Row k holds the start of run k of `few`, then the start of the scores of `many` after it.
    runs = sum(map(len, starts))
    thresholds = np.empty((runs + 2, 2), few.dtype)
    own, other = np.empty((2, runs + 2, 2), np.int64)
    own[0], own[-1], other[0], other[-1] = 0, len(few), 0, len(many)
    start, below = np.concatenate(starts), np.concatenate(lows)
    own[1:-1, 0], other[1:-1, 0], thresholds[1:-1, 0] = start, below, few[start]
    own[1:-1, 1] = own[2:, 0]
    up_to = below.copy()
    tied = np.flatnonzero(many.take(below, mode="clip") == thresholds[1:-1, 0])
    up_to[tied] = many.searchsorted(thresholds[1:-1, 0][tied], "right")
    other[1:-1, 1], thresholds[1:-1, 1] = up_to, many.take(up_to, mode="clip")
    thresholds[0], thresholds[-1] = many[0], np.inf
    kept = np.ones((runs + 2, 2), bool)
    kept[:-1, 1] = other[:-1, 1] < other[1:, 0]
    kept[0, 0] = kept[-1, 1] = False
    wins = int((own[1:-1, 1] - start) @ (below + up_to))
    return (thresholds[kept], own[kept], other[kept]), wins / (2 * len(few) * len(many))
