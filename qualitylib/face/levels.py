"""Small readings of 8-bit levels."""

from functools import reduce

import cv2

from qualitylib.core.arrays import Array


def percentile(shares: Array, share: float) -> int:
    """The level at which a histogram of 256 levels has gathered this share."""
    return int(shares.cumsum().searchsorted(share))


def brightest_channel(rgb: Array) -> Array:
    """Each pixel's highest level, which is the first to clip."""
    return reduce(cv2.max, cv2.split(rgb))


def weakest_channel(rgb: Array) -> Array:
    """Each pixel's lowest level, which only white light lifts."""
    return reduce(cv2.min, cv2.split(rgb))
