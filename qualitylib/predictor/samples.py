"""Mated pairs with their vectors, ready to train on, and folds that never share a person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.elements.registry import ELEMENTS
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.thresholds import ThresholdRule
from qualitylib.io.algorithms import by_image, declared_best
from qualitylib.io.qualities import SCALAR, UNIFIED, Qualities
from qualitylib.io.scores import ScoreFile
from qualitylib.predictor.features import Term, value_matrix
from qualitylib.predictor.pair import unassessed

FOLDS = 5
MIN_PAIRS, MIN_PEOPLE = 100, 10


@dataclass(frozen=True, eq=False)
class Samples:
    """`matrix` is images × terms; `subjects` and `scalar_quality` are by image."""

    terms: tuple[Term, ...]
    matrix: Array
    pairs: Comparisons
    subjects: Array
    scalar_quality: Array | None
    version: str | None
    threshold: float  # a similarity, as the pairs' scores are
    sign: float = 1.0
    left_out: int = 0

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
        return len(np.unique(self.subjects[self.pairs.probe]))

    def folds(self, seed: int) -> Array:
        """Each pair's fold. People go, the largest first, to the fold with the fewest pairs."""
        person = self.subjects[self.pairs.probe]
        counts = np.bincount(person)
        shuffled = np.random.default_rng(seed).permutation(len(counts))
        fold_of, sizes = np.empty(len(counts), int), [0] * FOLDS
        for each in shuffled[np.argsort(-counts[shuffled], kind="stable")].tolist():
            fold_of[each] = fold = sizes.index(min(sizes))
            sizes[fold] += int(counts[each])
        return np.asarray(fold_of[person])


def gather_samples(
    file: ScoreFile,
    qualities: Qualities,
    rule: ThresholdRule,
    elements: Sequence[str] | None = None,
    with_unified: bool = False,
) -> Samples:
    """By default every element's native value, or its scalar where it has no other."""
    calibration = file.calibration(rule)
    mated = calibration.mated
    rows = file.rows_in(
        qualities.paths, qualities.table.path, np.concatenate([mated.reference, mated.probe])
    )
    if elements:
        names = list(dict.fromkeys(map(qualities.require, elements)))
    else:
        names = [
            n
            for n in qualities.values
            if n == n.removesuffix(SCALAR) or n.removesuffix(SCALAR) not in qualities.values
        ]
        names = [name for name in names if with_unified or not name.startswith(UNIFIED)]
    values = {name: by_image(qualities.values[name], rows) for name in names}
    terms = tuple(term_for(n, declared_best(qualities, n)) for n in names if _varies(values[n]))
    if not terms:
        raise InputError(f"no element of {qualities.table.path} varies over these images")
    matrix = value_matrix(terms, values)
    empty = unassessed(terms, matrix)
    usable = np.isfinite(mated.scores) & ~empty[mated.reference] & ~empty[mated.probe]
    unified = qualities.find(UNIFIED) or qualities.find(UNIFIED + SCALAR)
    quality = by_image(qualities.values[unified], rows) if unified else None
    threshold = float(np.clip(calibration.threshold, -1e30, 1e30))
    return Samples(
        terms,
        matrix,
        mated[usable],
        file.subjects,
        quality,
        qualities.version,
        threshold,
        file.direction.sign,
        int((~usable).sum()),
    )


def term_for(name: str, best: float | None) -> Term:
    element = ELEMENTS.get(name.removesuffix(SCALAR))
    one_way = element is not None and not element.worse_can_help
    return Term(
        name, math.inf if best is None and (one_way or name.endswith(SCALAR)) else best, one_way
    )


def _varies(values: Array) -> bool:
    return len(np.unique(values[np.isfinite(values)])) > 1
