"""Rank correlation and bootstrap intervals."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qualitylib.arrays import Array

Interval: TypeAlias = tuple[float, float]

REPLICATES = 1000


def share(hits: Array) -> float:
    return float(hits.mean()) if len(hits) else np.nan


def ranks(values: Array) -> Array:
    """Ranks from 0; equal values share their mean rank."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts + 1) / 2)[place])


def spearman(first: Array, second: Array) -> float:
    """NaN where either is constant."""
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return np.nan
    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def codes(labels: ArrayLike) -> Array:
    """Labels as integers from 0."""
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def bootstrap_weights(groups: int, replicates: int = REPLICATES, seed: int = 0) -> Iterator[Array]:
    """For each replicate, how often each group was drawn."""
    random = np.random.default_rng(seed)
    for _ in range(replicates):
        yield np.bincount(random.integers(groups, size=groups), minlength=groups)


def percentile_interval(replicates: ArrayLike) -> Interval:
    """The central 95% of the replicates that have a value."""
    values = np.asarray(replicates, float)
    if np.isnan(values).all():
        return np.nan, np.nan
    low, high = np.nanpercentile(values, [2.5, 97.5], method="nearest")
    return float(low), float(high)


def bootstrap(
    statistic: Callable[..., float], *columns: Array, groups: ArrayLike | None = None
) -> Interval:
    """The 95% interval of a statistic of columns, drawing whole groups or else single rows."""
    rows = np.arange(len(columns[0]))
    if not len(rows):
        return np.nan, np.nan
    group = rows if groups is None else codes(groups)
    draws = (np.repeat(rows, weights[group]) for weights in bootstrap_weights(group.max() + 1))
    return percentile_interval([statistic(*(each[drawn] for each in columns)) for drawn in draws])
