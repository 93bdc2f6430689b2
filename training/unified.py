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
from qualitylib.predictor.features import term_for, value_matrix
from qualitylib.predictor.pair import Predictor
from qualitylib.predictor.samples import Samples
from qualitylib.predictor.scalar import ScalarModel
from qualitylib.predictor.scalar_training import fit_penalties, image_targets
from qualitylib.predictor.training import fit_predictor
from training.datasets import SHARED, mobilefacenet
from training.identities import (
    MeasuredFace,
    mated_pairs,
    measured_faces,
    native_columns,
    subjects_of,
)

# Nothing that follows skin tone, and no framing, which only tells one set from another.
FAMILIES = ("Pose", "Occlusion", "Eyes and mouth", "Detail")
ELEMENT_NAMES = [
    *(name for name, element in ELEMENTS.items() if element.family in FAMILIES),
    "InterEyeDistance",
    "LandmarkConfidence",
    "SideLight",
    "ExposureLevel",
    "OverExposurePrevention",
]
TERMS = tuple(term_for(name, ELEMENTS[name].best) for name in ELEMENT_NAMES)
# London's pairs come from one sitting, which flatters them; they set the top of the scale.
SET_WEIGHTS = {"lfw": 4.0, "cfp": 1.0, "london": 4.5}
SETS_WITH_SCORES = ("lfw", "cfp")
DAMAGED_EVERY = 3
DAMAGED_WEIGHT = 0.3
HEAD_RIDGE = 400
PARITY_WEIGHT = 1.0
MATCHER = "MobileFaceNet"


def published_pairs(name: str, faces: list[MeasuredFace]) -> Comparisons:
    """The set's own table of mated scores, for the pairs among these faces."""
    places = {
        face.row["path"]: place
        for place, face in enumerate(faces)
        if face.row["set"] == name and not face.damage
    }
    with (SHARED / "data" / name / "mated_scores.csv").open() as file:
        listed = list(csv.DictReader(file))
    listed = [row for row in listed if row["reference"] in places and row["probe"] in places]
    return Comparisons(
        scores=np.array([float(row["score"]) for row in listed]),
        mated=np.ones(len(listed), bool),
        reference=np.array([places[row["reference"]] for row in listed]),
        probe=np.array([places[row["probe"]] for row in listed]),
    )


def training_faces(names: Iterable[str] = SET_WEIGHTS) -> list[MeasuredFace]:
    """The `fit` split of these sets, each followed by its damaged copies."""
    faces = []
    for name in names:
        faces += measured_faces(name, "fit")
        faces += measured_faces(name, "fit", DAMAGED_EVERY)
    return faces


def all_pairs(faces: list[MeasuredFace]) -> Comparisons:
    """The published pairs, and our own for studio portraits and damaged probes."""
    own = mated_pairs(faces)
    sets = np.array([face.row["set"] for face in faces])
    is_studio = sets == "london"
    is_damaged = np.array([bool(face.damage) for face in faces])
    # Among studio views, only a frontal one stands for a good reference.
    is_frontal = np.array([face.row.get("view") == "front" for face in faces])
    both_frontal = is_frontal[own.reference] & is_frontal[own.probe]
    wanted = np.where(is_studio[own.probe], both_frontal, is_damaged[own.probe])
    published = [published_pairs(name, faces) for name in SETS_WITH_SCORES if name in sets]
    return joined([own[wanted], *published])


def expected(model: ScalarModel, faces: list[MeasuredFace]) -> Array:
    """Each face's native unified score."""
    return model.expected(value_matrix(model.terms, native_columns(faces)), features_of(faces))


def features_of(faces: list[MeasuredFace]) -> Array:
    """Faces × the features that the head reads."""
    return np.array([face.features for face in faces])


def weight_of(face: MeasuredFace) -> float:
    """How much a face counts, by its set and whether it is damaged."""
    weight = SET_WEIGHTS[face.row["set"]]
    return weight * DAMAGED_WEIGHT if face.damage else weight


def fit_unified(faces: list[MeasuredFace]) -> ScalarModel:
    """Penalties first, so that they explain what they can; then a head for the rest."""
    targets = image_targets(all_pairs(faces))
    paired = [faces[image] for image in targets.images]
    weights = targets.weights * [weight_of(face) for face in paired]
    matrix = value_matrix(TERMS, native_columns(paired))
    model = fit_penalties(TERMS, matrix, targets.scores, weights)
    unexplained = targets.scores - expected(model, paired)
    return with_head(model, features_of(paired), unexplained, weights)


def with_head(
    model: ScalarModel, features: Array, unexplained: Array, weights: Array
) -> ScalarModel:
    """The model with a ridge regression from the features to what its penalties leave."""
    mean = features.mean(axis=0)
    spread = features.std(axis=0) + 0.05

    # The matcher likes some groups better. Extra rows ask the head to level their means.
    diverse = measured_faces("fairface", "fit")
    races = codes([face.row["race"] for face in diverse])
    diverse_scores = expected(model, diverse)
    diverse_features = features_of(diverse)
    offsets = []
    gaps = []
    for race in np.unique(races):
        offset = diverse_features[races == race].mean(axis=0) - diverse_features.mean(axis=0)
        offsets.append(offset / spread)
        gaps.append(diverse_scores.mean() - diverse_scores[races == race].mean())

    head = Ridge(HEAD_RIDGE, fit_intercept=False).fit(
        np.vstack([(features - mean) / spread, offsets]),
        np.concatenate([unexplained, gaps]),
        np.concatenate([weights, PARITY_WEIGHT * np.bincount(races)]),
    )
    slopes = head.coef_ / spread
    return replace(model, head=slopes, best_case=model.best_case - float(slopes @ mean))


def make_unified() -> ScalarModel:
    """Q, scaled to equal parts of studio portraits, news photos, snapshots and damaged photos."""
    faces = training_faces()
    model = fit_unified(faces)
    kinds = [
        [face for face in measured_faces("london", "fit") if face.row["view"] == "front"],
        measured_faces("lfw", "fit"),
        measured_faces("fairface", "fit"),
        [face for face in faces if face.damage],
    ]
    levels = np.linspace(0, 1, 1001)
    mix = np.concatenate([np.quantile(expected(model, kind), levels) for kind in kinds])
    return replace(model.scaled_to(mix), version=VERSION, matcher=MATCHER)


def make_predictor() -> Predictor:
    """R, from the sets whose pairs span occasions."""
    faces = training_faces(SETS_WITH_SCORES)
    samples = Samples(
        terms=TERMS,
        matrix=value_matrix(TERMS, native_columns(faces)),
        pairs=all_pairs(faces),
        subjects=subjects_of(faces),
        threshold=mobilefacenet().threshold.value,
        version=VERSION,
    )
    return fit_predictor(samples, MATCHER).model


def main() -> None:
    make_unified().save(FOLDER / "unified.json")
    make_predictor().save(FOLDER / "predictor.json")


if __name__ == "__main__":
    main()
