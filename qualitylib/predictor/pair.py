"""R(v1, v2): the mate score that two quality vectors lead one to expect."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.models import FOLDER
from qualitylib.predictor import storage
from qualitylib.predictor.features import Term, by_term, pair_features, value_matrix
from qualitylib.predictor.residuals import Residuals

_BLOCK = 100_000


@dataclass(frozen=True)
class Prediction:
    """`low` to `high` is the 90% interval. `effects` says by how much each element moves the
    score from `typical`, the costliest first."""

    predicted_score: float
    low: float
    high: float
    threshold: float
    chance_below: float
    typical: float
    effects: Mapping[str, float]
    matcher: str


@dataclass(frozen=True, eq=False)
class Predictor:
    """The trees give a similarity; `sign` is −1 if the matcher's own scores are distances."""

    terms: tuple[Term, ...]
    trees: str = field(repr=False)
    residuals: Residuals = field(repr=False)
    version: str | None
    matcher: str
    threshold: float
    sign: float = 1.0

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)

    def matrix(self, values: Mapping[str, Array], version: str | None) -> Array:
        """Images × terms, from vectors that this model must fit."""
        storage.check_fit(self.terms, self.version, values, version)
        return value_matrix(self.terms, values)

    def predict(
        self, matrix: Array, first: Array, second: Array, threshold: float | None = None
    ) -> dict[str, Array]:
        """Columns for pairs of rows. A pair with an image that has no values gets NaN."""
        if threshold is not None and np.isnan(threshold):
            raise InputError("the threshold is not a number")
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK))
        features = (
            pair_features(self.terms, matrix[first[rows]], matrix[second[rows]]) for rows in blocks
        )
        similarity = np.concatenate([self.booster.predict(each) for each in features])
        empty = unassessed(self.terms, matrix)
        similarity[empty[first] | empty[second]] = np.nan
        low, high = np.sort(self.sign * np.array(self.residuals.interval(similarity)), axis=0)
        limit = self.sign * (self.threshold if threshold is None else threshold)
        return {
            "predicted_score": self.sign * similarity,
            "predicted_low": low,
            "predicted_high": high,
            "chance_below": self.residuals.chance_below(similarity, limit),
        }

    def effects(self, first: Array, second: Array) -> Array:
        """Pairs × terms: Shapley values, negative where an element makes a match less likely."""
        features = pair_features(self.terms, first, second)
        return by_term(self.terms, self.booster.predict(features, pred_contrib=True))

    def save(self, target: str | Path) -> None:
        content = {
            name: getattr(self, name) for name in ("version", "matcher", "threshold", "sign")
        }
        content["elements"] = storage.stored_terms(self.terms)
        content["residuals"] = {
            name: a.round(7).tolist() for name, a in vars(self.residuals).items()
        }
        storage.save_model(Path(target), storage.PAIR, content | {"trees": self.trees})

    @classmethod
    def load(cls, path: str | Path) -> "Predictor":
        stored = storage.load_model(Path(path), storage.PAIR)
        residuals = Residuals(**{name: np.array(a) for name, a in stored["residuals"].items()})
        rest = (stored[name] for name in ("version", "matcher", "threshold", "sign"))
        return cls(storage.read_terms(stored["elements"]), stored["trees"], residuals, *rest)


def unassessed(terms: tuple[Term, ...], matrix: Array) -> Array:
    """Marks the images with no face: a count of 0 is all that such a row holds."""
    counts = np.array([term.name == "TotalFacesPresent" for term in terms])
    return np.asarray((np.isnan(matrix) | (counts & (matrix == 0))).all(axis=1))


@cache
def shipped_predictor() -> Predictor:
    return Predictor.load(FOLDER / "predictor.json")
