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

import numpy as np

from benchmarks.figures import Figure, estimate, figure_table, table
from qualitylib import ELEMENTS, Assessor
from qualitylib.core.arrays import Array
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.fairness import rejection_gap, worst_share
from qualitylib.evaluation.reject import LIMITS, bootstrap_paucs, error_versus_reject, pair_quality
from qualitylib.evaluation.statistics import codes, percentile_interval, spearman
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule
from qualitylib.matching.matchers import load_matcher
from qualitylib.predictor import training
from qualitylib.predictor.features import value_matrix
from qualitylib.predictor.samples import FOLDS, Samples, term_for
from qualitylib.predictor.scalar import shipped_scalar
from training.datasets import SHARED, Row, parallel, remembered, rows
from training.identities import MEASURED, Seen, seen, values
from training.unified import expected, fit_q, published_pairs, training_faces

THRESHOLDS = {"lfw": 0.4016, "cfp": 0.4146}
PEERS = ("LightQNet", "EmbeddingNorm")


def subjects_of(faces: list[Seen]) -> Array:
    return codes([face.row["subject"] for face in faces])


def against_peers(
    label: str,
    faces: list[Seen],
    ours: Array,
    pairs: Comparisons,
    rule: ThresholdRule,
    target: float | None,
) -> tuple[Figure, list[str]]:
    with (SHARED / "data" / faces[0].row["set"] / "peer_quality.csv").open() as file:
        known = {row["path"]: row for row in csv.DictReader(file)}
    qualities = {
        p: np.array([float(known.get(f.row["path"], {}).get(p, "nan")) for f in faces])
        for p in PEERS
    }
    qualities["Q"], calibration = ours, Calibration(pairs, rule)
    errors = pairs.scores < calibration.threshold

    def areas(pairing: str, limit: float) -> dict[str, float]:
        curves = {
            n: error_versus_reject(quality=pair_quality(q, pairs, pairing), errors=errors)
            for n, q in qualities.items()
        }
        return {name: curve.normalised_pauc(limit) for name, curve in curves.items()}

    lower, probe = areas("min", LIMITS[1]), areas("probe", LIMITS[0])
    better = min(PEERS, key=lower.get)
    draws = bootstrap_paucs(
        {n: pair_quality(qualities[n], pairs, "min") for n in ("Q", better)},
        calibration,
        subjects_of(faces),
    )
    interval = percentile_interval(draws["Q"][:, 1] / draws[better][:, 1])
    figure = Figure(
        f"Q's pAUC over the better peer's: {label}",
        lower["Q"] / lower[better],
        interval,
        at_most=target,
    )
    return figure, [
        label,
        errors.sum(),
        *(f"{each[name]:.3f}" for each in (lower, probe) for name in ("Q", *PEERS)),
    ]


dlib_matcher = cache(partial(load_matcher, "dlib"))


def dlib_template(row: Row) -> Array | None:
    faces = Assessor(subject="central").faces(row["file"])
    return dlib_matcher().template(faces[0]) if faces else None


def dlib_templates(name: str) -> dict[str, Array]:
    def make() -> dict[str, Array]:
        test = rows(name, "test")
        made = zip(test, parallel(dlib_template, test), strict=True)
        return {row["path"]: each for row, each in made if each is not None}

    return remembered(f"dlib_{name}", make)


def unified() -> Iterator[tuple[Figure, list[str]]]:
    pool = training_faces() + [face for name in THRESHOLDS for face in seen(name, "test")]
    fold_of = {
        name: place % FOLDS for place, name in enumerate(sorted({f.row["subject"] for f in pool}))
    }
    models = [
        fit_q([f for f in pool if fold_of[f.row["subject"]] != fold]) for fold in range(FOLDS)
    ]
    for name, target in (("lfw", 0.92), ("cfp", 1.0)):
        rule, test = ThresholdRule(THRESHOLDS[name]), seen(name, "test")
        both, pairs, shipped = (
            seen(name, "fit") + test,
            published_pairs(name, test),
            expected(shipped_scalar(), test),
        )
        yield against_peers(f"{name}, shipped", test, shipped, pairs, rule, target)
        crossed = np.choose(
            [fold_of[f.row["subject"]] for f in both], [expected(m, both) for m in models]
        )
        yield against_peers(
            f"{name}, folds", both, crossed, published_pairs(name, both), rule, target
        )
        people = {face.row["subject"] for face in both}
        others = fit_q([face for face in training_faces() if face.row["subject"] not in people])
        yield against_peers(
            f"{name}, left out",
            both,
            expected(others, both),
            published_pairs(name, both),
            rule,
            None,
        )
        made = dlib_templates(name)
        templates = np.array([made.get(face.row["path"], np.zeros(128)) for face in test])
        scores = -np.linalg.norm(templates[pairs.reference] - templates[pairs.probe], axis=1)
        yield against_peers(
            f"{name}, shipped, dlib",
            test,
            shipped,
            replace(pairs, scores=scores),
            ThresholdRule(),
            None,
        )


def predictor() -> Iterator[Figure]:
    for name, target in (("lfw", 0.55), ("cfp", 0.88)):
        faces = seen(name, "fit") + seen(name, "test")
        natives, pairs, subjects = values(faces), published_pairs(name, faces), subjects_of(faces)
        terms = tuple(
            term_for(n, ELEMENTS[n].best) for n in MEASURED if not np.isnan(natives[n]).all()
        )
        fitted = training.fit(
            Samples(
                terms, value_matrix(terms, natives), pairs, subjects, None, None, THRESHOLDS[name]
            ),
            "",
        )
        people = subjects[pairs.probe]
        yield estimate(
            f"R's Spearman by folds, {name}",
            spearman,
            fitted.predicted,
            pairs.scores,
            people=people,
            at_least=target,
        )
        yield estimate(
            f"R's 90% intervals cover, {name}",
            np.mean,
            fitted.covered,
            people=people,
            at_least=0.87,
            at_most=0.93,
        )


def range_and_fairness() -> Iterator[Figure]:
    model, diverse = shipped_scalar(), seen("fairface", "test")
    gap = rejection_gap(
        worst_share(expected(model, diverse), 0.1), np.array([face.row["race"] for face in diverse])
    )
    yield Figure(
        "Rejecting FairFace's worst 10% by Q: largest gap, against shuffled labels",
        gap.gap,
        at_most=gap.chance_gap,
    )
    kinds = {
        "studio portraits": [
            face for face in seen("london", "test") if face.row["view"] == "front"
        ],
        "news photos": seen("lfw", "test"),
        "damaged news photos": seen("lfw", "test", 6),
    }
    for name, faces in kinds.items():
        yield estimate(
            f"Median Q of {name}", np.median, model.scalar(expected(model, faces)), digits=0
        )


def run() -> str:
    figures, lines = zip(*unified(), strict=True)
    names = [f"{name}, {how}" for how in ("lower, 20%", "probe, 5%") for name in ("Q", *PEERS)]
    areas = table(["Normalised pAUC", "Errors", *names], lines)
    return f"{figure_table([*figures, *predictor(), *range_and_fairness()])}\n\n{areas}"
