"""How far true scores lie from predicted ones, by the size of the prediction."""

from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array

_LEVELS = np.linspace(0, 1, 201)
_PAIRS_A_BIN, _MOST_BINS = 400, 8


@dataclass(frozen=True, eq=False)
class Residuals:
    """Quantiles of out-of-fold residuals at a few predicted scores (`centres`)."""

    centres: Array
    quantiles: Array

    @classmethod
    def fit(cls, predicted: Array, scores: Array) -> "Residuals":
        count = min(max(len(scores) // _PAIRS_A_BIN, 1), _MOST_BINS)
        bins = np.array_split(np.argsort(predicted, kind="stable"), count)
        quantiles = [np.quantile(scores[rows] - predicted[rows], _LEVELS) for rows in bins]
        return cls(np.array([predicted[rows].mean() for rows in bins]), np.array(quantiles))

    def interval(self, predicted: Array, coverage: float = 0.9) -> tuple[Array, Array]:
        def end(level: float) -> Array:
            offsets = [np.interp(level, _LEVELS, quantiles) for quantiles in self.quantiles]
            return np.asarray(predicted + np.interp(predicted, self.centres, offsets))

        return end((1 - coverage) / 2), end((1 + coverage) / 2)

    def chance_below(self, predicted: Array, threshold: float) -> Array:
        chance = np.zeros(len(predicted))
        for marks, quantiles in zip(np.eye(len(self.centres)), self.quantiles, strict=True):
            weight = np.interp(predicted, self.centres, marks)
            chance += weight * np.interp(threshold - predicted, quantiles, _LEVELS)
        return chance
