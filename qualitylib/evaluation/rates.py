"""Verification error rates. A comparison matches at or above the threshold."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from qualitylib.core.arrays import Array
from qualitylib.core.enums import Direction
from qualitylib.core.errors import InputError
from qualitylib.evaluation.corners import Corners, find_corners


@dataclass(frozen=True)
class OperatingPoint:
    """The false match rate and false non-match rate at a threshold, and the counts behind them."""

    threshold: float
    fmr: float
    fnmr: float
    false_matches: int
    false_non_matches: int


@dataclass(frozen=True)
class EqualError:
    """The equal error rate by three definitions, since finite data gives it no one value.

    Each starts from the two operating points on either side of FMR = FNMR.

    Attributes:
        rate: FVC2000's: the mean of the two rates at the point where their sum is smaller.
        low: The lower rate at that point.
        high: The higher rate at that point.
        threshold: That point's threshold.
        nearest: The mean of the two rates at the point where they differ less.
        interpolated: Where the line between the two points crosses FMR = FNMR.
    """

    rate: float
    low: float
    high: float
    threshold: float
    nearest: float
    interpolated: float


@dataclass(frozen=True, eq=False)
class DetCurve:
    """Error counts at each threshold, from the loosest to the one that rejects everything."""

    thresholds: Array
    false_matches: Array
    false_non_matches: Array
    non_mated_count: int
    mated_count: int

    @property
    def fmr(self) -> Array:
        """The false match rate at each threshold."""
        return self.false_matches / self.non_mated_count

    @property
    def fnmr(self) -> Array:
        """The false non-match rate at each threshold."""
        return self.false_non_matches / self.mated_count


class Verification:
    """Mated and non-mated scores, sorted once for every rate.

    A NaN score is a failed comparison: it stays in the counts and never matches.

    >>> scores = Verification(mated=[0.9, 0.8, 0.3], non_mated=[0.1, 0.2, 0.4, 0.0])
    >>> scores.at_fmr(0.25).threshold, scores.at_threshold(0.5).false_non_matches
    (0.3, 1)

    Args:
        mated: Scores of pairs of one subject.
        non_mated: Scores of pairs of different subjects.
        distance: Scores match at or below the threshold, and thresholds are distances.

    Attributes:
        mated: The mated scores as sorted similarities.
        non_mated: The non-mated scores as sorted similarities.
        sign: The factor that turns a similarity back into a score as given.

    Raises:
        InputError: A class is empty, or holds a score that would match at any threshold.
    """

    def __init__(self, *, mated: ArrayLike, non_mated: ArrayLike, distance: bool = False) -> None:
        sorted_mated = _sorted_similarities(mated, "mated", distance)
        sorted_non_mated = _sorted_similarities(non_mated, "non-mated", distance)
        common_type = np.result_type(sorted_mated, sorted_non_mated)
        self.mated = sorted_mated.astype(common_type, copy=False)
        self.non_mated = sorted_non_mated.astype(common_type, copy=False)
        direction = Direction.DISTANCE if distance else Direction.SIMILARITY
        self.sign = direction.sign

    def at_threshold(self, threshold: float) -> OperatingPoint:
        """The rates when scores equal to the threshold match."""
        if math.isnan(threshold):
            raise InputError("the threshold is not a number")
        above_failures = float(np.finfo(self.mated.dtype).min)
        lowest_match = max(self.sign * threshold, above_failures)
        false_non_matches = count_below(self.mated, lowest_match)
        false_matches = len(self.non_mated) - count_below(self.non_mated, lowest_match)
        return OperatingPoint(
            threshold=threshold,
            fmr=false_matches / len(self.non_mated),
            fnmr=false_non_matches / len(self.mated),
            false_matches=false_matches,
            false_non_matches=false_non_matches,
        )

    def at_fmr(self, fmr: float) -> OperatingPoint:
        """The rates at the loosest observed score whose FMR is at most `fmr`.

        If there is no such score, the threshold is infinite and rejects everything.

        Raises:
            InputError: There are too few non-mated scores to resolve `fmr`.
        """
        allowed = allowed_errors(fmr, len(self.non_mated))
        threshold = threshold_allowing(allowed, mated=self.mated, non_mated=self.non_mated)
        return self._at_similarity(threshold)

    @cached_property
    def eer(self) -> EqualError:
        """The equal error rate."""
        last_loose_score = self._last_score_before_crossing()
        loose = self._at_similarity(last_loose_score)
        strict = self._at_similarity(_next_above(last_loose_score, self.mated, self.non_mated))
        loose_gap = loose.fmr - loose.fnmr
        strict_gap = strict.fnmr - strict.fmr

        best = strict if strict_gap == 0 else min(loose, strict, key=_mean_rate)
        nearest = loose if abs(loose_gap) <= strict_gap else strict
        way_to_crossing = loose_gap / (loose_gap + strict_gap) if loose_gap > 0 else 0
        return EqualError(
            rate=_mean_rate(best),
            low=min(best.fmr, best.fnmr),
            high=max(best.fmr, best.fnmr),
            threshold=best.threshold,
            nearest=_mean_rate(nearest),
            interpolated=loose.fnmr + way_to_crossing * (strict.fnmr - loose.fnmr),
        )

    @property
    def auc(self) -> float:
        """The area under the ROC curve: P(mated is more alike) + P(equal) / 2."""
        return self._corners.auc

    def det(self, *, every_score: bool = False) -> DetCurve:
        """The curve's corners, between which it runs straight, or a point for every score."""
        if every_score:
            thresholds = np.unique(np.concatenate([self.mated, self.non_mated, [np.inf]]))
            mated_below = self.mated.searchsorted(thresholds)
            non_mated_below = self.non_mated.searchsorted(thresholds)
        else:
            thresholds = self._corners.thresholds
            mated_below = self._corners.mated_below
            non_mated_below = self._corners.non_mated_below
        first = 1 if thresholds[0] == -np.inf else 0  # no threshold accepts a failure
        return DetCurve(
            thresholds=self.sign * thresholds[first:],
            false_matches=len(self.non_mated) - non_mated_below[first:],
            false_non_matches=mated_below[first:],
            non_mated_count=len(self.non_mated),
            mated_count=len(self.mated),
        )

    @cached_property
    def _corners(self) -> Corners:
        return find_corners(self.mated, self.non_mated)

    def _at_similarity(self, similarity: float) -> OperatingPoint:
        return self.at_threshold(self.sign * float(similarity))

    def _last_score_before_crossing(self) -> float:
        """The highest similarity at which the FMR still exceeds the FNMR; else −inf."""

        def has_crossed(similarity: float) -> bool:
            point = self._at_similarity(similarity)
            return point.fmr <= point.fnmr

        last = -math.inf
        for scores in (self.mated, self.non_mated):
            first_crossed = bisect_left(scores, True, key=has_crossed)
            if first_crossed:
                last = max(last, scores[first_crossed - 1])
        return last


def similarities(scores: ArrayLike, distance: bool = False) -> Array:
    """A copy as floats in which higher is more alike, and a failed comparison (NaN) is −inf."""
    values = np.asarray(scores)
    if values.dtype.kind not in "fiub":
        raise InputError(f"scores must be numbers, not {values.dtype}")
    float_type = np.float32 if values.dtype == np.float32 else np.float64
    values = values.astype(float_type, order="C")
    if distance:
        np.negative(values, out=values)
    if values.size and np.isnan(values.min()):  # finds a NaN without allocating a mask
        values[np.isnan(values)] = -np.inf
    return values


def count_below(ordered: Array, threshold: float, side: Literal["left", "right"] = "left") -> int:
    """As np.searchsorted, which would copy a float32 array to compare it with a float64."""
    with np.errstate(over="ignore"):
        return int(ordered.searchsorted(ordered.dtype.type(threshold), side))


def allowed_errors(rate: float, count: int, name: str = "FMR") -> int:
    """The most errors in `count` trials that keep to `rate`, which messages call `name`.

    Raises:
        InputError: The rate is not between 0 and 1, or is positive but allows no error.
    """
    if not 0 <= rate <= 1:
        raise InputError(f"an {name} lies between 0 and 1, not {rate}")
    allowed = math.floor(rate * count * (1 + 1e-12))  # 0.29 * 100 falls just short of 29
    if rate and not allowed:
        needed = math.ceil(round(1 / rate, 6))
        raise InputError(
            f"an {name} of {rate:g} needs at least {needed} non-mated comparisons, "
            f"and there are {count}"
        )
    return allowed


def threshold_allowing(false_matches: int, *, mated: Array, non_mated: Array) -> float:
    """The lowest observed score that at most so many non-mated scores reach; else infinity.

    Every threshold for an FMR comes from here.

    Args:
        false_matches: The number that is allowed.
        mated: Sorted similarities.
        non_mated: Sorted similarities. The highest `false_matches` + 1 of them are enough.
    """
    must_reject = len(non_mated) - false_matches
    highest_rejected = non_mated[must_reject - 1] if must_reject > 0 else -np.inf
    return _next_above(highest_rejected, mated, non_mated)


def _next_above(similarity: float, *classes: Array) -> float:
    """The lowest score of these sorted arrays that is above a similarity; else infinity."""
    lowest = math.inf
    for scores in classes:
        place = count_below(scores, similarity, "right")
        if place < len(scores):
            lowest = min(lowest, float(scores[place]))
    return lowest


def _sorted_similarities(scores: ArrayLike, name: str, distance: bool) -> Array:
    values = similarities(scores, distance).ravel()
    if not values.size:
        raise InputError(f"there are no {name} comparisons")
    values.sort()
    if values[-1] == np.inf:
        raise InputError(f"a {name} score is infinite, so it would match at any threshold")
    return values


def _mean_rate(point: OperatingPoint) -> float:
    return (point.fmr + point.fnmr) / 2
