"""The predictor that an audit rests on, and the pairs that it is asked about."""

from collections.abc import Mapping

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError, Setting
from qualitylib.elements.declaration import Element
from qualitylib.evaluation.thresholds import ThresholdRule
from qualitylib.io.qualities import Qualities
from qualitylib.io.scores import ScoreFile
from qualitylib.predictor.pair import Predictor
from qualitylib.predictor.recapture import MOST_PAIRS
from qualitylib.predictor.training import fit_predictor
from qualitylib.workflows.train import default_elements, read_samples

_FEWEST_MATED_SHARE = 0.5


def fitted_predictor(
    file: ScoreFile, qualities: Qualities, rule: ThresholdRule, known: Mapping[str, Element]
) -> tuple[Predictor, Array]:
    """R for a user's scores, and some of their mated pairs as rows of the vectors."""
    samples = read_samples(file, qualities, rule, default_elements(qualities, known), known)
    pairs = np.column_stack([samples.pairs.reference, samples.pairs.probe])
    rows = file.rows_in(qualities.paths, qualities.table.path, pairs.ravel())
    drawn = np.random.default_rng(0).permutation(len(pairs))[:MOST_PAIRS]
    return fit_predictor(samples, file.path.name).model, rows[pairs[drawn]]


def values_for(model: Predictor, qualities: Qualities, known: Mapping[str, Element]) -> Array:
    """Images × the model's terms. Raises InputError if it does not fit the vectors."""
    try:
        return model.matrix(qualities.values, qualities.version, known.values())
    except InputError as error:
        raise InputError(*error.args, "; or give your matcher's ", Setting("scores")) from error


def drawn_pairs(people: Array) -> Array:
    """Pairs of rows that stand for a gallery's comparisons, always the same.

    They are of one person if most people have several photos. Otherwise any other photo stands
    in for a later one of the same person, since R sees only their quality.
    """
    random = np.random.default_rng(0)
    sizes = np.bincount(people)
    if np.mean(sizes[people] > 1) < _FEWEST_MATED_SHARE:
        people = np.zeros_like(people)
        sizes = np.bincount(people)
    by_person = np.argsort(people, kind="stable")
    with_mates = np.flatnonzero(sizes[people[by_person]] > 1)
    if not len(with_mates):
        return np.zeros((1, 2), int)
    places = np.resize(random.permutation(with_mates), MOST_PAIRS)
    person = people[by_person[places]]
    starts = (np.cumsum(sizes) - sizes)[person]
    steps = random.integers(1, sizes[person])
    mates = starts + (places - starts + steps) % sizes[person]
    return np.column_stack([by_person[places], by_person[mates]])
