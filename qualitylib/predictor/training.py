"""Fit R with LightGBM, and measure it on people that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.statistics import spearman
from qualitylib.evaluation.thresholds import ThresholdRule
from qualitylib.io.qualities import read_qualities
from qualitylib.io.scores import ScoreSource, read_scores
from qualitylib.predictor import scalar
from qualitylib.predictor.features import constraints, pair_features
from qualitylib.predictor.pair import Predictor
from qualitylib.predictor.residuals import Residuals
from qualitylib.predictor.samples import FOLDS, Samples, gather_samples

# More pairs than this add time and hardly any accuracy, so each fit draws at most so many.
_FOLD_PAIRS, _FINAL_PAIRS, _EXPLAINED_PAIRS = 100_000, 400_000, 1500


@dataclass(frozen=True)
class Accuracy:
    rmse: float
    r2: float
    spearman: float

    @classmethod
    def of(cls, predicted: Array, scores: Array) -> "Accuracy":
        squared = float(np.square(predicted - scores).mean())
        return cls(squared**0.5, 1 - squared / float(scores.var()), spearman(predicted, scores))


@dataclass(frozen=True, eq=False)
class Training:
    """The model, fitted to everyone, and its out-of-fold figures.

    `importance` is each element's mean absolute effect on the prediction. `effects` holds those
    effects for the pairs numbered in `explained`.
    """

    model: Predictor = field(repr=False)
    accuracy: Accuracy
    baselines: dict[str, Accuracy]
    coverage: float
    importance: dict[str, float]
    samples: Samples = field(repr=False)
    predicted: Array = field(repr=False)
    covered: Array = field(repr=False)
    explained: Array = field(repr=False)
    effects: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class ScalarTraining:
    """The model, each image's expected score out of fold, and how its lower one ranks a pair."""

    model: scalar.ScalarModel
    expected: Array
    spearman: float
    samples: Samples


def _grow(features: Array, scores: Array, monotone: Sequence[int], seed: int) -> Any:
    import lightgbm

    large = len(scores) > 30_000
    settings = {
        "learning_rate": 0.12 if large else 0.03,
        "num_leaves": 31 if large else 12,
        "min_data_in_leaf": min(max(len(scores) // 80, 5), 200),
        "feature_fraction": 0.3 if features.shape[1] > 30 else 1.0,
        # Random cuts: the pairs of one image are so alike that exact cuts would learn the image.
        "extra_trees": True,
        "lambda_l2": 10,
        "max_bin": 63,
        "bin_construct_sample_cnt": 30_000,
        "monotone_constraints": list(monotone),
        "num_threads": 0 if large else 1,  # on little data, threads only wait for each other
        "deterministic": True,
        "force_col_wise": True,
        "seed": seed,
        "verbosity": -1,
    }
    return lightgbm.train(settings, lightgbm.Dataset(features, scores), 150 if large else 500)


def _at_most(rows: Array, count: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(rows)[:count])


def fit(samples: Samples, matcher: str, seed: int = 0) -> Training:
    terms, matrix, pairs = samples.terms, samples.matrix, samples.pairs
    scores, folds, every = pairs.scores.astype(float), samples.folds(seed), np.arange(len(pairs))
    single = np.column_stack([term.goodness(matrix[:, place]) for place, term in enumerate(terms)])

    def features(rows: Array) -> Array:
        return pair_features(terms, matrix[pairs.reference[rows]], matrix[pairs.probe[rows]])

    predicted, constant, lower, one_image = np.empty((4, len(pairs)))
    for fold in range(FOLDS):
        held, rows = every[folds == fold], _at_most(every[folds != fold], _FOLD_PAIRS, seed)
        predicted[held] = _grow(features(rows), scores[rows], constraints(terms), seed).predict(
            features(held)
        )
        constant[held] = scores[rows].mean()
        alone = _grow(
            single[pairs.probe[rows]], scores[rows], [int(t.one_way) for t in terms], seed
        )
        images, places = np.unique(pairs.probe[held], return_inverse=True)
        one_image[held] = alone.predict(single[images])[places]
        quality = samples.scalar_quality
        if quality is None:  # the vectors bring no scalar, so fit one
            quality = scalar.fit_terms(terms, matrix, pairs[rows])[1]
        least = np.minimum(quality[pairs.reference], quality[pairs.probe])
        lower[held] = _rising_fit(least[rows], scores[rows], least[held])

    covered = np.empty(len(pairs), bool)
    for held in (folds == fold for fold in range(FOLDS)):
        low, high = Residuals.fit(predicted[~held], scores[~held]).interval(predicted[held])
        covered[held] = (low <= scores[held]) & (scores[held] <= high)

    rows = _at_most(every, _FINAL_PAIRS, seed)
    trees = _grow(features(rows), scores[rows], constraints(terms), seed).model_to_string()
    residuals, threshold = Residuals.fit(predicted, scores), samples.sign * samples.threshold
    model = Predictor(terms, trees, residuals, samples.version, matcher, threshold, samples.sign)
    explained = _at_most(every, _EXPLAINED_PAIRS, seed)
    effects = model.effects(matrix[pairs.reference[explained]], matrix[pairs.probe[explained]])
    sizes = abs(effects).mean(axis=0)
    baselines = {
        # Folds differ in their means, which is no ranking.
        "constant": replace(Accuracy.of(constant, scores), spearman=0.0),
        "lower_quality": Accuracy.of(lower, scores),
        "one_image": Accuracy.of(one_image, scores),
    }
    importance = {terms[place].name: float(sizes[place]) for place in np.argsort(-sizes)}
    accuracy, coverage = Accuracy.of(predicted, scores), float(covered.mean())
    return Training(
        model,
        accuracy,
        baselines,
        coverage,
        importance,
        samples,
        predicted,
        covered,
        explained,
        effects,
    )


def fit_scalar(samples: Samples, matcher: str, seed: int = 0) -> ScalarTraining:
    pairs, folds, expected = samples.pairs, samples.folds(seed), np.zeros(len(samples.matrix))
    for fold in range(FOLDS):
        held = np.concatenate([pairs.reference[folds == fold], pairs.probe[folds == fold]])
        expected[held] = scalar.fit_terms(samples.terms, samples.matrix, pairs[folds != fold])[1][
            held
        ]
    model = scalar.fit_terms(samples.terms, samples.matrix, pairs)[0]
    if not model.terms:
        raise InputError("no element explains these mate scores, so there is no quality to fit")
    agreement = spearman(np.minimum(expected[pairs.reference], expected[pairs.probe]), pairs.scores)
    return ScalarTraining(
        replace(model, version=samples.version, matcher=matcher), expected, agreement, samples
    )


def _rising_fit(quality: Array, scores: Array, wanted: Array) -> Array:
    """A rising line through the mean scores at ten levels of quality."""
    from scipy.optimize import isotonic_regression

    known = np.flatnonzero(~np.isnan(quality))
    if len(known) < 10:
        return np.full(len(wanted), scores.mean())
    bins = np.array_split(known[np.argsort(quality[known], kind="stable")], 10)
    means = isotonic_regression([scores[rows].mean() for rows in bins]).x
    line = np.interp(wanted, [quality[rows].mean() for rows in bins], means)
    return np.asarray(np.where(np.isnan(line), means[0], line))


def train_predictor(
    scores: str | Path,
    vectors: str | Path,
    *,
    elements: Sequence[str] | None = None,
    source: ScoreSource | None = None,
    rule: ThresholdRule | None = None,
    seed: int = 0,
) -> Training:
    """Fit R to the mated pairs of a score file, from a table of any tool's vectors."""
    file, qualities = read_scores(Path(scores), source), read_qualities(Path(vectors))
    return fit(
        gather_samples(file, qualities, rule or ThresholdRule(), elements), file.path.name, seed
    )
