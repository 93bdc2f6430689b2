"""The unified score and the predictor.

Normalised pAUC is the area under the error-versus-reject curve over that of random rejection;
lower is better. Scores are the sets' own tables for MobileFaceNet, at their thresholds for an FMR
of 0.0001, and each ratio's interval is paired. "Shipped" is the model in the package on the `test`
split. "Folds" refits it five times over both splits, never sharing a person, because LFW's `test`
split has only 63 errors; the appearance network behind it saw the `fit` images, but no mate score.
"Left out" refits it without that set and its people. dlib's scores are ours, at a 5% starting
error.
"""

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.figures import Figure, estimate, figure_table, table
from qualitylib import ELEMENTS, Assessor
from qualitylib.core.arrays import Array
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.fairness import rejection_gap, worst_share
from qualitylib.evaluation.reject import LIMITS, bootstrap_paucs, error_versus_reject, pair_quality
from qualitylib.evaluation.statistics import percentile_interval, spearman
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule
from qualitylib.matching.matchers import load_matcher
from qualitylib.predictor.features import term_for, value_matrix
from qualitylib.predictor.samples import FOLDS, Samples
from qualitylib.predictor.scalar import shipped_scalar
from qualitylib.predictor.training import fit_predictor
from training.datasets import SHARED, Row, parallel, remembered, rows
from training.identities import MEASURED, MeasuredFace, measured_faces, native_columns, subjects_of
from training.unified import expected, fit_unified, published_pairs, training_faces

THRESHOLDS = {"lfw": 0.4016, "cfp": 0.4146}
RATIO_TARGETS = {"lfw": 0.92, "cfp": 1.0}
SPEARMAN_TARGETS = {"lfw": 0.55, "cfp": 0.88}
PEERS = ("LightQNet", "EmbeddingNorm")
ALGORITHMS = ("Q", *PEERS)
DLIB_TEMPLATE_LENGTH = 128


class Contest(NamedTuple):
    """Q against its peers on some pairs: the ratio of areas, and a line of the table of areas."""

    ratio: Figure
    line: list[str]


def both_splits(name: str) -> list[MeasuredFace]:
    return measured_faces(name, "fit") + measured_faces(name, "test")


def peer_qualities(faces: list[MeasuredFace]) -> dict[str, Array]:
    with (SHARED / "data" / faces[0].row["set"] / "peer_quality.csv").open() as file:
        by_path = {row["path"]: row for row in csv.DictReader(file)}
    listed = [by_path.get(face.row["path"], {}) for face in faces]
    return {peer: np.array([float(row.get(peer, "nan")) for row in listed]) for peer in PEERS}


def against_peers(
    label: str,
    faces: list[MeasuredFace],
    ours: Array,
    pairs: Comparisons,
    rule: ThresholdRule,
    target: float | None = None,
) -> Contest:
    qualities = peer_qualities(faces) | {"Q": ours}
    calibration = Calibration(pairs, rule)
    errors = pairs.scores < calibration.threshold

    def area(name: str, pairing: str, limit: float) -> float:
        quality = pair_quality(qualities[name], pairs, pairing)
        return error_versus_reject(quality=quality, errors=errors).normalised_pauc(limit)

    by_lower = {name: area(name, "min", LIMITS[1]) for name in ALGORITHMS}
    by_probe = {name: area(name, "probe", LIMITS[0]) for name in ALGORITHMS}
    better = min(PEERS, key=by_lower.get)
    rivals = {name: pair_quality(qualities[name], pairs, "min") for name in ("Q", better)}
    draws = bootstrap_paucs(rivals, calibration, subjects_of(faces))
    ratio = Figure(
        f"Q's pAUC over the better peer's: {label}",
        by_lower["Q"] / by_lower[better],
        percentile_interval(draws["Q"][:, 1] / draws[better][:, 1]),
        at_most=target,
    )
    areas = [f"{value:.3f}" for value in [*by_lower.values(), *by_probe.values()]]
    return Contest(ratio, [label, errors.sum(), *areas])


dlib_matcher = cache(partial(load_matcher, "dlib"))


def dlib_template(row: Row) -> Array | None:
    faces = Assessor(subject="central").faces(row["file"])
    return dlib_matcher().template(faces[0]) if faces else None


def dlib_templates(name: str) -> dict[str, Array]:
    def make() -> dict[str, Array]:
        test = rows(name, "test")
        made = zip(test, parallel(dlib_template, test), strict=True)
        return {row["path"]: template for row, template in made if template is not None}

    return remembered(f"dlib_{name}", make)


def scored_by_dlib(name: str, faces: list[MeasuredFace], pairs: Comparisons) -> Comparisons:
    by_path = dlib_templates(name)
    missing = np.zeros(DLIB_TEMPLATE_LENGTH)
    templates = np.array([by_path.get(face.row["path"], missing) for face in faces])
    distances = np.linalg.norm(templates[pairs.reference] - templates[pairs.probe], axis=1)
    return replace(pairs, scores=-distances)


class FoldModels:
    """Q refitted once for each fold of people, over both splits."""

    def __init__(self) -> None:
        pool = training_faces()
        for name in THRESHOLDS:
            pool += measured_faces(name, "test")
        subjects = sorted({face.row["subject"] for face in pool})
        self._folds = {subject: place % FOLDS for place, subject in enumerate(subjects)}
        self._models = [
            fit_unified([face for face in pool if self._fold_of(face) != fold])
            for fold in range(FOLDS)
        ]

    def _fold_of(self, face: MeasuredFace) -> int:
        return self._folds[face.row["subject"]]

    def expected(self, faces: list[MeasuredFace]) -> Array:
        """Each face's Q by the model that did not see its subject."""
        folds = [self._fold_of(face) for face in faces]
        return np.choose(folds, [expected(model, faces) for model in self._models])


def expected_if_left_out(faces: list[MeasuredFace]) -> Array:
    subjects = {face.row["subject"] for face in faces}
    others = [face for face in training_faces() if face.row["subject"] not in subjects]
    return expected(fit_unified(others), faces)


def unified() -> Iterator[Contest]:
    fold_models = FoldModels()
    for name, target in RATIO_TARGETS.items():
        rule = ThresholdRule(THRESHOLDS[name])
        test = measured_faces(name, "test")
        test_pairs = published_pairs(name, test)
        shipped = expected(shipped_scalar(), test)
        yield against_peers(f"{name}, shipped", test, shipped, test_pairs, rule, target)

        both = both_splits(name)
        pairs = published_pairs(name, both)
        yield against_peers(f"{name}, folds", both, fold_models.expected(both), pairs, rule, target)
        yield against_peers(f"{name}, left out", both, expected_if_left_out(both), pairs, rule)

        dlib_pairs = scored_by_dlib(name, test, test_pairs)
        yield against_peers(f"{name}, shipped, dlib", test, shipped, dlib_pairs, ThresholdRule())


def samples_of(name: str) -> Samples:
    faces = both_splits(name)
    natives = native_columns(faces)
    measured = [element for element in MEASURED if not np.isnan(natives[element]).all()]
    terms = tuple(term_for(element, ELEMENTS[element].best) for element in measured)
    return Samples(
        terms=terms,
        matrix=value_matrix(terms, natives),
        pairs=published_pairs(name, faces),
        subjects=subjects_of(faces),
        threshold=THRESHOLDS[name],
    )


def predictor() -> Iterator[Figure]:
    for name, target in SPEARMAN_TARGETS.items():
        samples = samples_of(name)
        training = fit_predictor(samples, matcher="")
        people = samples.subjects[samples.pairs.probe]
        yield estimate(
            f"R's Spearman by folds, {name}",
            spearman,
            training.predicted,
            samples.pairs.scores,
            people=people,
            at_least=target,
        )
        yield estimate(
            f"R's 90% intervals cover, {name}",
            np.mean,
            training.covered,
            people=people,
            at_least=0.87,
            at_most=0.93,
        )


def range_and_fairness() -> Iterator[Figure]:
    model = shipped_scalar()
    diverse = measured_faces("fairface", "test")
    races = np.array([face.row["race"] for face in diverse])
    gap = rejection_gap(worst_share(expected(model, diverse), 0.1), races)
    yield Figure(
        "Rejecting FairFace's worst 10% by Q: largest gap, against shuffled labels",
        gap.gap,
        at_most=gap.chance_gap,
    )
    studio = measured_faces("london", "test")
    kinds = {
        "studio portraits": [face for face in studio if face.row["view"] == "front"],
        "news photos": measured_faces("lfw", "test"),
        "damaged news photos": measured_faces("lfw", "test", damaged_every=6),
    }
    for name, faces in kinds.items():
        scalars = model.scalar(expected(model, faces))
        yield estimate(f"Median Q of {name}", np.median, scalars, digits=0)


def run() -> str:
    contests = list(unified())
    ratios = [contest.ratio for contest in contests]
    names = [f"{name}, {how}" for how in ("lower, 20%", "probe, 5%") for name in ALGORITHMS]
    areas = table(["Normalised pAUC", "Errors", *names], [contest.line for contest in contests])
    figures = figure_table([*ratios, *predictor(), *range_and_fairness()])
    return f"{figures}\n\n{areas}"
