"""The scalar Q: one image's expected mate score, as a best case less a penalty for each element."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array, goodness
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.models import FOLDER
from qualitylib.predictor import storage
from qualitylib.predictor.features import Term

_KNOT_LEVELS = (0, 0.003, 0.01, 0.03, 0.08, 0.2, 0.4, 0.7, 0.95)


@dataclass(frozen=True, eq=False)
class ScalarModel:
    """Each term's penalty falls, straight between its `knots`, to 0 as its value gets better.

    `scale` holds the expected scores at which the scalar is 0, 1, ... 100. `head` weighs the
    appearance network's features and scores, for what no element names.
    """

    terms: tuple[Term, ...]
    knots: Array = field(repr=False)  # terms × knots, of goodness
    penalties: Array = field(repr=False)  # likewise, and a last column for a missing value
    best_case: float
    scale: Array = field(repr=False)
    version: str | None = None
    matcher: str = ""
    head: Array = field(default_factory=lambda: np.zeros(0), repr=False)
    digest: str = ""

    def costs(self, matrix: Array) -> Array:
        """Images × terms."""
        ramps = ramp_features(self.terms, self.knots, matrix)
        return np.asarray((ramps * self._steps).sum(axis=2))

    @cached_property
    def _steps(self) -> Array:
        return np.column_stack([-np.diff(self.penalties[:, :-1], axis=1), self.penalties[:, -1]])

    def expected(self, matrix: Array, features: Array | None = None) -> Array:
        return self.total(self.costs(matrix), features)

    def total(self, costs: Array, features: Array | None) -> Array:
        head = features @ self.head if features is not None and len(self.head) else 0
        return np.asarray(self.best_case - costs.sum(axis=-1) + head)

    def scalar(self, expected: float | Array) -> Array:
        return np.asarray(np.interp(expected, self.scale, np.arange(101)))

    def scaled_to(self, expected: Array) -> "ScalarModel":
        """With the scalar as the percentile among these expected scores."""
        return replace(self, scale=np.quantile(expected, np.linspace(0, 1, 101)))

    def save(self, target: str | Path) -> None:
        content = {name: getattr(self, name) for name in ("version", "matcher", "best_case")}
        content["elements"] = storage.stored_terms(self.terms)
        content |= {name: getattr(self, name).astype(float).round(8).tolist() for name in _ARRAYS}
        storage.save_model(Path(target), storage.SCALAR, content)

    @classmethod
    def load(cls, path: str | Path) -> "ScalarModel":
        stored = storage.load_model(Path(path), storage.SCALAR)
        fields = {name: stored[name] for name in ("version", "matcher", "best_case")}
        fields |= {name: np.array(stored[name]) for name in _ARRAYS}
        return cls(storage.read_terms(stored["elements"]), digest=stored["sha256"][:8], **fields)


_ARRAYS = ("knots", "penalties", "scale", "head")


@cache
def shipped_scalar() -> ScalarModel:
    return ScalarModel.load(FOLDER / "unified.json")


def _goodness(terms: Sequence[Term], matrix: Array) -> Array:
    return goodness(matrix, np.array([math.inf if t.best is None else t.best for t in terms]))


def ramp_features(terms: Sequence[Term], knots: Array, matrix: Array) -> Array:
    """Images × terms × knots: how far a value has sunk through each span, then if it is missing."""
    good = _goodness(terms, matrix)[..., None]
    sunk = np.clip((knots[:, 1:] - good) / np.maximum(np.diff(knots, axis=1), 1e-9), 0, 1)
    return np.concatenate([np.nan_to_num(sunk), np.isnan(good)], axis=2)


def image_effects(pairs: Comparisons) -> tuple[Array, Array, Array]:
    """The images, the score that each would get against a good one, and its number of pairs.

    Fits score = a + b by damped least squares, so an image is not blamed for poor partners.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import lsqr

    images, sides = np.unique(np.concatenate([pairs.reference, pairs.probe]), return_inverse=True)
    rows, mean = np.tile(np.arange(len(pairs)), 2), float(pairs.scores.mean())
    design = coo_array((np.ones(len(rows)), (rows, sides))).tocsr()
    effects = lsqr(design, pairs.scores - mean, damp=0.5, iter_lim=30)[0]
    return images, mean + effects + np.quantile(effects, 0.9), np.bincount(sides)


def fit_penalties(
    terms: Sequence[Term], matrix: Array, targets: Array, weights: Array, ridge: float = 10
) -> ScalarModel:
    """Non-negative ridge regression, so that no worse value ever scores higher."""
    from scipy.optimize import nnls

    good = _goodness(terms, matrix)
    knots = np.array(
        [np.quantile(known if len(known := g[~np.isnan(g)]) else [0], _KNOT_LEVELS) for g in good.T]
    )
    ramps = ramp_features(terms, knots, matrix).reshape(len(matrix), -1)
    weights = weights / weights.mean()
    middle, typical = np.average(ramps, 0, weights), float(np.average(targets, 0, weights))
    ramps -= middle
    root = np.linalg.cholesky((ramps.T * weights) @ ramps + ridge * np.eye(len(middle)))
    steps = nnls(root.T, np.linalg.solve(root, (ramps.T * weights) @ (typical - targets)))[0]
    table = steps.reshape(len(terms), -1)
    falling = np.cumsum(table[:, -2::-1], axis=1)[:, ::-1]
    penalties, used = (
        np.column_stack([falling, np.zeros(len(terms)), table[:, -1]]),
        table.any(axis=1),
    )
    kept = tuple(term for term, use in zip(terms, used, strict=True) if use)
    return ScalarModel(
        kept, knots[used], penalties[used], typical + float(middle @ steps), np.zeros(101)
    )


def fit_terms(
    terms: Sequence[Term], matrix: Array, pairs: Comparisons
) -> tuple[ScalarModel, Array]:
    """Q from mated pairs, and its expected score for every row of `matrix`."""
    images, targets, counts = image_effects(pairs)
    some = np.random.default_rng(0).permutation(len(images))[:30_000]
    model = fit_penalties(
        terms, matrix[images[some]], targets[some], counts[some] / (counts[some] + 2)
    )
    own = matrix[:, [terms.index(term) for term in model.terms]]
    expected = np.concatenate(
        [model.expected(block) for block in np.array_split(own, len(own) // 20_000 + 1)]
    )
    return model.scaled_to(expected[images]), expected
