"""Array types and the few numerical helpers that every layer shares."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs erase element types, so docstrings give shape and type instead.
Array: TypeAlias = NDArray[Any]


def frozen(array: Array) -> Array:
    """Return a read-only view, so that a shared result cannot be changed by one user."""
    view = array.view()
    view.flags.writeable = False
    return view


def sigmoid(value: Any, centre: float = 0.0, width: float = 1.0) -> Any:
    """The standard's S(x; c, w) = 1 / (1 + exp((c - x) / w)), in a form that cannot overflow."""
    half = (value - centre) / (2 * width)
    return 0.5 + 0.5 * (math.tanh(half) if isinstance(half, float) else np.tanh(half))


def goodness(values: Array, best: float | Array) -> Array:
    """Values turned so that higher is better."""
    ideal = np.where(np.isinf(best), 0, best)
    return np.where(np.isinf(best), np.sign(best) * values, -abs(values - ideal))
