"""The one number that predicts false non-matches."""

import contextlib
from dataclasses import replace

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import UnmeasurableError
from qualitylib.elements.registry import HIGHER, Element, Family
from qualitylib.face.analysis import Face
from qualitylib.predictor.scalar import ScalarModel, shipped_scalar

family = Family("Overall")

_LEAST_POINTS, _MOST_NAMED = 2, 4


def _costs(face: Face, model: ScalarModel) -> Array:
    from qualitylib.elements import ELEMENTS  # which in turn holds this family

    values = np.full((1, len(model.terms)), np.nan)
    for place, term in enumerate(model.terms):
        element = ELEMENTS[term.name.removesuffix(".scalar")]
        with contextlib.suppress(UnmeasurableError):
            native = element.native(face)
            values[0, place] = native if term.name == element.name else element.scalar(native)
    return np.asarray(model.costs(values)[0])


def head_features(face: Face) -> Array:
    return np.concatenate([face.appearance.scores, face.appearance.features])


def _expected(face: Face, model: ScalarModel) -> float:
    face.costs[model] = costs = _costs(face, model)
    return float(model.total(costs, head_features(face) if len(model.head) else None))


@family.element(
    "UnifiedQualityScore", "mate score", HIGHER, lambda x: float(shipped_scalar().scalar(x)), 0x41
)
def unified(face: Face) -> float:
    """Score expected against a good photo of the same person; the scalar is its percentile."""
    return _expected(face, shipped_scalar())


def unified_from(model: ScalarModel) -> Element:
    """The element as a user's own model gives it."""
    return replace(
        family.elements[0],
        measure=lambda face: _expected(face, model),
        mapping=lambda x: float(model.scalar(x)),
    )


def limiting(face: Face, expected: float, model: ScalarModel | None) -> tuple[tuple[str, int], ...]:
    """The elements that hold the scalar down most, each with the points that mending it gains."""
    model = model or shipped_scalar()
    costs = face.costs[model]
    gains = np.rint(model.scalar(expected + costs) - model.scalar(expected))
    worst = np.argsort(-costs)[:_MOST_NAMED]
    return tuple((model.terms[t].name, int(gains[t])) for t in worst if gains[t] >= _LEAST_POINTS)
