"""PBM, PGM and PPM, with any maxval."""

from typing import IO

import numpy as np
from PIL import Image, ImageFile

from qualitylib.core.errors import ImageError
from qualitylib.images.formats import Decoded
from qualitylib.images.rendering import rescaled


def read(image: ImageFile.ImageFile, file: IO[bytes]) -> Decoded:
    """Decode an opened file. Raises ImageError if it is truncated."""
    decoder, _, offset, arguments = image.tile[0]
    if decoder != "ppm" or image.mode not in ("L", "I", "RGB") or not isinstance(arguments, tuple):
        return from_pillow(image)
    # This decoder of Pillow's rescales in a Python loop, at seconds a megapixel.
    maxval = int(arguments[-1])
    sample_type = np.dtype(">u2" if maxval > 255 else "u1")
    shape = (image.height, image.width, 3) if image.mode == "RGB" else (image.height, image.width)
    size = int(np.prod(shape)) * sample_type.itemsize
    file.seek(offset)
    raster = file.read(size)
    if len(raster) < size:
        raise ImageError("truncated Netpbm image")
    samples = np.frombuffer(raster, sample_type).reshape(shape)
    return Decoded(Image.fromarray(rescaled(samples, maxval)))


def from_pillow(image: Image.Image) -> Decoded:
    """Rescale what Pillow decodes: it holds deep grey as 32-bit integers in 0..65535."""
    if image.mode == "I":
        return Decoded(Image.fromarray(rescaled(np.asarray(image), 65535)))
    return Decoded(image)
