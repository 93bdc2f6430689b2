"""What a pair's predicted score would gain if its photos' defects were mended."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qualitylib.assessment.defects import (
    MOST_NAMED,
    SIDE_EFFECT,
    UNEXPLAINED,
    defects,
    most_telling,
)
from qualitylib.assessment.results import Assessment
from qualitylib.core.arrays import Array
from qualitylib.core.enums import Reason
from qualitylib.elements.declaration import Element, Measurement
from qualitylib.elements.unified import UNIFIED
from qualitylib.predictor.causes import HIDING, mended_values
from qualitylib.predictor.features import Term
from qualitylib.predictor.pair import Predictor
from qualitylib.predictor.scalar import shipped_scalar


@dataclass(frozen=True, eq=False)
class Pair:
    """Two assessed photos before a predictor.

    Attributes:
        model: The predictor.
        photos: Their assessments.
        matrix: Their values: 2 × the model's terms.
        known: The elements by name.
    """

    model: Predictor
    photos: Sequence[Assessment]
    matrix: Array
    known: Mapping[str, Element]

    def gains(self, least: float) -> dict[str, float]:
        """The similarity that mending each defect would gain, if it is at least this much.

        The costliest is first, and what a typical pair would still have more is `unexplained`.
        Together the defects never claim more than mending them all would gain.
        """
        found = self._defects()
        now = self._similarity(self.matrix)
        alone = {cause: self._similarity(self._mended([cause])) - now for cause in found}
        costly = [cause for cause in found if alone[cause] >= least]
        together = self._similarity(self._mended(costly)) - now
        share = min(together / sum(alone[cause] for cause in costly), 1) if costly else 0

        costly.sort(key=lambda cause: -alone[cause])
        named = {
            most_telling(found[cause], self._with_one_mended): share * alone[cause]
            for cause in costly[:MOST_NAMED]
        }
        typical = self.model.direction.sign * self.model.typical
        named[UNEXPLAINED] = typical - self._similarity(self._mended(found))
        return {name: gain for name, gain in named.items() if gain >= least}

    def _defects(self) -> dict[Reason, list[Measurement]]:
        found: dict[Reason, list[Measurement]] = defaultdict(list)
        for photo in self.photos:
            for cause, measurements in defects(photo, self.known).items():
                found[cause] += measurements
        return found

    def _similarity(self, matrix: Array) -> float:
        return float(self.model.similarities(matrix, np.array([0]), np.array([1]))[0])

    def _mended(self, causes: Iterable[Reason]) -> Array:
        """The values with these defects gone from whichever photo has them."""
        causes = set(causes)
        matrix = self.matrix.copy()
        for values, photo in zip(matrix, self.photos, strict=True):
            own = causes & set(defects(photo, self.known))
            uncovers = not own.isdisjoint(HIDING)
            for place, term in enumerate(self.model.terms):
                is_affected = term.element == SIDE_EFFECT or np.isnan(values[place])
                if term.element == UNIFIED.name:
                    values[place] += self._unified_gain(term, photo, own)
                elif self._cause_of(term.element) in own or (uncovers and is_affected):
                    values[place] = mended_values(term, values[place])
        return matrix

    def _cause_of(self, name: str) -> Reason | None:
        return self.known[name].cause if name in self.known else None

    def _unified_gain(self, term: Term, photo: Assessment, causes: set[Reason]) -> float:
        """How far the photo's own explanation says that the unified score would rise."""
        points = sum(points for name, points in photo.limiting if self._cause_of(name) in causes)
        scalar = photo[UNIFIED.name].scalar
        if term.name != term.element or scalar is None:
            return points
        scale = shipped_scalar().scale
        return float(scale[scalar + points] - scale[scalar])

    def _with_one_mended(self, element: str) -> float:
        """The similarity with only this element's values made good."""
        matrix = self.matrix.copy()
        for place, term in enumerate(self.model.terms):
            if term.element == element:
                matrix[:, place] = mended_values(term, matrix[:, place])
        return self._similarity(matrix)
