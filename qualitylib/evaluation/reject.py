"""Error versus reject: what discarding the comparisons of lowest quality does to the errors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.rates import similarities
from qualitylib.evaluation.statistics import REPLICATES, bootstrap_weights
from qualitylib.evaluation.thresholds import Calibration

Pairing: TypeAlias = Literal["probe", "min"]

LIMITS = (0.05, 0.2)


@dataclass(frozen=True)
class RejectPoint:
    """What remains when qualities below `quality_threshold` are rejected.

    `isrr` and `isar` are the shares of all comparisons that are rejected though right, and kept
    though wrong. `efficiency` is the fall in the error rate over the share rejected.
    """

    quality_threshold: float
    rejected: float
    error: float
    efficiency: float
    isrr: float
    isar: float


@dataclass(frozen=True, eq=False)
class RejectCurve:
    """One step for each distinct quality, so equal qualities leave together."""

    quality_thresholds: Array
    discard_counts: Array
    error_counts: Array  # among those kept
    total: int
    missing: int

    @property
    def discard_fractions(self) -> Array:
        return self.discard_counts / self.total

    @property
    def error_fractions(self) -> Array:
        return np.asarray(self.error_counts / (self.total - self.discard_counts))

    @property
    def starting_error(self) -> float:
        return float(self.error_counts[0] / self.total)

    def pauc(self, limit: float) -> float:
        """The raw area under the steps up to this discard fraction."""
        return _area(self.discard_fractions, self.error_fractions, limit)

    def normalised_pauc(self, limit: float) -> float:
        """The area over that of random rejection: 1 is useless, lower is better."""
        return self.pauc(limit) / (self.starting_error * limit or np.nan)

    def after_rejecting(self, fraction: float) -> RejectPoint:
        """At the largest share that ties allow and that is at most `fraction`."""
        allowed = int(fraction * self.total * (1 + 1e-12))
        return self._point(int(self.discard_counts.searchsorted(allowed, "right")) - 1)

    def reaching(self, error: float) -> RejectPoint | None:
        """The first point at or below this error rate."""
        reached = np.flatnonzero(self.error_fractions <= error)
        return self._point(int(reached[0])) if len(reached) else None

    def _point(self, step: int) -> RejectPoint:
        rejected, isar = (
            float(c[step] / self.total) for c in (self.discard_counts, self.error_counts)
        )
        error = isar / (1 - rejected)
        isrr = (
            self.discard_counts[step] - self.error_counts[0] + self.error_counts[step]
        ) / self.total
        efficiency = (self.starting_error - error) / (rejected or np.nan)
        return RejectPoint(
            float(self.quality_thresholds[step]), rejected, error, efficiency, float(isrr), isar
        )


def _area(discarded: Array, errors: Array, limit: float) -> float:
    return float(errors @ np.diff(np.minimum(discarded, limit), append=limit))


def ideal_area(starting_error: float, limit: float) -> float:
    """Under the line max(0, starting error − discard fraction)."""
    reach = min(starting_error, limit)
    return starting_error * reach - reach**2 / 2


def error_versus_reject(*, quality: ArrayLike, errors: ArrayLike) -> RejectCurve:
    """From each comparison's quality (higher is better; NaN goes first) and whether it erred.

    >>> curve = error_versus_reject(quality=[10, 20, 20, 90], errors=[True, False, True, False])
    >>> curve.discard_counts.tolist(), curve.error_counts.tolist()
    ([0, 1, 3], [2, 1, 0])
    """
    qualities, wrong = similarities(quality), np.asarray(errors)
    if (
        wrong.dtype != bool
        or qualities.ndim != 1
        or wrong.shape != qualities.shape
        or not len(wrong)
    ):
        raise InputError("each comparison needs one quality, and True or False for its error")
    of_errors = np.sort(qualities[wrong])
    qualities.sort()
    starts = _step_starts(qualities)
    gone = np.bincount(qualities[starts].searchsorted(of_errors), minlength=len(starts))
    remaining = len(of_errors) - gone.cumsum() + gone
    missing = int(qualities.searchsorted(-np.inf, "right"))
    return RejectCurve(qualities[starts], starts, remaining, len(qualities), missing)


def _step_starts(ordered: Array) -> Array:
    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))


def pair_quality(quality: Array, comparisons: Comparisons, pairing: Pairing) -> Array:
    """Each comparison's quality from its images'."""
    probe = quality[comparisons.probe]
    return np.asarray(
        np.minimum(quality[comparisons.reference], probe) if pairing == "min" else probe
    )


def bootstrap_paucs(
    qualities: Mapping[str, Array],
    calibration: Calibration,
    subjects: Array,
    replicates: int = REPLICATES,
) -> dict[str, Array]:
    """For each algorithm, replicates × LIMITS normalised areas, all from the same draws.

    `qualities` are by mated comparison and `subjects` by image.
    """
    mated, heads = calibration.mated, {}
    for name, quality in qualities.items():
        ordered = similarities(quality)
        order = np.argsort(ordered)
        starts = _step_starts(ordered[order])
        # Many subjects' draws hardly move the place of the last limit, so the rest is not needed.
        reach = len(order) if subjects.max() < 500 else 2 * LIMITS[-1] * len(order)
        starts = starts[starts <= reach]
        heads[name] = order[: starts[-1]], starts
    areas = {name: np.full((replicates, len(LIMITS)), np.nan) for name in qualities}
    for replicate, drawn in enumerate(bootstrap_weights(int(subjects.max()) + 1, replicates)):
        weights = drawn[subjects]
        counts = weights[mated.probe]
        errors = counts * (mated.scores < calibration.refit(weights))
        total, wrong = counts.sum(), errors.sum()
        for name, (order, starts) in heads.items() if wrong else ():
            gone, fixed = (
                np.concatenate([[0], c[order].cumsum()])[starts] for c in (counts, errors)
            )
            left = gone < total
            rates = (wrong - fixed[left]) / (total - gone[left]) / (wrong / total)
            areas[name][replicate] = [
                _area(gone[left] / total, rates, limit) / limit for limit in LIMITS
            ]
    return areas
