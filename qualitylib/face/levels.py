"""Levels of the parts of a face that are equally light for every skin tone."""

from functools import reduce

import cv2

from qualitylib.core.arrays import Array
from qualitylib.face.aligned import AlignedFace, bounds, histogram, polygon_mask


def percentile(shares: Array, share: float) -> int:
    """The level at which a histogram of 256 levels has gathered this share."""
    return int(shares.cumsum().searchsorted(share))


def eye_white_level(face: AlignedFace) -> int:
    """The 8-bit level of the whites of the eyes, in their brightest channel and the darker eye."""
    levels = []
    for outline in face.landmarks.lids:
        rows, columns = bounds(outline)
        brightest = reduce(cv2.max, cv2.split(face.pixels((rows, columns))))
        inside = polygon_mask(outline - [columns.start, rows.start], brightest.shape[1::-1])
        levels.append(percentile(histogram(brightest, inside), 0.95))
    return min(levels)
