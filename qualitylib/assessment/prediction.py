"""What two images would score if they showed one person."""

from types import MappingProxyType

import numpy as np

from qualitylib.assessment.assessor import assess
from qualitylib.assessment.results import Assessment
from qualitylib.core.enums import Status
from qualitylib.core.errors import ImageError
from qualitylib.images.sources import ImageSource
from qualitylib.predictor.pair import Prediction, Predictor, shipped_predictor


def predict_score(
    first: Assessment | ImageSource,
    second: Assessment | ImageSource,
    model: Predictor | None = None,
    threshold: float | None = None,
) -> Prediction:
    """NIST's score predictor: what two images, or their vectors, would score if of one person."""
    model, rows = model or shipped_predictor(), []
    for place, given in (("first", first), ("second", second)):
        result = given if isinstance(given, Assessment) else assess(given)
        if result.status is not Status.OK:
            raise ImageError(f"the {place} image cannot be assessed: {result.reason}")
        values = {name: np.array([each.native], float) for name, each in result.items()}
        values |= {
            f"{name}.scalar": np.array([each.scalar], float) for name, each in result.items()
        }
        rows.append(model.matrix(values, result.version))
    columns = model.predict(np.vstack(rows), np.array([0]), np.array([1]), threshold)
    score, low, high, chance = (float(column[0]) for column in columns.values())
    (effects,) = model.effects(*rows)
    named = {model.terms[t].name: model.sign * float(effects[t]) for t in effects.argsort()}
    limit, typical = (
        model.threshold if threshold is None else threshold,
        score - sum(named.values()),
    )
    return Prediction(
        score, low, high, limit, chance, typical, MappingProxyType(named), model.matcher
    )
