"""Fit the shipped unified score Q to MobileFaceNet's mate scores."""

import csv
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from qualitylib.core.arrays import Array
from qualitylib.elements import VERSION
from qualitylib.elements.registry import ELEMENTS
from qualitylib.evaluation.comparisons import Comparisons, joined
from qualitylib.evaluation.statistics import codes
from qualitylib.models import FOLDER
from qualitylib.predictor.features import term_for, value_matrix
from qualitylib.predictor.scalar import ScalarModel
from qualitylib.predictor.scalar_training import fit_penalties, image_targets
from training.copies import damaged
from training.datasets import SHARED
from training.identities import (
    MeasuredFace,
    mated_pairs,
    measured_faces,
    native_columns,
)

# Nothing that follows skin tone, and no framing, which only tells one set from another.
FAMILIES = ("Pose", "Occlusion", "Eyes and mouth", "Detail")
ELEMENT_NAMES = [
    *(name for name, each in ELEMENTS.items() if each.family in FAMILIES and not each.stand_in),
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
# Not fitted, because the network has seen the people who have mate scores. Alone it is the better
# of the two, and the steadier.
UTILITY_SHARE = 0.6
MATCHER = "MobileFaceNet"


class Equations(NamedTuple):
    """Rows of the head's regression: what it should make of some features, and how firmly."""

    features: Array
    targets: Array
    weights: Array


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
        faces += measured_faces(name, "fit", damaged, DAMAGED_EVERY)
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
    matrix = value_matrix(model.terms, native_columns(faces))
    return model.expected(matrix, features_of(faces), utilities_of(faces))


def utilities_of(faces: list[MeasuredFace]) -> Array:
    """Each face's estimate by the utility network."""
    return np.array([face.utility for face in faces])


def features_of(faces: list[MeasuredFace]) -> Array:
    """Faces × the features that the head reads."""
    return np.array([face.features for face in faces])


def weight_of(face: MeasuredFace) -> float:
    """How much a face counts, by its set and whether it is damaged."""
    weight = SET_WEIGHTS[face.row["set"]]
    return weight * DAMAGED_WEIGHT if face.damage else weight


def fit_unified(faces: list[MeasuredFace]) -> ScalarModel:
    """Penalties on the elements, a head for what they leave, and a blend with the utility."""
    targets = image_targets(all_pairs(faces))
    paired = [faces[image] for image in targets.images]
    weights = targets.weights * [weight_of(face) for face in paired]
    matrix = value_matrix(TERMS, native_columns(paired))
    model = fit_penalties(TERMS, matrix, targets.scores, weights)
    unexplained = Equations(features_of(paired), targets.scores - expected(model, paired), weights)
    gaps = group_gaps(blended(model))
    # The head moves only the part of the blend that is not the utility's.
    gaps = gaps._replace(targets=gaps.targets / (1 - UTILITY_SHARE))
    return blended(with_head(model, unexplained, gaps))


def blended(model: ScalarModel) -> ScalarModel:
    """The weighted mean of the model and the utility network."""
    rest = 1 - UTILITY_SHARE
    return replace(
        model,
        penalties=rest * model.penalties,
        best_case=rest * model.best_case,
        head=rest * model.head,
        utility=UTILITY_SHARE,
    )


def group_gaps(model: ScalarModel) -> Equations:
    """The matcher likes some groups better. These ask the head to level their means."""
    faces = measured_faces("fairface", "fit")
    races = codes([face.row["race"] for face in faces])
    scores = expected(model, faces)
    features = features_of(faces)
    groups = [races == race for race in np.unique(races)]
    return Equations(
        features=np.array([features[own].mean(axis=0) - features.mean(axis=0) for own in groups]),
        targets=np.array([scores.mean() - scores[own].mean() for own in groups]),
        weights=PARITY_WEIGHT * np.bincount(races),
    )


def with_head(model: ScalarModel, unexplained: Equations, gaps: Equations) -> ScalarModel:
    """The model with a ridge regression from the features to what its penalties leave."""
    mean = unexplained.features.mean(axis=0)
    spread = unexplained.features.std(axis=0) + 0.05
    centred = unexplained._replace(features=unexplained.features - mean)
    features, targets, weights = map(np.concatenate, zip(centred, gaps, strict=True))
    head = Ridge(HEAD_RIDGE, fit_intercept=False).fit(features / spread, targets, weights)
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


def main() -> None:
    make_unified().save(FOLDER / "unified.json")


if __name__ == "__main__":
    main()
