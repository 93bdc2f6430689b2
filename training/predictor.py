"""Fit the shipped predictor R to our own matcher's mate scores."""

from qualitylib.elements import VERSION
from qualitylib.matching import own_matcher
from qualitylib.models import FOLDER
from qualitylib.predictor.features import value_matrix
from qualitylib.predictor.pair import Predictor
from qualitylib.predictor.samples import Samples
from qualitylib.predictor.training import fit_predictor
from training.identities import native_columns, scored_by_own_matcher, subjects_of
from training.unified import SETS_WITH_SCORES, TERMS, all_pairs, training_faces


def make_predictor() -> Predictor:
    """R, from the sets whose pairs span occasions."""
    faces = training_faces(SETS_WITH_SCORES)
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
