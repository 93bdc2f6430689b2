"""Shapes for the function that maps an element's native value to its 0-100 scalar."""

from collections.abc import Callable
from typing import TypeAlias

from qualitylib.core.arrays import sigmoid

ScalarMapping: TypeAlias = Callable[[float], float]


def rising(centre: float, width: float) -> ScalarMapping:
    """A sigmoid that is 50 at `centre`, and 73 one `width` above it.

    >>> rising(70, 20)(70.0)
    50.0
    """
    return lambda native: 100 * sigmoid(native, centre, width)


def falling(centre: float, width: float) -> ScalarMapping:
    """A sigmoid that is 50 at `centre`, and 27 one `width` above it."""
    return rising(centre, -width)


def between(low: float, high: float, width: float) -> ScalarMapping:
    """A plateau that falls to 50 at `low` and at `high`, with sigmoids of this `width`."""
    return lambda native: 100 * sigmoid(native, low, width) * sigmoid(native, high, -width)


def complement(share: float) -> float:
    """100 for a share of 0, falling straight to 0 for a share of 1."""
    return 100 * (1 - share)


def halved_at(value: float) -> ScalarMapping:
    """100 at 0, 50 at `value`, and toward 0 beyond."""
    return lambda native: 100 / (1 + (native / value) ** 3)
