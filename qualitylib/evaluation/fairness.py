"""How alike a quality value, or a decision, treats groups of people."""

from dataclasses import dataclass

import numpy as np

from qualitylib.arrays import Array
from qualitylib.errors import InputError
from qualitylib.evaluation.statistics import REPLICATES, Interval, bootstrap, codes

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_Z = 1.959964


@dataclass(frozen=True)
class GroupRate:
    count: int
    rejected: int
    rate: float
    interval: Interval


@dataclass(frozen=True)
class RejectionGap:
    """`gap` is the highest group's rate minus the lowest's. With the groups shuffled among
    people, 95% of gaps stay at or below `chance_gap`, and `p_value` of them reach this one."""

    rate: float
    gap: float
    chance_gap: float
    p_value: float
    gini: float
    groups: dict[str, GroupRate]


@dataclass(frozen=True)
class GroupValues:
    count: int
    missing: int
    mean: float
    mean_interval: Interval
    quantiles: dict[str, float]


@dataclass(frozen=True)
class ValueFairness:
    """Dörsch et al.'s measures. Fairness rates are 1 − Gini, and 1 is equal treatment."""

    fairness_rate: float
    fairness_rate_of_medians: float
    mean_discard_gap: float
    groups: dict[str, GroupValues]


def gini(values: Array) -> float:
    """The corrected Gini coefficient of group values; NaN if one is negative.

    >>> round(gini(np.array([35, 95, 89])), 5)
    0.27397
    """
    if not (values >= 0).all():
        return np.nan
    spread = abs(values[:, None] - values).sum()
    return float(spread / (2 * (len(values) - 1) * values.sum())) if spread else 0.0


def wilson_interval(share: float, count: float) -> Interval:
    """95%; unlike a bootstrap's, it keeps a width when nobody was rejected."""
    shrink = 1 + _Z**2 / count
    middle = (share + _Z**2 / (2 * count)) / shrink
    half = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2) / shrink
    return float(max(middle - half, 0)), float(min(middle + half, 1))


def _split(groups: Array) -> dict[str, Array]:
    names = np.unique(groups)
    if len(names) < 2:
        raise InputError(f"fairness needs at least two groups, and there is only {names.tolist()}")
    return {str(name): groups == name for name in names}


def rejection_gap(rejected: Array, groups: Array, subjects: Array | None = None) -> RejectionGap:
    """With `subjects`, people are shuffled whole, and count once each in the intervals."""
    members, group = _split(groups), codes(groups)
    unit = (
        np.arange(len(groups))
        if subjects is None
        else codes(codes(subjects) * len(members) + group)
    )
    sizes, hits, labels = (
        np.bincount(unit),
        np.bincount(unit, rejected),
        np.zeros(unit.max() + 1, int),
    )
    labels[unit] = group

    def rates(labelled: Array) -> Array:
        return np.asarray(np.bincount(labelled, hits) / np.bincount(labelled, sizes))

    random, seen = np.random.default_rng(0), rates(labels)
    by_chance = np.array([np.ptp(rates(random.permutation(labels))) for _ in range(REPLICATES)])
    found = {
        name: GroupRate(
            int(own.sum()), int(rejected[own].sum()), float(rate), wilson_interval(rate, people)
        )
        for (name, own), rate, people in zip(
            members.items(), seen, np.bincount(labels), strict=True
        )
    }
    gap = float(np.ptp(seen))
    p_value = (1 + np.sum(by_chance >= gap - 1e-12)) / (1 + REPLICATES)
    return RejectionGap(
        float(rejected.mean()),
        gap,
        float(np.quantile(by_chance, 0.95)),
        float(p_value),
        gini(seen),
        found,
    )


def value_fairness(values: Array, groups: Array, subjects: Array | None = None) -> ValueFairness:
    """NaN values are counted and left out. The discard gap steps through whole numbers where
    the values are whole, as the paper does, and through 100 levels otherwise."""
    known, found, parts = np.isfinite(values), {}, []
    for name, own in _split(groups).items():
        part = np.sort(values[own & known]) if (own & known).any() else np.array([np.nan])
        interval = bootstrap(
            np.mean, values[own & known], groups=None if subjects is None else subjects[own & known]
        )
        quantiles = dict(
            zip(map(str, QUANTILES), np.quantile(part, QUANTILES).tolist(), strict=True)
        )
        found[name] = GroupValues(
            int(own.sum()), int((own & ~known).sum()), float(part.mean()), interval, quantiles
        )
        parts.append(part)
    low, high = (values[known].min(), values[known].max()) if known.any() else (0, 0)
    whole = (values[known] % 1 == 0).all() and 0 < high - low <= 1000
    thresholds = np.arange(low + 1, high + 1) if whole else np.linspace(low, high, 101)[1:]
    gaps = np.ptp([part.searchsorted(thresholds) / len(part) for part in parts], axis=0)
    means, medians = (
        np.array([average(part) for part in parts]) for average in (np.mean, np.median)
    )
    return ValueFairness(1 - gini(means), 1 - gini(medians), float(gaps.mean()), found)


def worst_share(quality: Array, share: float) -> Array:
    """Marks the lowest qualities, missing ones first, up to this share; ties stay together."""
    ordered = np.nan_to_num(quality, nan=-np.inf, neginf=-np.inf)
    return np.asarray(
        (ordered < np.sort(ordered)[min(int(share * len(ordered)), len(ordered) - 1)])
        | np.isnan(quality)
    )
