"""A matcher's verification accuracy from its scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons, Scores
from qualitylib.evaluation.rates import DetCurve, OperatingPoint, Verification
from qualitylib.evaluation.statistics import Interval, bootstrap_weights, rate_interval
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule, threshold_at_error

_TABLE_FMRS = (0.1, 0.01, 0.001, 0.0001, 0.00001, 0.000001)


@dataclass(frozen=True, eq=False)
class MatcherAccuracy:
    """Rates at one threshold, and over all. What needs non-mated scores is NaN without them."""

    rule: ThresholdRule = field(repr=False)
    threshold: float
    fmr: float
    fnmr: float
    eer: float
    eer_threshold: float
    auc: float
    mated: int
    non_mated: int
    failed: int
    fnmr_at_fmr: dict[str, OperatingPoint]
    curve: DetCurve | None = field(repr=False)
    samples: tuple[Array, Array] = field(repr=False)  # of mated and non-mated scores


def matcher_accuracy(
    blocks: Iterable[Comparisons], rule: ThresholdRule, sign: float = 1.0
) -> MatcherAccuracy:
    """`sign` is −1 if the similarities were distances, in which thresholds are then given."""
    parts = [(block.scores[block.mated], block.scores[~block.mated]) for block in blocks]
    mated, non_mated = map(np.concatenate, zip(*parts, strict=True))
    del parts
    if not len(mated):
        raise InputError("there are no mated comparisons")
    rule, count = rule.settled(len(non_mated)), len(non_mated)
    failed = int((mated == -np.inf).sum() + (non_mated == -np.inf).sum())
    samples = sign * _sample(mated), sign * _sample(non_mated)
    if sign < 0:
        mated, non_mated = -mated, np.negative(non_mated, out=non_mated)
    rates = Verification(mated=mated, non_mated=non_mated if count else [np.nan], distance=sign < 0)
    if rule.fmr is not None:
        at = rates.at_fmr(rule.fmr)
    elif rule.starting_error is not None:
        at = rates.at_threshold(sign * threshold_at_error(rates.mated, rule.starting_error))
    else:
        at = rates.at_threshold(rule.threshold or 0.0)
    fmr, eer, auc = (at.fmr, rates.eer.rate, rates.auc) if count else (np.nan,) * 3
    usual = {f"{each:g}": rates.at_fmr(each) for each in _TABLE_FMRS if each * count >= 1}
    curve = rates.det() if count else None
    return MatcherAccuracy(
        rule=rule,
        threshold=at.threshold,
        fmr=fmr,
        fnmr=at.fnmr,
        eer=eer,
        eer_threshold=rates.eer.threshold if count else np.nan,
        auc=auc,
        mated=len(mated),
        non_mated=count,
        failed=failed,
        fnmr_at_fmr=usual,
        curve=curve,
        samples=samples,
    )


def _sample(scores: Array) -> Array:
    some = (
        scores[np.random.default_rng(0).integers(len(scores), size=200_000)]
        if len(scores) > 200_000
        else scores
    )
    return np.asarray(some[np.isfinite(some)])


def fnmr_interval(calibration: Calibration, subjects: Array) -> Interval:
    """The 95% interval of the FNMR, from draws of `subjects`, which are by image.

    A threshold for an FMR is refitted in each draw. One for a starting error is held, since
    refitting it would only give that error back.
    """
    mated = calibration.mated
    threshold = calibration.threshold
    replicates = []
    for drawn in bootstrap_weights(int(subjects.max()) + 1):
        weights = drawn[subjects]
        counts = weights[mated.probe]
        if calibration.rule.fmr is not None:
            threshold = calibration.refit(weights)
        misses = counts @ (mated.scores < threshold)
        replicates.append(misses / counts.sum() if counts.any() else np.nan)
    fnmr = float(np.mean(mated.scores < calibration.threshold))
    people = len(np.unique(subjects[mated.probe]))
    return rate_interval(fnmr, replicates, trials=len(mated), groups=people)


def failure_to_enrol(scores: Scores, images: int) -> tuple[int, int]:
    """Images none of whose comparisons has a score, and images that take part."""
    present, scored = np.zeros((2, images), bool)
    for block in scores.blocks():
        completed = block.scores > -np.inf
        for side in (block.reference, block.probe):
            present[side] = True
            scored[side[completed]] = True
    return int((present & ~scored).sum()), int(present.sum())
