"""Degradations that need no face. Each takes and returns an 8-bit RGB array."""

import io
import itertools
import math
from typing import Any

import cv2
import numpy as np
from PIL import Image

from qualitylib.core.arrays import Array
from qualitylib.images.colour import LINEAR_LEVELS, encoded_levels
from qualitylib.images.rendering import to_array
from qualitylib.images.strips import strips

# The JPEG 2000 encoder holds the whole image as 32-bit samples, even when it is told to tile.
_MAX_UNTILED_PIXELS = 13_000_000
_MAX_TILE_SIDE = 2048


def defocus(rgb: Array, sigma: float, *, disc: bool = False) -> Array:
    """Gaussian blur of `sigma` pixels, or a lens's disc of equal spread (radius 2 sigma)."""
    if sigma <= 0:
        return rgb
    if not disc:
        return cv2.GaussianBlur(rgb, (0, 0), sigma)
    offsets = np.arange(-math.ceil(2 * sigma), math.ceil(2 * sigma) + 1)
    kernel = np.clip(2 * sigma + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1)
    return cv2.filter2D(rgb, -1, kernel / kernel.sum())


def motion_blur(rgb: Array, length: float, angle: float) -> Array:
    """A straight smear of `length` pixels, at `angle` radians."""
    if length <= 1:
        return rgb
    radius = math.ceil(length / 2)
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    along = x * math.cos(angle) + y * math.sin(angle)
    across = y * math.cos(angle) - x * math.sin(angle)
    kernel = np.clip((length + 1) / 2 - abs(along), 0, 1) * np.clip(1 - abs(across), 0, 1)
    return cv2.filter2D(rgb, -1, kernel / kernel.sum())


def noise(
    rgb: Array, sigma: float, random: np.random.Generator, *, colourless: bool = False
) -> Array:
    """Gaussian noise of `sigma` levels, apart in each channel or the same in all."""
    height, width = rgb.shape[:2]
    channels = 1 if colourless else 3
    noisy = np.empty(rgb.shape, np.uint8)
    for rows in strips(height, width):
        draws = random.standard_normal((rows.stop - rows.start, width, channels), np.float32)
        noisy[rows] = to_bytes(rgb[rows] + np.float32(sigma) * draws)
    return noisy


def lose_resolution(rgb: Array, factor: float, enlargement: int = cv2.INTER_CUBIC) -> Array:
    """Shrink by `factor` and enlarge again."""
    size = rgb.shape[1::-1]
    small = [max(1, round(side / factor)) for side in size]
    shrunk = cv2.resize(rgb, small, interpolation=cv2.INTER_AREA)
    return cv2.resize(shrunk, size, interpolation=enlargement)


def jpeg(rgb: Array, quality: float, subsampling: str = "4:2:0") -> Array:
    """Compress at libjpeg's `quality`, from 1 to 100, and decode again."""
    return _recoded(rgb, "JPEG", quality=round(quality), subsampling=subsampling)


def jpeg2000(rgb: Array, ratio: float, *, irreversible: bool = True) -> Array:
    """Compress to one `ratio`-th of the raw size: in tiles, if over 13 megapixels."""
    options = {"quality_layers": [ratio], "irreversible": irreversible, "mct": 1}
    height, width = rgb.shape[:2]
    if height * width <= _MAX_UNTILED_PIXELS:
        return _recoded(rgb, "JPEG2000", **options)
    recoded = np.empty(rgb.shape, np.uint8)
    for rows, columns in itertools.product(_tile_spans(height), _tile_spans(width)):
        recoded[rows, columns] = _recoded(rgb[rows, columns], "JPEG2000", **options)
    return recoded


def _tile_spans(length: int) -> list[slice]:
    """Equal parts of a side: a sliver would spend all its bytes on headers."""
    count = math.ceil(length / _MAX_TILE_SIDE)
    edges = [length * index // count for index in range(count + 1)]
    return [slice(start, stop) for start, stop in itertools.pairwise(edges)]


def relight(rgb: Array, stops: float | Array) -> Array:
    """Multiply the light by 2 ** stops: one number, one a channel, or one a pixel."""
    gains = np.broadcast_to(np.exp2(stops, dtype=np.float32), rgb.shape)
    relit = np.empty(rgb.shape, np.uint8)
    for rows in strips(*rgb.shape[:2]):
        light = cv2.LUT(rgb[rows], LINEAR_LEVELS)
        relit[rows] = encoded_levels(light * gains[rows])
    return relit


def colour_cast(rgb: Array, stops: float, hue: float) -> Array:
    """Shift the white balance by `stops` toward `hue`: 0 radians is red, and 2.1 is green."""
    return relight(rgb, stops * np.cos(hue - np.arange(3) * math.tau / 3))


def grey(rgb: Array) -> Array:
    """Remove the colour, and keep three channels."""
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def side_light(rgb: Array, stops: float, left: Array, right: Array) -> Array:
    """Darken smoothly between two points, by `stops` in all from `left` to `right`."""
    height, width = rgb.shape[:2]
    span = right - left
    middle = (left + right) / 2
    shaded = np.empty(rgb.shape, np.uint8)
    for rows in strips(height, width):
        y, x = np.ogrid[rows, :width]
        position = ((x - middle[0]) * span[0] + (y - middle[1]) * span[1]) / (span @ span)
        shade = 0.5 + 0.5 * np.tanh(4 * position)
        shaded[rows] = relight(rgb[rows], -stops * shade[..., None])
    return shaded


def paste(rgb: Array, cutout: Array, matrix: Array) -> tuple[Array, Array]:
    """Lay an RGBA cut-out over the image through `matrix`. Also returns its opacity, 0..1."""
    premultiplied = cv2.cvtColor(cutout, cv2.COLOR_RGBA2mRGBA)
    layer = cv2.warpAffine(premultiplied, matrix, rgb.shape[1::-1])
    pasted = np.empty(rgb.shape, np.uint8)
    for rows in strips(*rgb.shape[:2]):
        opacity = layer[rows, :, 3:] / np.float32(255)
        pasted[rows] = to_bytes(rgb[rows] * (1 - opacity) + layer[rows, :, :3])
    alpha = layer[..., 3].copy()
    del layer  # the opacity is as large again
    return pasted, alpha / np.float32(255)


def to_bytes(levels: Array) -> Array:
    """Round and clip to 0..255."""
    return np.asarray(np.clip(np.rint(levels), 0, 255), np.uint8)


def _recoded(rgb: Array, codec: str, **options: Any) -> Array:
    buffer = io.BytesIO()
    Image.fromarray(rgb).save(buffer, codec, **options)
    with Image.open(buffer, formats=[codec]) as image:
        return to_array(image)
