"""What is behind the head."""

import cv2

from qualitylib.arrays import Array, sigmoid
from qualitylib.elements.registry import LOWER, Family
from qualitylib.errors import UnmeasurableError
from qualitylib.face.analysis import Face
from qualitylib.images.colour import luminance

family = Family("Background")


def gradient_magnitude(levels: Array) -> Array:
    """With unnormalised Scharr kernels: a slope of one level a pixel gives 32."""
    return cv2.magnitude(cv2.Scharr(levels, cv2.CV_32F, 1, 0), cv2.Scharr(levels, cv2.CV_32F, 0, 1))


@family.element(
    "BackgroundUniformity", "gradient", LOWER, lambda x: 190 * sigmoid(x, 10, -100), 0x42
)
def background_gradient(face: Face) -> float:
    """Mean luminance gradient of the background around the head; 0 is plain."""
    mask = face.aligned.background
    if not mask.any():
        raise UnmeasurableError("no background is in view")
    window = face.aligned.background_pixels()
    return cv2.mean(gradient_magnitude(luminance(window)), mask)[0]
