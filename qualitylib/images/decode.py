"""Read one image, whatever it was given as."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from qualitylib.arrays import Array, frozen
from qualitylib.errors import ImageError, NoFaceError
from qualitylib.images import containers
from qualitylib.images.camera import Lens, read_lens
from qualitylib.images.colour import eight_bit, to_srgb

ImageSource: TypeAlias = str | os.PathLike[str] | bytes | Array | Image.Image

MAX_PIXELS = 100_000_000
# A closed list: Pillow would hand some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "JPEG2000", "WEBP", "TIFF", "BMP", "HEIF", "PPM")
_TOO_LARGE = f"the image is over the limit of {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener()


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright 8-bit sRGB pixels (height × width × 3, read-only) and the lens, if known."""

    rgb: Array
    lens: Lens | None = None


def load_image(source: ImageSource) -> Picture:
    """Decode a path, encoded bytes, an RGB array or a PIL image. Raises ImageError.

    A container gives its first face image.
    """
    if not isinstance(source, str | os.PathLike | bytes | np.ndarray | Image.Image):
        raise TypeError(f"expected a path, bytes, an array or a PIL image, not {type(source)}")
    try:
        if isinstance(source, np.ndarray):
            return _from_array(source)
        if isinstance(source, Image.Image):
            _check_size(*source.size)
            return _from_pil(ImageOps.exif_transpose(source))
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            return _from_file(file)
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError(
            "not a JPEG, PNG, JPEG 2000, WebP, TIFF, BMP or HEIC image, or its header is damaged"
        ) from error
    except Image.DecompressionBombError as error:
        raise ImageError(_TOO_LARGE) from error
    except Exception as error:  # decoders report damage with many exception types
        cause = getattr(error, "strerror", None) or f"truncated or damaged image: {error}"
        raise ImageError(cause.strip()) from error


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"{_TOO_LARGE} ({width} × {height})")
    if width * height == 0:
        raise ImageError("the image has no pixels")


def _from_file(file: BinaryIO) -> Picture:
    if not (start := file.read(containers.SIGNATURE_BYTES)):
        raise ImageError("the file is empty")
    if containers.is_container(start):
        if not (images := containers.face_images(start + file.read(containers.MAX_BYTES))):
            raise NoFaceError
        file = io.BytesIO(images[0])
    with Image.open(file, formats=_FORMATS) as image:
        _check_size(*image.size)
        if image.format == "JPEG2000" and image.mode in ("RGB", "RGBA"):
            file.seek(0)
            if (deep := _deep_jpeg2000(file.read())) is not None:
                return _from_array(deep)
        ImageOps.exif_transpose(image, in_place=True)
        return _from_pil(image)


def _deep_jpeg2000(data: bytes) -> Array | None:
    """Samples of over 8 bits, which Pillow rounds so that white wraps to black."""
    bits = (data[data.index(b"\xff\x4f\xff\x51") + 42] & 0x7F) + 1  # in the SIZ segment
    if bits <= 8:
        return None
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ImageError("truncated or damaged JPEG 2000 image")
    return samples[..., [2, 1, 0, 3][: samples.shape[2]]] / np.float32(2**bits - 1)


def _from_pil(upright: Image.Image) -> Picture:
    return Picture(frozen(to_srgb(upright)), read_lens(upright))


def _from_array(array: Array) -> Picture:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and array.shape[2:] not in ((3,), (4,)):
        raise ImageError(f"expected height × width × 3 RGB values, not the shape {array.shape}")
    _check_size(array.shape[1], array.shape[0])
    samples = eight_bit(array)
    # A copy: masks are computed later, and a camera loop may reuse its buffer by then.
    is_rgb = samples.shape[2:] == (3,)
    return Picture(frozen(samples.copy() if is_rgb else to_srgb(Image.fromarray(samples))))
