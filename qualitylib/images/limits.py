"""The sizes and pixel shapes that are refused."""

import math

from qualitylib.core.errors import ImageError

MAX_PIXELS = 100_000_000
TOO_MANY_PIXELS = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"

# Converting units leaves densities such as 72 × 71 on square pixels.
_ASPECT_TOLERANCE = 0.02


def check_dimensions(width: int, height: int) -> None:
    """Raise ImageError if an image of this size is empty or has over MAX_PIXELS."""
    if width * height > MAX_PIXELS:
        raise ImageError(f"{TOO_MANY_PIXELS} ({width} × {height})")
    if width * height == 0:
        raise ImageError("the image has no pixels")


def check_square_pixels(horizontal_density: float, vertical_density: float) -> None:
    """Raise ImageError if two pixel densities, in any one unit, differ.

    Resampling would change sharpness and noise, which are then measured, so such an image is
    refused. A density that is zero or not finite declares nothing.
    """
    if not (0 < horizontal_density < math.inf and 0 < vertical_density < math.inf):
        return
    if not math.isclose(horizontal_density, vertical_density, rel_tol=_ASPECT_TOLERANCE):
        raise ImageError(
            f"the pixels are not square (densities {horizontal_density:.6g} × "
            f"{vertical_density:.6g}), which distorts the face: resample the image to square "
            "pixels, or correct its resolution tags"
        )
