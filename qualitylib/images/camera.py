"""What EXIF says about the lens."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

from PIL import ExifTags, Image

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_INCH = 2  # the unit where EXIF names none
_SENSOR_ASPECTS = (4 / 3, 3 / 2, 16 / 9)
_Tag = ExifTags.Base


@dataclass(frozen=True)
class Lens:
    """Focal length as its 35 mm equivalent, and in pixels of the image as it is now.

    `focal_pixels` is None where the image's shape shows that it was cropped after capture.
    """

    focal_35mm: float
    focal_pixels: float | None


def read_lens(image: Image.Image) -> Lens | None:
    """The lens that took an image, or None if its EXIF gives no usable focal length."""
    tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    captured_size = (_positive(tags, _Tag.ExifImageWidth), _positive(tags, _Tag.ExifImageHeight))
    focal_35mm = _positive(tags, _Tag.FocalLengthIn35mmFilm)
    if not focal_35mm:
        focal_35mm = _equivalent_from_sensor(tags, captured_size)
    if not focal_35mm:
        return None
    if all(captured_size):
        captured_aspect = max(captured_size) / min(captured_size)
        aspect = max(image.size) / min(image.size)
        # Editors write a crop's size into these tags, and keep the focal length.
        is_whole = _is_near(aspect, captured_aspect) and _is_sensor_shape(aspect)
        if not is_whole:
            return Lens(focal_35mm, None)
    focal_pixels = focal_35mm * math.hypot(*image.size) / FULL_FRAME_DIAGONAL_MM
    return Lens(focal_35mm, focal_pixels)


def _is_near(aspect: float, other: float) -> bool:
    return math.isclose(aspect, other, rel_tol=0.01)


def _is_sensor_shape(aspect: float) -> bool:
    return any(_is_near(aspect, shape) for shape in _SENSOR_ASPECTS)


def _equivalent_from_sensor(tags: Mapping[int, object], size: tuple[float, float]) -> float:
    """The 35 mm equivalent from the true focal length and the sensor's size, or 0."""
    unit = int(_positive(tags, _Tag.FocalPlaneResolutionUnit)) or _INCH
    mm_per_unit = _MM_PER_RESOLUTION_UNIT.get(unit)
    pixels_per_unit = _positive(tags, _Tag.FocalPlaneXResolution)
    if not (all(size) and mm_per_unit and pixels_per_unit):
        return 0.0
    sensor_diagonal_mm = math.hypot(*size) * mm_per_unit / pixels_per_unit
    return _positive(tags, _Tag.FocalLength) * FULL_FRAME_DIAGONAL_MM / sensor_diagonal_mm


def _positive(tags: Mapping[int, object], tag: int) -> float:
    """A tag's value, or 0 unless it is a finite positive number."""
    value = tags.get(tag)
    if isinstance(value, Real) and 0 < float(value) < math.inf:
        return float(value)
    return 0.0
