"""Light and colour on the face, in the aligned frame."""

import math

import cv2
import numpy as np

from qualitylib.core.arrays import Array, sigmoid
from qualitylib.core.errors import UnmeasurableError
from qualitylib.elements.registry import HIGHER, LOWER, Family, between
from qualitylib.face.aligned import histogram
from qualitylib.face.analysis import Face
from qualitylib.images.colour import cielab, luminance

family = Family("Light and colour")

_LEVELS = np.arange(256) / 255
_SKIN_LOW, _SKIN_HIGH = np.array([5, 5]), np.array([25, 35])  # a*, b*


def central_moment(shares: Array, order: int) -> float:
    """Of L / 255, from its histogram."""
    return float(shares @ (_LEVELS - shares @ _LEVELS) ** order)


def standardised_moment(shares: Array, order: int) -> float:
    if np.count_nonzero(shares) < 2:
        raise UnmeasurableError("the face has one luminance throughout")
    return float(central_moment(shares, order) / central_moment(shares, 2) ** (order / 2))


def skin_colour_distance(rgb: Array) -> float:
    """CIELAB distance of one colour (0..255) from the standard's box of skin colours."""
    chroma = cielab(rgb / 255)[1:]
    if chroma.min() < 0:
        return 100.0
    return math.dist(chroma, np.clip(chroma, _SKIN_LOW, _SKIN_HIGH))


@family.element("LuminanceMean", "0-1", 0.5, between(0.2, 0.8, 0.05), 0x44)
def luminance_mean(face: Face) -> float:
    """Mean luminance of the face. It follows skin tone, so do not reject on it."""
    return float(face.aligned.histogram @ _LEVELS)


@family.element(
    "LuminanceVariance", "0-1", 1 / 60, lambda x: 100 * math.sin(math.pi * x / (x + 1 / 60)), 0x45
)
def luminance_variance(face: Face) -> float:
    """Variance of the face's luminance."""
    return central_moment(face.aligned.histogram, 2)


@family.element("LuminanceSkewness", "number", 0)
def luminance_skewness(face: Face) -> float:
    """Lopsidedness of the face's luminance; positive is dark with a bright tail."""
    return standardised_moment(face.aligned.histogram, 3)


@family.element("LuminanceKurtosis", "number", None)
def luminance_kurtosis(face: Face) -> float:
    """Weight of the tails of the face's luminance; 3 for a normal distribution."""
    return standardised_moment(face.aligned.histogram, 4)


@family.element(
    "UnderExposurePrevention",
    "share",
    LOWER,
    lambda x: 120 * (0.832 - sigmoid(x, 0.92, 0.05)),
    0x46,
)
def dark_share(face: Face) -> float:
    """Share of the visible face with a luminance of 25 or less. It follows skin tone."""
    return float(face.visible_histogram[:26].sum())


@family.element("OverExposurePrevention", "share", LOWER, lambda x: 1 / (x + 0.01), 0x47)
def bright_share(face: Face) -> float:
    """Share of the visible face with a luminance of 247 or more."""
    return float(face.visible_histogram[247:].sum())


@family.element("DynamicRange", "bits", HIGHER, lambda x: 12.5 * x, 0x48)
def dynamic_range(face: Face) -> float:
    """Entropy of the face's luminance. It follows skin tone."""
    shares = face.aligned.histogram[face.aligned.histogram > 0]
    return float(shares @ np.log2(1 / shares))


@family.element("IlluminationUniformity", "share", HIGHER, lambda x: 100 * x**0.3, 0x43)
def illumination_uniformity(face: Face) -> float:
    """Overlap of the two cheeks' luminance histograms; 1 is evenly lit."""
    left, right = (histogram(luminance(cheek)) for cheek in face.aligned.cheeks)
    return float(np.minimum(left, right).sum())


@family.element("NaturalColour", "CIELAB units", LOWER, lambda x: 200 * sigmoid(-x, 0, 10), 0x4B)
def natural_colour(face: Face) -> float:
    """Distance of the cheeks' colour from natural skin colours; 0 for a grey image."""
    cheeks = np.vstack(face.aligned.cheeks)
    if _is_grey(cheeks) and _is_grey(face.aligned.pixels()):  # the cheap test first
        return 0.0
    return skin_colour_distance(np.array(cv2.mean(cheeks)[:3]))


def _is_grey(rgb: Array) -> bool:
    return bool((rgb[..., 1:] == rgb[..., :1]).all())
