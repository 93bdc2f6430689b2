"""Changes behind the person, whom an 8-bit mask marks. Each takes and returns 8-bit RGB."""

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.degradation.overlays import shade
from qualitylib.degradation.stencil import Numbers, paint, soften


def recolour(rgb: Array, person: Array, wall: Numbers, share: float = 1) -> Array:
    """Mix this share of a colour, or of another picture, into the background."""
    return paint(rgb, 255 - person, wall, share)


def wall_shadow(rgb: Array, person: Array, offset: Array, softness: float, stops: float) -> Array:
    """Throw the person's shadow on the wall, `offset` pixels away and so many pixels soft."""
    matrix = np.column_stack([np.eye(2), offset])
    moved = cv2.warpAffine(person, matrix, person.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return shade(rgb, cv2.subtract(soften(moved, softness), person), stops)
