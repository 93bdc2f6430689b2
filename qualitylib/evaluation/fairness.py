"""How alike a quality value, or a decision, treats groups of people."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.statistics import REPLICATES, Interval, bootstrap, codes
from qualitylib.evaluation.statistics import wilson_interval as wilson_interval

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class GroupRate:
    count: int
    rejected: int
    rate: float
    interval: Interval


@dataclass(frozen=True)
class RejectionGap:
    """How unequally one rule rejects the groups.

    `gap` is the rate of the group `highest` minus that of `lowest`. They are the two extremes,
    unless those are too small to prove anything and another pair is not. `chance_gap` is what
    shuffled groups of their sizes reach in 5% of studies, counting all the rules that were tested
    together, and `p_value` is corrected likewise. `unequal` says that the gap is beyond chance.
    """

    rate: float
    gap: float
    chance_gap: float
    p_value: float
    unequal: bool
    lowest: str
    highest: str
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


def _split(groups: Array) -> dict[str, Array]:
    names = np.unique(groups)
    if len(names) < 2:
        raise InputError(f"fairness needs at least two groups, and there is only {names.tolist()}")
    return {str(name): groups == name for name in names}


def rejection_gap(rejected: Array, groups: Array, subjects: Array | None = None) -> RejectionGap:
    """`rejection_gaps` for one rule."""
    return rejection_gaps({"": rejected}, groups, subjects)[""]


def rejection_gaps(
    rejections: Mapping[str, Array], groups: Array, subjects: Array | None = None
) -> dict[str, RejectionGap]:
    """Test whether each rule rejects some groups more than others.

    A gap is weighed by the sizes of its groups, so a tiny group neither hides nor makes a
    finding. It is then compared with the largest weighed gap of any rule when the groups are
    shuffled (Westfall and Young's step), so many rules give no more false findings than one.

    Args:
        rejections: For each rule, whether it rejects each image.
        groups: Each image's group.
        subjects: Each image's person. People are shuffled whole, and count once each.
    """
    names = list(_split(groups))
    group = codes(groups)
    person = np.arange(len(group)) if subjects is None else codes(subjects)
    unit = codes(group * (person.max() + 1) + person)  # numbered group by group
    people = np.bincount(group[np.unique(unit, return_index=True)[1]])
    starts = np.cumsum(people) - people
    # A row for each person: their images, then how many of them each rule rejects.
    columns = [np.bincount(unit), *(np.bincount(unit, hits) for hits in rejections.values())]
    counts = np.column_stack(columns).astype(np.float32)

    def group_rates(order: Array) -> Array:
        totals = np.add.reduceat(counts[order], starts, dtype=float)
        return np.asarray(totals[:, 1:] / totals[:, :1])

    random = np.random.default_rng(0)
    by_chance = np.empty(REPLICATES)
    for replicate in range(REPLICATES):
        shuffled = group_rates(random.permutation(len(counts)))
        by_chance[replicate] = _surest_pairs(shuffled, people)[2].max()

    seen = group_rates(np.arange(len(counts)))
    gaps = {}
    for rates, (rule, rejected) in zip(seen.T, rejections.items(), strict=True):
        described = {
            name: GroupRate(
                count=int(np.sum(group == place)),
                rejected=int(np.sum(rejected[group == place])),
                rate=float(rates[place]),
                interval=wilson_interval(rates[place], people[place]),
            )
            for place, name in enumerate(names)
        }
        gaps[rule] = _judge_gap(described, people, float(rejected.mean()), by_chance)
    return gaps


def _judge_gap(
    groups: dict[str, GroupRate], people: Array, overall: float, by_chance: Array
) -> RejectionGap:
    rates = np.array([group.rate for group in groups.values()])
    (surest_low,), (surest_high,), (evidence,) = _surest_pairs(rates[:, None], people)
    p_value = (1 + np.sum(by_chance >= evidence - 1e-9)) / (1 + len(by_chance))
    unequal = bool(p_value < _SIGNIFICANCE)
    critical = np.quantile(by_chance, 1 - _SIGNIFICANCE, method="higher")

    order = np.argsort(rates, kind="stable")
    pair = order[[0, -1]]
    if unequal and _pair_deviance(*rates[pair], *people[pair]) <= critical:
        pair = np.array([surest_low, surest_high])
    gap = float(np.ptp(rates[pair]))
    chance_gap = _gap_reaching(critical, rates[pair], people[pair])
    lowest, highest = (list(groups)[place] for place in pair)
    return RejectionGap(
        rate=overall,
        gap=gap,
        chance_gap=chance_gap if unequal else max(chance_gap, gap),
        p_value=float(p_value),
        unequal=unequal,
        lowest=lowest,
        highest=highest,
        gini=gini(rates),
        groups=groups,
    )


def _deviance(rate: Array, expected: Array, people: Array) -> Array:
    """Twice the log likelihood ratio of a group's own rate against an expected one."""
    from scipy.special import rel_entr

    expected = np.clip(expected, 1e-12, 1 - 1e-12)
    return np.asarray(2 * people * (rel_entr(rate, expected) + rel_entr(1 - rate, 1 - expected)))


def _pair_deviance(low: Array, high: Array, low_people: Array, high_people: Array) -> Array:
    """The evidence that two groups' rates differ."""
    pooled = (low * low_people + high * high_people) / (low_people + high_people)
    return np.asarray(_deviance(low, pooled, low_people) + _deviance(high, pooled, high_people))


def _surest_pairs(rates: Array, people: Array) -> tuple[Array, Array, Array]:
    """For each rule (column), the groups most surely below and above, and their deviance."""
    overall = np.average(rates, axis=0, weights=people)
    signed = np.sign(rates - overall) * _deviance(rates, overall, people[:, None])
    low = signed.argmin(axis=0)
    high = signed.argmax(axis=0)
    rules = np.arange(rates.shape[1])
    evidence = _pair_deviance(rates[low, rules], rates[high, rules], people[low], people[high])
    return low, high, evidence


def _gap_reaching(deviance: float, rates: Array, people: Array) -> float:
    """The gap at which two groups of these sizes and this pooled rate reach a deviance."""
    gaps = np.linspace(0, 1, 2001)
    pooled = np.average(rates, weights=people)
    lows = np.clip(pooled - gaps * people[1] / people.sum(), 0, 1 - gaps)
    reached = _pair_deviance(lows, np.minimum(lows + gaps, 1), *people)
    return float(np.interp(deviance, reached, gaps))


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
