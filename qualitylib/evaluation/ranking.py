"""Rank quality algorithms by error versus reject, with paired intervals."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.reject import (
    LIMITS,
    Pairing,
    RejectCurve,
    RejectPoint,
    bootstrap_paucs,
    error_versus_reject,
    pair_quality,
)
from qualitylib.evaluation.statistics import (
    REPLICATES,
    Interval,
    interval_around,
    percentile_interval,
)
from qualitylib.evaluation.thresholds import Calibration

FRACTIONS = (0.01, 0.02, 0.05, 0.1, 0.2)
# With fewer errors, or errors of fewer people, bootstrap draws only repeat the same few cases.
LEAST_ERRORS = 20
LEAST_PEOPLE_WITH_ERRORS = 10


@dataclass(frozen=True, eq=False)
class AlgorithmResult:
    """Areas are keyed by their limit, and points by the share to reject.

    `behind_best` is the interval of this normalised area minus the leader's. `beats` names the
    algorithms whose area is larger throughout such an interval.
    """

    pauc: dict[str, float]
    normalised_pauc: dict[str, float]
    normalised_pauc_interval: dict[str, Interval]
    behind_best: dict[str, Interval]
    beats: list[str]
    after_rejecting: dict[str, RejectPoint]
    at_target: RejectPoint | None
    missing: int
    curve: RejectCurve = field(repr=False)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Algorithms from best to worst by their area up to `limit`.

    Without `enough_errors` the order means nothing, and no algorithm beats another. `leader` is
    the algorithm that beats every other, if one does.
    """

    starting_error: float
    mated: int
    errors: int
    pair: Pairing
    limit: float
    target_fnmr: float
    enough_errors: bool
    leader: str | None
    algorithms: dict[str, AlgorithmResult]


def rank_algorithms(
    qualities: Mapping[str, Array],
    calibration: Calibration,
    subjects: Array,
    pairing: Pairing = "probe",
    target_fnmr: float | None = None,
    replicates: int = REPLICATES,
) -> Ranking:
    """`qualities` and `subjects` are by image. The default target is half the starting error."""
    mated = calibration.mated
    if not len(mated):
        raise InputError("there are no mated comparisons")
    errors = mated.scores < calibration.threshold
    paired = {name: pair_quality(quality, mated, pairing) for name, quality in qualities.items()}
    curves = {name: error_versus_reject(quality=q, errors=errors) for name, q in paired.items()}
    draws = bootstrap_paucs(paired, calibration, subjects, replicates)
    place = 0 if pairing == "probe" else 1  # NIST's small fraction, or that of the papers
    names = sorted(curves, key=lambda name: curves[name].pauc(LIMITS[place]))
    target = errors.mean() / 2 if target_fnmr is None else target_fnmr

    wrong = int(np.sum(errors))
    people = len(np.unique(subjects[mated.probe[errors]]))
    enough_errors = wrong >= LEAST_ERRORS and people >= LEAST_PEOPLE_WITH_ERRORS
    areas = {
        name: np.array([curve.normalised_pauc(limit) for limit in LIMITS])
        for name, curve in curves.items()
    }

    def intervals(estimates: Array, replicates: Array) -> dict[str, Interval]:
        return {
            str(limit): interval_around(estimates[column], replicates[:, column])
            for column, limit in enumerate(LIMITS)
        }

    def result(name: str) -> AlgorithmResult:
        curve = curves[name]
        gaps = {
            other: percentile_interval((draws[other] - draws[name])[:, place]) for other in names
        }
        return AlgorithmResult(
            pauc={str(limit): curve.pauc(limit) for limit in LIMITS},
            normalised_pauc={str(limit): curve.normalised_pauc(limit) for limit in LIMITS},
            normalised_pauc_interval=intervals(areas[name], draws[name]),
            behind_best=intervals(areas[name] - areas[names[0]], draws[name] - draws[names[0]]),
            beats=[other for other, (low, _) in gaps.items() if enough_errors and low > 0],
            after_rejecting={str(share): curve.after_rejecting(share) for share in FRACTIONS},
            at_target=curve.reaching(target),
            missing=curve.missing,
            curve=curve,
        )

    results = {name: result(name) for name in names}
    leads = len(names) > 1 and len(results[names[0]].beats) == len(names) - 1
    return Ranking(
        starting_error=wrong / len(mated),
        mated=len(mated),
        errors=wrong,
        pair=pairing,
        limit=LIMITS[place],
        target_fnmr=target,
        enough_errors=enough_errors,
        leader=names[0] if leads else None,
        algorithms=results,
    )
