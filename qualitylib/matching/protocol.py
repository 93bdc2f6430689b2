"""What a matcher is, and the checks on what one declares and returns."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, Protocol, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError, Setting
from qualitylib.face.analysis import Face

# A score is the cosine of two templates, or 1 − their Euclidean distance.
Metric: TypeAlias = Literal["cosine", "euclidean"]


@dataclass(frozen=True)
class Threshold:
    """The lowest score that is a match (`value`), and where that number is from (`source`)."""

    value: float
    source: str


class Matcher(Protocol):
    """Turns a face into a template. Any class with a `name` and a `template` method is one.

    It may also have a `metric` (`cosine`, the default, or `euclidean`) and a `threshold` (a
    number or a `Threshold`). To run on workers it must survive pickling.

    >>> from qualitylib.assessment.comparison import compare
    >>> from qualitylib.face.arcface import arcface_crop
    >>> class Thumbnail:
    ...     name = "thumbnail 1"
    ...     def template(self, face):
    ...         return arcface_crop(face)[::8, ::8].ravel() - 127.5
    >>> photo = "fixtures/portraits/hopper.jpg"
    >>> compare(photo, photo, matcher=Thumbnail()).score
    1.0
    """

    @property
    def name(self) -> str:
        """Identifies the weights and their input. Only templates of one name are compared."""

    def template(self, face: Face) -> ArrayLike:
        """A vector of finite numbers, of the same length for every face."""


def check_matcher(matcher: Matcher) -> None:
    """Raise an `InputError` if an object cannot serve as a matcher."""
    if isinstance(matcher, type):
        raise InputError(Setting("matcher"), f" is a class: give {matcher.__name__}()")
    name = getattr(matcher, "name", None)
    if not isinstance(name, str) or not name:
        raise InputError(Setting("matcher"), " needs a `name`, which is text")
    if not callable(getattr(matcher, "template", None)):
        raise InputError(f"the matcher {name!r} needs a method `template(face)`")
    metric_of(matcher)
    threshold_of(matcher)


def metric_of(matcher: Matcher) -> Metric:
    """The metric that a matcher declares, or the cosine."""
    metric: Metric = getattr(matcher, "metric", "cosine")
    if metric not in get_args(Metric):
        raise InputError(
            f"the metric of {matcher.name!r} must be 'cosine' or 'euclidean', not {metric!r}"
        )
    return metric


def threshold_of(matcher: Matcher) -> Threshold | None:
    """The threshold that a matcher declares, if any."""
    declared = getattr(matcher, "threshold", None)
    if declared is None or isinstance(declared, Threshold):
        return declared
    if not isinstance(declared, Real) or math.isnan(declared):
        raise InputError(f"the threshold of {matcher.name!r} must be a number, not {declared!r}")
    return Threshold(float(declared), "the matcher's")


def template_of(matcher: Matcher, face: Face) -> Array:
    """A face's template as a float32 vector. A network's batch of one is unwrapped.

    Raises:
        InputError: The matcher returned something that cannot be compared.
    """
    returned = matcher.template(face)
    lead = f"the matcher {matcher.name!r} returned"
    try:
        vector = np.array(returned, np.float32).squeeze()
    except (TypeError, ValueError) as error:
        raise InputError(f"{lead} a {type(returned).__name__}, not a vector of numbers") from error
    if vector.ndim != 1 or not vector.size:
        found = "None" if returned is None else f"the shape {np.shape(returned)}"
        raise InputError(f"{lead} {found}, not a vector of two or more numbers")
    if not np.isfinite(vector).all():
        raise InputError(f"{lead} NaN or infinity")
    if metric_of(matcher) == "cosine" and not vector.any():
        raise InputError(f"{lead} only zeros, which have no cosine")
    return vector
