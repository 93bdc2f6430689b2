"""What EXIF says about the lens."""

import math
from dataclasses import dataclass

from PIL import ExifTags, Image

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_RESOLUTION_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_Tag = ExifTags.Base


@dataclass(frozen=True)
class Lens:
    """Focal length as its 35 mm equivalent, and in pixels of the image as it is now.

    `focal_pixels` is None where the image's shape shows that it was cropped after capture.
    """

    focal_35mm: float
    focal_pixels: float | None


def read_lens(image: Image.Image) -> Lens | None:
    tags = image.getexif().get_ifd(ExifTags.IFD.Exif)

    def number(tag: int) -> float:
        value = tags.get(tag)
        usable = hasattr(value, "__float__") and 0 < float(value) < math.inf  # type: ignore[arg-type]
        return float(tags[tag]) if usable else 0.0

    captured = (number(_Tag.ExifImageWidth), number(_Tag.ExifImageHeight))
    focal_35mm = number(_Tag.FocalLengthIn35mmFilm)
    unit = _MM_PER_RESOLUTION_UNIT.get(int(number(_Tag.FocalPlaneResolutionUnit)) or 2)
    if not focal_35mm and all(captured) and unit and number(_Tag.FocalPlaneXResolution):
        sensor_mm = math.hypot(*captured) * unit / number(_Tag.FocalPlaneXResolution)
        focal_35mm = number(_Tag.FocalLength) * FULL_FRAME_DIAGONAL_MM / sensor_mm
    if not focal_35mm:
        return None
    cropped = all(captured) and not math.isclose(
        max(captured) / min(captured), max(image.size) / min(image.size), rel_tol=0.01
    )
    focal_pixels = focal_35mm * math.hypot(*image.size) / FULL_FRAME_DIAGONAL_MM
    return Lens(focal_35mm, None if cropped else focal_pixels)
