"""The sRGB transfer curve, the standard's luminance, and CIELAB."""

import cv2
import numpy as np

from qualitylib.core.arrays import Array

_LUMINANCE_WEIGHTS = 255 * np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_XYZ_D50 = np.array(
    [[0.43605, 0.38508, 0.14309], [0.22249, 0.71689, 0.06062], [0.01393, 0.09710, 0.71419]]
)
_WHITE_D50 = np.array([0.964221, 1, 0.825211])


def linear(encoded: Array) -> Array:
    """sRGB values in 0..1 to linear light in 0..1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


LINEAR_LEVELS = linear(np.arange(256) / 255).astype(np.float32)


def encoded_levels(light: Array) -> Array:
    """Linear light to 8-bit sRGB, clipped as a sensor clips."""
    light = np.clip(light, 0, 1)
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(255 * encoded), np.uint8)


def luminance(rgb: Array) -> Array:
    """ISO/IEC 29794-5 luminance L of an RGB array: linear light, rounded to 0..255."""
    light = cv2.LUT(rgb, LINEAR_LEVELS)
    return cv2.convertScaleAbs(cv2.transform(light, _LUMINANCE_WEIGHTS))


def cielab(encoded: Array) -> Array:
    """L*, a* and b* under D50 of one sRGB colour in 0..1."""
    relative = _XYZ_D50 @ linear(encoded) / _WHITE_D50
    x, y, z = np.where(
        relative > 216 / 24389, np.cbrt(relative), (24389 / 27 * relative + 16) / 116
    )
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])
