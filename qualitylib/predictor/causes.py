"""Causes that somebody can act on, and what a sound photo has in a defect's place."""

import json
import math
from functools import cache

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.enums import Reason
from qualitylib.elements.declaration import Element
from qualitylib.models import FOLDER
from qualitylib.predictor.features import Term

SOUND_SCALAR = 90  # an element that scores this much or more is never blamed
# Between these, the cost of a defect is a straight line in its scalar.
SCALAR_KNOTS = np.array([0, 1, 3, 10, 25, 50, 75, SOUND_SCALAR], float)
# Mending these also lets what they hid be measured, and steadies the landmarks.
HIDING = (Reason.POSE, Reason.BLUR, Reason.OCCLUSION, Reason.GLASSES)

# Narrow eyes and a smile are no defects, so these count from the standard's own midpoint.
_SOUND_BY_REASON = {Reason.EYES_CLOSED: 50, Reason.MOUTH_OPEN: 50}
# One remedy serves each of these groups of reasons.
_WIDER_CAUSES = {
    Reason.UNDER_EXPOSED: Reason.LIGHTING,
    Reason.OVER_EXPOSED: Reason.LIGHTING,
    Reason.CONTRAST: Reason.LIGHTING,
    Reason.SHADOW: Reason.LIGHTING,
    Reason.MOUTH_OPEN: Reason.EXPRESSION,
    Reason.FORMAT: Reason.FRAMING,
}


def wider_cause(reason: Reason) -> Reason:
    """The cause that a reason is counted under.

    >>> print(wider_cause(Reason.UNDER_EXPOSED), wider_cause(Reason.BLUR))
    lighting blur
    """
    return _WIDER_CAUSES.get(reason, reason)


def sound_scalar(element: Element) -> int:
    """The scalar from which an element shows no defect."""
    return _SOUND_BY_REASON.get(element.cause, SOUND_SCALAR) if element.cause else 0


@cache
def good_portrait() -> dict[str, float]:
    """Each element's median native value on studio portraits."""
    return dict(json.loads((FOLDER / "good_portrait.json").read_bytes()))


def mended_values(term: Term, values: Array) -> Array:
    """A good portrait's value in place of each that is not as good."""
    good = 100 if term.name != term.element else good_portrait().get(term.name, term.best)
    if good is None:
        return values
    if math.isinf(good):  # a user's element; the trees are flat beyond what they have seen
        good = math.copysign(1e30, good)
    is_as_good = term.goodness(values) >= term.goodness(np.array(good))
    return np.where(is_as_good & (term.best is not None), values, good)
