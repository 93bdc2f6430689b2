"""What is behind the head."""

import cv2
import numpy as np

from qualitylib.core.arrays import Array, sigmoid
from qualitylib.core.errors import UnmeasurableError
from qualitylib.elements.registry import LOWER, Family, halved_at
from qualitylib.face.analysis import Face
from qualitylib.images.colour import luminance

family = Family("Background")

_HAIR_REACH = 7
_EDGE_SLOPE = 2  # levels a pixel, at half the size of the window


def gradient_magnitude(levels: Array) -> Array:
    """With unnormalised Scharr kernels: a slope of one level a pixel gives 32."""
    across, down = cv2.Scharr(levels, cv2.CV_32F, 1, 0), cv2.Scharr(levels, cv2.CV_32F, 0, 1)
    # Not cv2.magnitude, whose last bit depends on where the arrays lie in memory.
    return np.asarray(np.sqrt(across * across + down * down))


@family.element(
    "BackgroundUniformity", "gradient", LOWER, lambda x: 190 * sigmoid(x, 10, -100), 0x42
)
def background_gradient(face: Face) -> float:
    """Mean luminance gradient of the background around the head; 0 is plain."""
    return cv2.mean(gradient_magnitude(luminance(face.aligned.background_rgb)), _mask(face))[0]


@family.element("BackgroundClutter", "share", LOWER, halved_at(0.2))
def background_clutter(face: Face) -> float:
    """Share of the background that holds edges, apart from the strip where stray hair lies."""
    small = cv2.resize(
        face.aligned.background_rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )
    mask = cv2.resize(_mask(face), small.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    clear = cv2.erode(mask, np.ones((_HAIR_REACH, _HAIR_REACH), np.uint8))
    # The median removes single hairs and keeps the edges of things.
    slope = gradient_magnitude(cv2.medianBlur(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 5))
    return cv2.mean((slope > 32 * _EDGE_SLOPE).view(np.uint8), clear if clear.any() else mask)[0]


def _mask(face: Face) -> Array:
    if not face.aligned.background.any():
        raise UnmeasurableError("no background is in view")
    return face.aligned.background
