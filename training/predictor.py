"""Fit the shipped predictor R to our own matcher's mate scores."""

from qualitylib.elements import VERSION
from qualitylib.matching import own_matcher
from qualitylib.models import FOLDER
from qualitylib.predictor.features import value_matrix
from qualitylib.predictor.pair import Predictor
from qualitylib.predictor.samples import Samples
from qualitylib.predictor.training import fit_predictor
from training import unified
from training.copies import damaged
from training.identities import measured_faces, native_columns, scored_by_own_matcher, subjects_of
from training.unified import all_pairs, training_faces

# Any damage moves these too, and R would blame them for it.
BYSTANDERS = ("LandmarkConfidence", "ExpressionNeutrality")
TERMS = tuple(term for term in unified.TERMS if term.name not in BYSTANDERS)


def make_predictor() -> Predictor:
    """R, from the sets whose pairs span occasions."""
    faces = training_faces(["cfp"])
    # A copy of every photo, since each kind of damage must be learnt up to its worst levels.
    faces += measured_faces("lfw", "fit") + measured_faces("lfw", "fit", damaged)
    samples = Samples(
        terms=TERMS,
        matrix=value_matrix(TERMS, native_columns(faces)),
        pairs=scored_by_own_matcher(faces, all_pairs(faces)),
        subjects=subjects_of(faces),
        threshold=own_matcher.THRESHOLD.value,
        version=VERSION,
    )
    return fit_predictor(samples, own_matcher.NAME).model


if __name__ == "__main__":
    make_predictor().save(FOLDER / "predictor.json")
