"""Edits that make a photo unfit for a document. Each takes and returns an 8-bit RGB array."""

import math

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.degradation.pixels import grey, to_bytes
from qualitylib.degradation.stencil import paint, soften
from qualitylib.face.levels import brightest_channel
from qualitylib.images.strips import strips

_LEVELS = np.arange(256)
_SEPIA_GAMMAS = np.array([0.8, 1.0, 1.35])
_RED_PUPIL = np.array([200, 35, 35])
_PUPIL_RADIUS = 0.05  # in eye distances: a pupil that is wide open, as in a dark room
_SMOOTHED_RADIUS = 4  # pixels; a wider filter is run on a shrunk copy
_SMOOTHED_CONTRAST = 45  # levels, summed over the channels
_SMOOTHED_DETAIL = 12  # levels


def wash_out(rgb: Array, share: float) -> Array:
    """Mix in this share of light grey, as haze or stray light does."""
    return cv2.LUT(rgb, to_bytes((1 - share) * _LEVELS + share * 220))


def sepia(rgb: Array, share: float) -> Array:
    """Mix in this share of a brown-toned grey copy."""
    tones = to_bytes(255 * (_LEVELS[:, None, None] / 255) ** _SEPIA_GAMMAS)
    return cv2.addWeighted(rgb, 1 - share, cv2.LUT(grey(rgb), tones), share, 0)


def posterise(rgb: Array, step: float) -> Array:
    """Keep only levels that lie this far apart in each channel."""
    return cv2.LUT(rgb, to_bytes(np.rint(_LEVELS / step) * step))


def stretch(rgb: Array, factor: float) -> Array:
    """Widen the picture about its middle, or for a factor under 1 heighten it. Its size stays."""
    height, width = rgb.shape[:2]
    scales = np.array([max(factor, 1), max(1 / factor, 1)])
    middle = np.array([width - 1, height - 1]) / 2
    matrix = np.column_stack([np.diag(scales), middle * (1 - scales)])
    return cv2.warpAffine(rgb, matrix, (width, height), flags=cv2.INTER_CUBIC)


def redden_pupils(rgb: Array, pupils: Array, share: float) -> Array:
    """Mix this share of a flash's red into both pupils, which are given as (x, y)."""
    radius = max(_PUPIL_RADIUS * float(np.linalg.norm(pupils[0] - pupils[1])), 1)
    reddened = rgb.copy()
    for x, y in pupils:
        top, left = (max(int(place - 2 * radius), 0) for place in (y, x))
        patch = reddened[top : int(y + 2 * radius) + 1, left : int(x + 2 * radius) + 1]
        rows, columns = np.indices(patch.shape[:2])
        distance = np.hypot(columns + left - x, rows + top - y)
        opacity = share * np.clip(radius + 0.5 - distance, 0, 1)[..., None]
        patch[:] = to_bytes((1 - opacity) * patch + opacity * _RED_PUPIL)
    return reddened


def smooth_skin(rgb: Array, radius: float) -> Array:
    """Flatten what varies little within this many pixels, and keep edges, as beauty filters do."""
    if radius <= 0:
        return rgb
    height, width = rgb.shape[:2]
    scale = min(_SMOOTHED_RADIUS / radius, 1)
    size = (max(round(scale * width), 1), max(round(scale * height), 1))
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
    for _ in range(2):
        small = cv2.bilateralFilter(small, 0, _SMOOTHED_CONTRAST, radius * scale / 2)
    flat = cv2.resize(small, (width, height), interpolation=cv2.INTER_CUBIC)
    for rows in strips(height, width):
        lost = brightest_channel(cv2.absdiff(rgb[rows], flat[rows]))
        is_edge = cv2.addWeighted(lost, 255 / _SMOOTHED_DETAIL, lost, 0, -255)
        flat[rows] = paint(flat[rows], is_edge, rgb[rows])
    return flat


def cartoon(rgb: Array, line_width: float) -> Array:
    """Flat colours, with dark lines of about this many pixels along the edges."""
    if line_width <= 0:
        return rgb
    flat = smooth_skin(rgb, 3 * line_width)
    levels = soften(cv2.cvtColor(flat, cv2.COLOR_RGB2GRAY), line_width)
    window = 2 * math.ceil(2 * line_width) + 1
    lines = cv2.adaptiveThreshold(
        levels, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, window, 5
    )
    del levels
    return paint(flat, lines, (20, 20, 20))
