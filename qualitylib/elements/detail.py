"""Fine detail on the face, and what spoils it."""

import cv2

from qualitylib.elements.background import gradient_magnitude
from qualitylib.elements.registry import HIGHER, Family
from qualitylib.face.analysis import Face

family = Family("Detail")

_EDGE_SLOPE = 0.03  # of the face's mean grey a pixel, so that skin tone cancels


@family.element("EdgeDensity", "share", HIGHER)
def edge_density(face: Face) -> float:
    """Share of the aligned face where grey changes by over 3% of its mean a pixel."""
    aligned = face.aligned
    grey = cv2.cvtColor(aligned.window_rgb, cv2.COLOR_RGB2GRAY)
    region = aligned.region[aligned.window]
    edges = gradient_magnitude(grey) > 32 * _EDGE_SLOPE * cv2.mean(grey, region)[0]
    return cv2.mean(edges.view("uint8"), region)[0]
