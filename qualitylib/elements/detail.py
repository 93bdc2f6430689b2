"""Fine detail on the face, and what spoils it."""

import math

import cv2

from qualitylib.elements.background import gradient_magnitude
from qualitylib.elements.registry import HIGHER, LOWER, Family, halved_at, rising
from qualitylib.face.analysis import Face
from qualitylib.face.detail import PIXEL_BLUR

family = Family("Detail")

_EDGE_SLOPE = 0.03  # of the face's mean grey a pixel, so that skin tone cancels
_AMPLE_EYE_DISTANCE = 240  # ICAO's best practice; finer pixels than that need not be crisp
_ADEQUATE_EYE_DISTANCE = 90


def _crispness(face: Face) -> float:
    return PIXEL_BLUR / max(face.detail.blur, PIXEL_BLUR)


@family.element("Sharpness", "0-1", HIGHER, lambda x: 100 - halved_at(0.21)(x), 0x49)
def sharpness(face: Face) -> float:
    """Width of a perfect edge over that of the face's edges; low for blur and enlargement."""
    return min(_crispness(face) * max(face.frontal_eye_distance / _AMPLE_EYE_DISTANCE, 1), 1)


@family.element("Resolution", "0-1", HIGHER, rising(0.2, 0.07))
def resolution(face: Face) -> float:
    """Detail on the face: 1 − exp(−d / 90), where d counts crisp pixels between the eyes."""
    return -math.expm1(-face.frontal_eye_distance * _crispness(face) / _ADEQUATE_EYE_DISTANCE)


@family.element("Defocus", "pixels", LOWER, halved_at(2))
def defocus(face: Face) -> float:
    """Gaussian deviation of the blur that is equal in all directions."""
    return math.sqrt(max(face.detail.defocus**2 - PIXEL_BLUR**2, 0))


@family.element("MotionBlur", "pixels", LOWER, halved_at(7))
def motion_blur(face: Face) -> float:
    """Length of the smear from movement during the exposure."""
    return face.detail.motion


@family.element("Noise", "levels", LOWER, halved_at(8))
def noise(face: Face) -> float:
    """Standard deviation of the noise on the face, in 8-bit levels."""
    return face.detail.noise


@family.element("CompressionArtifacts", "0-1", HIGHER, rising(0.25, 0.09), 0x4A)
def compression(face: Face) -> float:
    """The JPEG quality, over 100, that would do as much harm as the pixels show; 1 is clean."""
    scale = face.detail.quantisation
    return 50 / scale if scale > 100 else 1 - scale / 200


@family.element("EdgeDensity", "share", HIGHER)
def edge_density(face: Face) -> float:
    """Share of the aligned face where grey changes by over 3% of its mean a pixel."""
    aligned = face.aligned
    grey = cv2.cvtColor(aligned.window_rgb, cv2.COLOR_RGB2GRAY)
    region = aligned.region[aligned.window]
    edges = gradient_magnitude(grey) > 32 * _EDGE_SLOPE * cv2.mean(grey, region)[0]
    return cv2.mean(edges.view("uint8"), region)[0]
