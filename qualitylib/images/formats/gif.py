"""The first frame of a GIF."""

from typing import IO

from PIL import ImageFile

from qualitylib.images.formats import Decoded
from qualitylib.images.limits import check_square_pixels

_ASPECT_OFFSET = 12


def read(image: ImageFile.ImageFile, file: IO[bytes]) -> Decoded:
    """Check an opened file. Raises ImageError if its pixels are not square."""
    file.seek(_ASPECT_OFFSET)
    (aspect,) = file.read(1)
    if aspect:
        check_square_pixels(64, aspect + 15)  # a pixel is (aspect + 15) / 64 as wide as high
    return Decoded(image)
