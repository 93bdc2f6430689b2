"""The unified score, from the finished vector."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qualitylib.assessment.results import Limiting
from qualitylib.core.arrays import Array
from qualitylib.core.errors import UnmeasurableError
from qualitylib.elements.declaration import Measurement, rounded_scalar
from qualitylib.elements.unified import UNIFIED
from qualitylib.face.analysis import Face
from qualitylib.predictor.scalar import ScalarModel

_LEAST_POINTS = 2
_MOST_NAMED = 4


@dataclass(frozen=True)
class UnifiedScore:
    """The measurement, and the elements that hold it down."""

    measurement: Measurement
    limiting: tuple[Limiting, ...] = ()


def elements_read_by(model: ScalarModel) -> list[str]:
    """The elements that must be measured before the model can score."""
    return [term.name.removesuffix(".scalar") for term in model.terms]


def head_features(face: Face) -> Array:
    """What the shipped model reads beside the elements: the appearance network's outputs."""
    appearance = face.located.appearance
    return np.concatenate([appearance.scores, appearance.features])


def unified_score(
    model: ScalarModel, vector: Mapping[str, Measurement], face: Face
) -> UnifiedScore:
    """Score a face from its `vector`, which holds the `elements_read_by` the model."""
    try:
        values = [_value(term.name, vector) for term in model.terms]
        features = head_features(face) if len(model.head) else None
        if not face.has_mesh:
            raise UnmeasurableError("the face's landmarks cannot be found")
    except UnmeasurableError as error:
        return UnifiedScore(Measurement(UNIFIED.name, None, reason=str(error)))
    costs = model.costs(np.array([values]))[0]
    expected = round(float(model.total(costs, features)), 6)
    scalar = rounded_scalar(float(model.scalar(expected)))
    measurement = Measurement(UNIFIED.name, expected, scalar)
    return UnifiedScore(measurement, _limiting(model, costs, expected))


def _value(term: str, vector: Mapping[str, Measurement]) -> float:
    measurement = vector[term.removesuffix(".scalar")]
    # The model reads a missing value as a hidden part of the face, which a fault is not.
    if measurement.failed:
        raise UnmeasurableError(f"it needs {measurement.name}, and {measurement.reason}")
    value = measurement.native if term == measurement.name else measurement.scalar
    return math.nan if value is None else value


def _limiting(model: ScalarModel, costs: Array, expected: float) -> tuple[Limiting, ...]:
    gains = np.rint(model.scalar(expected + costs) - model.scalar(expected))
    costliest = np.argsort(-costs)[:_MOST_NAMED]
    return tuple(
        Limiting(model.terms[place].name, int(gains[place]))
        for place in costliest
        if gains[place] >= _LEAST_POINTS
    )
