"""Any pixel format to 8-bit sRGB, and the standard's luminance."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from qualitylib.arrays import Array
from qualitylib.errors import ImageError

_LUMINANCE_WEIGHTS = 255 * np.array([[0.2126, 0.7152, 0.0722]], np.float32)
_XYZ_D50 = np.array(
    [[0.43605, 0.38508, 0.14309], [0.22249, 0.71689, 0.06062], [0.01393, 0.09710, 0.71419]]
)
_WHITE_D50 = np.array([0.964221, 1, 0.825211])
_STRIP_PIXELS = 100_000
_PROFILE_MODES = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}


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
    return cv2.convertScaleAbs(cv2.transform(cv2.LUT(rgb, LINEAR_LEVELS), _LUMINANCE_WEIGHTS))


def cielab(encoded: Array) -> Array:
    """L*, a* and b* under D50 of one sRGB colour in 0..1."""
    relative = _XYZ_D50 @ linear(encoded) / _WHITE_D50
    x, y, z = np.where(
        relative > 216 / 24389, np.cbrt(relative), (24389 / 27 * relative + 16) / 116
    )
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def eight_bit(samples: Array) -> Array:
    """Rescale 16-bit samples, or floats in 0..1, to bytes."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind == "u" and samples.dtype.itemsize == 2:
        return np.asarray((samples.astype(np.uint32) + 128) // 257, np.uint8)
    if samples.dtype.kind == "f" and samples.min() >= 0 and samples.max() <= 1:
        return np.asarray(np.rint(samples * 255.0), np.uint8)
    raise ImageError(
        f"pixels of type {samples.dtype} from {samples.min()} to {samples.max()} have no known "
        "scale: use 8 or 16 bits unsigned, or floats from 0 to 1"
    )


def to_srgb(image: Image.Image) -> Array:
    """The image as a viewer shows it: colour profile applied, transparency over white."""
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(eight_bit(np.asarray(image)))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if profile and (transform := _profile_transform(profile, _colour_space(image.mode))):
        image = transform.apply(image.convert(_colour_space(image.mode)))
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    # In strips: Pillow's own export makes two more copies of the whole image.
    rgb, rows = np.empty((image.height, image.width, 3), np.uint8), _STRIP_PIXELS // image.width + 1
    for top in range(0, image.height, rows):
        rgb[top : top + rows] = np.asarray(
            image.crop((0, top, image.width, min(top + rows, image.height)))
        )
    return rgb


def _colour_space(mode: str) -> str:
    return {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(mode, "RGB")


@lru_cache(maxsize=16)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The transform to sRGB, or None where it would change nothing but rounding."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        # Editors leave the old profile behind when they change the mode; viewers ignore it.
        if _PROFILE_MODES.get(source.profile.xcolor_space) != mode:
            return None
        transform = ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError) as error:
        raise ImageError(f"damaged colour profile: {error}") from error
    grid = np.mgrid[0:256:17, 0:256:17, 0:256:17].reshape(3, 64, 64).transpose(1, 2, 0)
    probe = Image.fromarray(grid.astype(np.uint8)).convert(mode)
    change = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None
