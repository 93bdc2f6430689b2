"""The smooth part of R: a ridge regression on the ranks of a pair's features.

Mate scores rest on many weak causes. With a few thousand pairs, a sum of straight lines finds
some that trees miss, and the mean of the two is better than either.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.predictor.scalar_training import non_negative_ridge

_LEVELS = np.array([0.005, 0.02, 0.05, *np.linspace(0.1, 0.9, 9), 0.95, 0.98, 0.995])
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in _LEVELS])
_RIDGE = 500


@dataclass(frozen=True, eq=False)
class Trend:
    """A straight line in each feature's normal score.

    Attributes:
        knots: Features × levels: each feature's quantiles.
        slopes: The similarity that one standard deviation of each adds.
        intercept: The similarity of a pair whose features are all at their medians.
        share: Its weight in R, beside the trees'.
    """

    knots: Array
    slopes: Array
    intercept: float
    share: float = 0.0

    @classmethod
    def fit(cls, features: Array, scores: Array, rising: Sequence[bool]) -> "Trend":
        """From pairs × features. It never falls as one of the `rising` features grows."""
        knots = np.array([_quantiles(column) for column in features.T])
        normal = _normal_scores(knots, features)
        mean = normal.mean(axis=0)
        centred = normal - mean
        # A feature that may fall is offered a second time, negated.
        is_free = ~np.array(rising)
        both_ways = np.hstack([centred, -centred[:, is_free]])
        steps = non_negative_ridge(both_ways, scores - scores.mean(), np.ones(len(scores)), _RIDGE)
        slopes = steps[: len(knots)]
        slopes[is_free] -= steps[len(knots) :]
        return cls(knots, slopes, float(scores.mean() - mean @ slopes))

    def contributions(self, features: Array) -> Array:
        """Pairs × features: what each adds to the `intercept`."""
        return np.asarray(_normal_scores(self.knots, features) * self.slopes)

    def predict(self, features: Array) -> Array:
        """Each pair's similarity."""
        return np.asarray(self.intercept + self.contributions(features).sum(axis=1))

    def to_stored(self) -> dict[str, Any]:
        """As a model's file holds it."""
        return {
            "knots": self.knots.tolist(),
            "slopes": self.slopes.round(9).tolist(),
            "intercept": round(self.intercept, 9),
            "share": self.share,
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Trend":
        """The reverse of `to_stored`."""
        knots = np.array(stored["knots"])
        return cls(knots, np.array(stored["slopes"]), stored["intercept"], stored["share"])


def best_share(by_trend: Array, by_trees: Array, scores: Array) -> float:
    """The trend's weight, from 0 to 1, at which the mean of the two predictions errs least."""
    gap = by_trend - by_trees
    if not gap.any():
        return 0.0
    return round(float(np.clip(gap @ (scores - by_trees) / (gap @ gap), 0, 1)), 2)


def _quantiles(values: Array) -> Array:
    known = values[np.isfinite(values)].astype(float)
    return np.quantile(known, _LEVELS) if len(known) else np.zeros(len(_LEVELS))


def _normal_scores(knots: Array, features: Array) -> Array:
    """Each value's place in a normal distribution, by its rank. A missing one is at the median."""
    columns = [np.interp(*each, _NORMAL_SCORES) for each in zip(features.T, knots, strict=True)]
    return np.asarray(np.nan_to_num(np.column_stack(columns)))
