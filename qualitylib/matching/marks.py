"""Moles and freckles that one face has and another plainly lacks.

A mark is a small spot that is darker than the skin on every side of it, which a hair, a wrinkle
or the edge of a shadow is not. Its salience is its depth over the roughness of the skin around
it, so stubble and noise make no marks, and the skin's colour does not matter.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.matching.texture import HIDDEN, TONE_LEVELS

# Lengths are in pixels of the common layout, and depths in log intensity.
_RING_RADII = (4, 7)
_SPACING = 13  # one mark at most in a square of this side
_CLEARANCE = 10  # from anything that is not usable skin
_ROUGHNESS_WINDOW = 41
_OUTLIER_FROM = 3.0  # mean absolute deviations
_SEARCH_RADIUS = 17  # how far pose and expression can move a mark against the mesh

_MIN_DEPTH = 0.03
_MIN_SALIENCE = 4.0
_MAX_SALIENCE = 8.0  # so that one scab cannot outweigh everything else
_MIN_DETAIL_RATIO = 0.7  # smoother skin than this is blurred, washed out or made up
_ABSENT_BELOW = 0.5  # of the mark's depth
_PRESENT_FROM = 0.7
_MIN_UNMATCHED = 3  # a new blemish in each photo is not enough


@dataclass(frozen=True, eq=False)
class _Relief:
    """Maps of one face.

    Attributes:
        depth: How much darker each pixel is than the darkest of a ring around it.
        roughness: The skin's local standard deviation.
        clear: Where only usable skin is near.
        peaks: The row and column of each spot that is deep enough to be a mark.
    """

    depth: Array
    roughness: Array
    clear: Array
    peaks: Array

    def mirrored(self) -> "_Relief":
        rows, columns = self.peaks.T
        last_column = self.depth.shape[1] - 1
        return _Relief(
            depth=self.depth[:, ::-1],
            roughness=self.roughness[:, ::-1],
            clear=self.clear[:, ::-1],
            peaks=np.column_stack([rows, last_column - columns]),
        )


@dataclass(frozen=True)
class _Search:
    """One face's marks, as looked for in the other: how many were there, and which were not."""

    matched: int
    unmatched_saliences: list[float]

    @property
    def weight(self) -> float:
        capped = np.minimum(self.unmatched_saliences, _MAX_SALIENCE)
        return float(np.sum(capped - _MIN_SALIENCE))


def mark_evidence(first_tone: Array, second_tone: Array) -> float:
    """Weigh the evidence from marks that two faces have different skin.

    Each face must have a mark that the other lacks, since make-up, blur and flat light take
    marks away from one photo only. There must be three such marks in all, and more of them than
    of marks that are found again. All this must also hold with one face mirrored, as phones
    mirror their selfies.

    Args:
        first_tone: The tone plane of a texture.
        second_tone: That of the other. The order does not matter.

    Returns:
        0 for no evidence. Otherwise the geometric mean, over the two faces, of the salience that
        their unmatched marks have beyond the least that makes a mark.
    """
    first = _relief(first_tone)
    second = _relief(second_tone)
    evidence = _evidence(first, second)
    if evidence == 0:
        return 0.0
    return min(evidence, _evidence(first, second.mirrored()))


def _evidence(first: _Relief, second: _Relief) -> float:
    forward = _search(first, second)
    backward = _search(second, first)
    unmatched = len(forward.unmatched_saliences) + len(backward.unmatched_saliences)
    matched = forward.matched + backward.matched
    if unmatched < _MIN_UNMATCHED or unmatched <= matched:
        return 0.0
    return math.sqrt(forward.weight * backward.weight)


def _relief(plane: Array) -> _Relief:
    usable = plane != HIDDEN
    tone = np.where(usable, plane, 0).astype(np.float32) / TONE_LEVELS
    inner, outer = (cv2.erode(tone, _ring(radius)) for radius in _RING_RADII)
    depth = np.maximum(inner, outer) - tone
    roughness = _roughness(tone, usable)
    distance = cv2.distanceTransform(usable.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    clear = distance > _CLEARANCE
    deepest_nearby = cv2.dilate(depth, np.ones((_SPACING, _SPACING), np.uint8))
    deep_enough = depth > np.maximum(_MIN_SALIENCE * roughness, _MIN_DEPTH)
    peaks = np.argwhere((depth == deepest_nearby) & deep_enough & clear)
    return _Relief(depth, roughness, clear, _apart(peaks))


def _ring(radius: int) -> Array:
    ring = np.zeros((2 * radius + 1, 2 * radius + 1), np.uint8)
    cv2.circle(ring, (radius, radius), radius, 1)
    return ring


def _roughness(tone: Array, usable: Array) -> Array:
    """The local standard deviation, winsorised so that a mark hardly adds to it."""
    window = (_ROUGHNESS_WINDOW, _ROUGHNESS_WINDOW)
    weights = usable.astype(np.float32)
    coverage = cv2.blur(weights, window) + 1e-6
    deviation = weights * np.abs(tone - cv2.GaussianBlur(tone, (0, 0), 4))
    ceiling = _OUTLIER_FROM * cv2.blur(deviation, window) / coverage
    mean_deviation = cv2.blur(np.minimum(deviation, ceiling), window) / coverage
    return np.asarray(np.maximum(math.sqrt(math.pi / 2) * mean_deviation, 1e-6))


def _search(own: _Relief, other: _Relief) -> _Search:
    """Look for each mark where the other face is in view and shows as much detail."""
    matched = 0
    unmatched_saliences = []
    for row, column in own.peaks:
        depth = own.depth[row, column]
        own_roughness = own.roughness[row, column]
        other_roughness = other.roughness[row, column]
        # Against the rougher skin, because a mark could hide in the other's stubble or noise.
        salience = depth / max(own_roughness, other_roughness)
        detail_ratio = other_roughness / own_roughness
        comparable = other.clear[row, column] and detail_ratio > _MIN_DETAIL_RATIO
        if not comparable or salience <= _MIN_SALIENCE:
            continue
        depth_ratio = _deepest_near(other.depth, row, column) / depth
        # Where all the skin has less contrast, the mark is expected to have less too.
        expected_ratio = min(detail_ratio, 1.0)
        if depth_ratio >= _PRESENT_FROM:
            matched += 1
        elif depth_ratio < _ABSENT_BELOW * expected_ratio:
            unmatched_saliences.append(float(salience))
    return _Search(matched, unmatched_saliences)


def _apart(peaks: Array) -> Array:
    """One peak for each mark: neighbouring pixels of a quantised plane can be equally deep."""
    distances = np.abs(peaks[:, None] - peaks).max(axis=2)
    repeats_earlier = np.tril(distances <= _SPACING // 2, k=-1).any(axis=1)
    return np.asarray(peaks[~repeats_earlier])


def _deepest_near(depth: Array, row: int, column: int) -> float:
    top = max(row - _SEARCH_RADIUS, 0)
    left = max(column - _SEARCH_RADIUS, 0)
    window = depth[top : row + _SEARCH_RADIUS + 1, left : column + _SEARCH_RADIUS + 1]
    rows, columns = np.indices(window.shape)
    within_reach = np.hypot(top + rows - row, left + columns - column) <= _SEARCH_RADIUS
    return float(window[within_reach].max())
