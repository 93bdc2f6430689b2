"""Evidence on light and colour that does not follow skin tone."""

import math
from functools import reduce

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import UnmeasurableError
from qualitylib.elements.registry import HIGHER, LOWER, Family, between, halved_at, rising
from qualitylib.face.aligned import bounds, filled, histogram
from qualitylib.face.analysis import Face
from qualitylib.images.colour import LINEAR_LEVELS, cielab

family = Family("Light and colour, for any skin tone")

_GLARE_LEVEL, _GLARE_LIFT = 225, 30
_HIGHLIGHT_SIDE = 128
_WHITE_OVER_EYE = 1.2
_GREY_CHROMA = 1.0


def percentile(shares: Array, share: float) -> int:
    """Of a histogram of 256 levels."""
    return int(shares.cumsum().searchsorted(share))


@family.element("EyeWhiteLevel", "levels", 180, between(80, 240, 8))
def eye_whites(face: Face) -> float:
    """Level of the whites of the eyes, in their brightest channel and the darker eye."""
    face.require_visible("EyesVisible", "eyes")
    levels = []
    for outline in face.aligned.landmarks.lids:
        window = bounds(outline)
        grey = reduce(cv2.max, cv2.split(face.aligned.pixels(window)))
        inside = filled(outline - [window[1].start, window[0].start], grey.shape[1::-1])
        levels.append(percentile(histogram(grey, inside), 0.95))
    return min(levels)


@family.element("ExposureLevel", "levels", HIGHER, rising(140, 12))
def exposure_level(face: Face) -> float:
    """The brighter of the picture's highlights and the eye whites, scaled up to white."""
    image = face.pyramid
    depth = max(min(image.width, image.height) // _HIGHLIGHT_SIDE, 1).bit_length() - 1
    highlights = percentile(histogram(cv2.cvtColor(image.level(depth), cv2.COLOR_RGB2GRAY)), 0.995)
    try:
        return min(max(highlights, _WHITE_OVER_EYE * eye_whites(face)), 255)
    except UnmeasurableError:
        return highlights


@family.element("SideLight", "stops", LOWER, halved_at(1))
def side_light(face: Face) -> float:
    """How much more light one cheek gets than the other."""
    left, right = (sum(cv2.mean(cv2.LUT(cheek, LINEAR_LEVELS))) for cheek in face.aligned.cheeks)
    return abs(math.log2((left + 1e-3) / (right + 1e-3)))


@family.element("HotSpots", "share", LOWER, halved_at(0.025))
def hot_spots(face: Face) -> float:
    """Share of the visible face, less eyes and teeth, that glare turns almost white."""
    aligned = face.aligned
    skin, corner = face.visible_region.copy(), [part.start for part in aligned.window[::-1]]
    for outline in (*aligned.landmarks.lids, aligned.landmarks.outer_lips):
        cv2.fillPoly(skin, [np.rint(outline - corner).astype(np.int32)], 0)
    shares = histogram(reduce(cv2.min, cv2.split(aligned.window_rgb)), skin)
    # Glare has the light's colour, so it lifts even the weakest channel far above the skin's.
    median = percentile(shares, 0.5)
    return float(shares[max(_GLARE_LEVEL, median + _GLARE_LIFT) :].sum())


def _skin_colour(face: Face) -> Array:
    """a* and b* of the visible face, brought to one brightness so that its tone cancels."""
    if not face.visible_region.any():
        raise UnmeasurableError("no part of the face is visible")
    rgb = np.array(cv2.mean(face.aligned.window_rgb, face.visible_region)[:3]) + 1e-3
    return cielab(0.75 * rgb / rgb.max())[1:]


@family.element("Colourfulness", "CIELAB units", None, rising(4, 1))
def colourfulness(face: Face) -> float:
    """Chroma of the skin at a fixed brightness; 0 for a grey picture."""
    return math.hypot(*_skin_colour(face))


@family.element("SkinHue", "degrees", 50, between(0, 95, 5))
def skin_hue(face: Face) -> float:
    """CIELAB hue of the skin, which under white light lies near 50° for every tone."""
    red, yellow = _skin_colour(face)
    if math.hypot(red, yellow) < _GREY_CHROMA:
        raise UnmeasurableError("the face has no colour")
    return math.degrees(math.atan2(yellow, red))
