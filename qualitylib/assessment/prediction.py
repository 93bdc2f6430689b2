"""What two images would score if they showed one person."""

from collections.abc import Iterable

import numpy as np

from qualitylib.assessment.assessor import Assessor
from qualitylib.assessment.results import Assessment
from qualitylib.core.arrays import Array
from qualitylib.core.enums import Status
from qualitylib.core.errors import ImageError
from qualitylib.elements.declaration import Element
from qualitylib.images.sources import ImageSource
from qualitylib.predictor.pair import Prediction, Predictor, shipped_predictor


def predict_score(
    first: Assessment | ImageSource,
    second: Assessment | ImageSource,
    model: Predictor | None = None,
    threshold: float | None = None,
    *,
    extra_elements: Iterable[Element] = (),
) -> Prediction:
    """NIST's score predictor: what two images would score if they showed one person.

    Only their quality counts, so their order and whom they show do not matter.

    >>> photo = "fixtures/portraits/hopper.jpg"
    >>> prediction = predict_score(photo, photo)
    >>> prediction.threshold < prediction.low < prediction.predicted_score < prediction.high
    True

    Args:
        first: An image as `assess` takes it, or its assessment.
        second: The other one.
        model: From `train_predictor` or `Predictor.load`. By default ours, for MobileFaceNet.
        threshold: For the chance of a non-match. By default, the model's.
        extra_elements: Your own elements that the model reads, to measure on an image.

    Returns:
        The score with its interval, the chance of a non-match, and each element's effect.

    Raises:
        ImageError: An image cannot be read, or has no face.
        InputError: The model does not fit the vectors.
    """
    model = model or shipped_predictor()
    assessor = Assessor(extra_elements=extra_elements)
    rows = []
    for place, given in (("first", first), ("second", second)):
        result = given if isinstance(given, Assessment) else assessor.assess(given)
        if result.status is not Status.OK:
            raise ImageError(f"the {place} image cannot be assessed: {result.reason}")
        rows.append(model.matrix(_columns_of(result), result.version, assessor.extra_elements))
    return model.explain(rows[0], rows[1], threshold)


def _columns_of(result: Assessment) -> dict[str, Array]:
    """Each native value and scalar as a column of one row, with NaN for a missing one."""
    columns = {}
    for name, measurement in result.items():
        columns[name] = np.array([measurement.native], float)
        columns[f"{name}.scalar"] = np.array([measurement.scalar], float)
    return columns
