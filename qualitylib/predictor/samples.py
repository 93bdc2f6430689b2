"""Mated pairs with their vectors, ready to train on, and folds that never share a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.enums import Direction
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.predictor.features import Term

FOLDS = 5
MIN_PAIRS = 100
MIN_PEOPLE = 10


@dataclass(frozen=True, eq=False)
class Samples:
    """What a model is fitted to.

    Attributes:
        terms: The columns of `matrix`.
        matrix: Images × terms.
        pairs: Mated comparisons between its rows. Their scores are similarities.
        subjects: Each image's subject, as a number.
        threshold: The similarity at or above which a pair matches.
        unified: Each image's unified score, if the vectors bring one.
        version: Of the estimators behind the vectors; None for another tool's.
        direction: Whether the matcher's own scores are similarities or distances.
        left_out: How many more mated pairs there were, without a score or a face.
        scalars: Elements' 0-100 values by image, which tell its defects.

    Raises:
        InputError: There are too few pairs or people, or all scores are equal.
    """

    terms: tuple[Term, ...]
    matrix: Array
    pairs: Comparisons
    subjects: Array
    threshold: float
    unified: Array | None = None
    version: str | None = None
    direction: Direction = Direction.SIMILARITY
    left_out: int = 0
    scalars: Mapping[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.pairs) < MIN_PAIRS:
            raise InputError(
                f"training needs at least {MIN_PAIRS} mated pairs with a score and two vectors, "
                f"and there are {len(self.pairs)}"
            )
        if self.people < MIN_PEOPLE:
            raise InputError(
                f"training needs at least {MIN_PEOPLE} people, and there are {self.people}"
            )
        if np.ptp(self.pairs.scores) == 0:
            raise InputError("the mated score is constant, so there is nothing to predict")

    @property
    def people(self) -> int:
        """How many subjects have a pair."""
        return len(np.unique(self.subjects[self.pairs.probe]))

    @property
    def false_non_matches(self) -> Array:
        """Marks the pairs that score below the threshold."""
        return self.pairs.scores < self.threshold

    def counts(self) -> dict[str, int]:
        """The numbers of pairs, people and pairs left out, under their JSON keys."""
        return {"pairs": len(self.pairs), "people": self.people, "left_out": self.left_out}

    def folds(self, seed: int) -> Array:
        """Each pair's fold. People go, the largest first, to the fold with the fewest pairs."""
        subject_of_pair = self.subjects[self.pairs.probe]
        pair_counts = np.bincount(subject_of_pair)
        shuffled = np.random.default_rng(seed).permutation(len(pair_counts))
        largest_first = shuffled[np.argsort(-pair_counts[shuffled], kind="stable")]
        fold_of_subject = np.empty(len(pair_counts), int)
        fold_sizes = [0] * FOLDS
        for subject in largest_first.tolist():
            fold = fold_sizes.index(min(fold_sizes))
            fold_of_subject[subject] = fold
            fold_sizes[fold] += int(pair_counts[subject])
        return np.asarray(fold_of_subject[subject_of_pair])
