"""Fit the shipped unified score Q and the shipped predictor R, both for MobileFaceNet."""

import csv
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from qualitylib.core.arrays import Array
from qualitylib.elements import VERSION
from qualitylib.elements.registry import ELEMENTS
from qualitylib.evaluation.comparisons import Comparisons, joined
from qualitylib.evaluation.statistics import codes
from qualitylib.models import FOLDER
from qualitylib.predictor import training
from qualitylib.predictor.features import value_matrix
from qualitylib.predictor.samples import Samples, term_for
from qualitylib.predictor.scalar import ScalarModel, fit_penalties, image_effects
from training.datasets import SHARED, mobilefacenet
from training.identities import Seen, mated_pairs, seen, values

# Nothing that follows skin tone, and no framing, which only tells one set from another.
ELEMENT_NAMES = [
    name
    for name, each in ELEMENTS.items()
    if each.family in ("Pose", "Occlusion", "Eyes and mouth", "Detail")
] + [
    "InterEyeDistance",
    "LandmarkConfidence",
    "SideLight",
    "ExposureLevel",
    "OverExposurePrevention",
]
TERMS = tuple(term_for(name, ELEMENTS[name].best) for name in ELEMENT_NAMES)
# London's pairs come from one sitting, which flatters them; they set the top of the scale.
WEIGHTS = {"lfw": 4.0, "cfp": 1.0, "london": 4.5}
DAMAGED_EVERY, DAMAGED_WEIGHT = 3, 0.3
HEAD_RIDGE, PARITY_WEIGHT = 400, 1.0
MATCHER = "MobileFaceNet"


def published_pairs(name: str, faces: list[Seen]) -> Comparisons:
    """The set's own table of mated scores, for the pairs among these faces."""
    place = {f.row["path"]: i for i, f in enumerate(faces) if f.row["set"] == name and not f.damage}
    with (SHARED / "data" / name / "mated_scores.csv").open() as file:
        listed = [
            row for row in csv.DictReader(file) if {row["reference"], row["probe"]} <= place.keys()
        ]
    reference, probe = (
        np.array([place[row[side]] for row in listed]) for side in ("reference", "probe")
    )
    return Comparisons(
        np.array([float(row["score"]) for row in listed]), reference >= 0, reference, probe
    )


def training_faces(names: Iterable[str] = WEIGHTS) -> list[Seen]:
    return [
        face for name in names for every in (0, DAMAGED_EVERY) for face in seen(name, "fit", every)
    ]


def all_pairs(faces: list[Seen]) -> Comparisons:
    own, damaged = mated_pairs(faces), np.array([bool(face.damage) for face in faces])
    sets = np.array([face.row["set"] for face in faces])
    published = (published_pairs(name, faces) for name in ("lfw", "cfp") if name in sets)
    # Among studio views, only a frontal one stands for a good reference.
    frontal = np.array([face.row.get("view") == "front" for face in faces])
    wanted = np.where(
        (sets == "london")[own.probe],
        frontal[own.reference] & frontal[own.probe],
        damaged[own.probe],
    )
    return joined([own[wanted], *published])


def expected(model: ScalarModel, faces: list[Seen]) -> Array:
    features = np.array([face.features for face in faces])
    return model.expected(value_matrix(model.terms, values(faces)), features)


def fit_q(faces: list[Seen]) -> ScalarModel:
    """Penalties first, so that they explain what they can; then a head for the rest."""
    images, targets, counts = image_effects(all_pairs(faces))
    faces = [faces[image] for image in images]
    weights = (
        counts
        / (counts + 2)
        * [WEIGHTS[f.row["set"]] * (DAMAGED_WEIGHT if f.damage else 1) for f in faces]
    )
    model = fit_penalties(TERMS, value_matrix(TERMS, values(faces)), targets, weights)
    features, rest = np.array([face.features for face in faces]), targets - expected(model, faces)
    middle, spread = features.mean(axis=0), features.std(axis=0) + 0.05

    # The matcher likes some groups better. Extra rows ask the head to level their means.
    diverse = seen("fairface", "fit")
    races, scores = codes([face.row["race"] for face in diverse]), expected(model, diverse)
    theirs = np.array([face.features for face in diverse])
    offsets = [
        (theirs[races == r].mean(axis=0) - theirs.mean(axis=0)) / spread for r in np.unique(races)
    ]
    gaps = [scores.mean() - scores[races == r].mean() for r in np.unique(races)]
    head = Ridge(HEAD_RIDGE, fit_intercept=False).fit(
        np.vstack([(features - middle) / spread, offsets]),
        np.concatenate([rest, gaps]),
        np.concatenate([weights, PARITY_WEIGHT * np.bincount(races)]),
    )
    slopes = head.coef_ / spread
    return replace(model, head=slopes, best_case=model.best_case - float(slopes @ middle))


def main() -> None:
    faces = training_faces()
    model = fit_q(faces)
    studio = [face for face in seen("london", "fit") if face.row["view"] == "front"]
    kinds = [
        studio,
        seen("lfw", "fit"),
        seen("fairface", "fit"),
        [face for face in faces if face.damage],
    ]
    levels = np.linspace(0, 1, 1001)
    mix = np.concatenate([np.quantile(expected(model, kind), levels) for kind in kinds])
    replace(model.scaled_to(mix), version=VERSION, matcher=MATCHER).save(FOLDER / "unified.json")

    faces = training_faces(["lfw", "cfp"])
    subjects, threshold = (
        codes([face.row["subject"] for face in faces]),
        mobilefacenet().threshold.value,
    )
    samples = Samples(
        TERMS,
        value_matrix(TERMS, values(faces)),
        all_pairs(faces),
        subjects,
        None,
        VERSION,
        threshold,
    )
    training.fit(samples, MATCHER).model.save(FOLDER / "predictor.json")


if __name__ == "__main__":
    main()
