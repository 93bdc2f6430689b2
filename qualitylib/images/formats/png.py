"""PNG and its colour chunks, in order of precedence: cICP, iCCP, sRGB, then gAMA with cHRM."""

import io
import math
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageFile

from qualitylib.core.errors import ImageError
from qualitylib.images import spaces
from qualitylib.images.formats import Decoded
from qualitylib.images.limits import check_square_pixels
from qualitylib.images.rendering import deep_samples, eight_bit, with_pixels
from qualitylib.images.spaces import SRGB, SRGB_PRIMARIES, ColourSpace, Primaries

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_BIT_DEPTH_OFFSET = 24
_CHUNK_HEADER = struct.Struct(">I4s")
_CRC_BYTES = 4


class _Chunk(NamedTuple):
    name: bytes
    start: int
    end: int


def read(image: ImageFile.ImageFile, file: IO[bytes]) -> Decoded:
    """Decode an opened file.

    Raises ImageError if it is HDR, in an unknown colour space, or its pixels are not square.
    """
    space = from_pillow(image).space
    space = _cicp_space(file) or space
    if space is None or space == SRGB:
        return Decoded(image, space)
    file.seek(_BIT_DEPTH_OFFSET)
    if file.read(1) != b"\x10":
        return Decoded(image, space)

    # Convert before dropping to 8 bits: in linear light the shadows lie in the low byte.
    image.load()  # reports damage, and reads EXIF that follows the pixels
    file.seek(0)
    samples = deep_samples(file.read())
    if samples is None:
        raise ImageError("truncated or damaged PNG image")
    if samples.ndim == 2:
        samples = np.dstack([samples] * 3)
    rgb = space.to_srgb(samples[..., :3])
    alpha = eight_bit(samples[..., 3:])
    return Decoded(with_pixels(image, np.dstack([rgb, alpha])), SRGB)


def from_pillow(image: Image.Image) -> Decoded:
    """Interpret the chunks that Pillow keeps. Raises ImageError if the pixels are not square."""
    info = image.info
    check_square_pixels(*info.get("dpi", info.get("aspect", (1, 1))))
    if info.get("icc_profile") or "srgb" in info:
        return Decoded(image)
    primaries = _primaries(info.get("chromaticity", ()))
    gamma = info.get("gamma")
    # Writers of sRGB give 1 / 2.2, which is the nearest that gAMA can say.
    if not gamma or math.isclose(gamma, 1 / 2.2, rel_tol=0.01):
        return Decoded(image, ColourSpace(primaries))
    return Decoded(image, ColourSpace(primaries, spaces.power_curve(1 / gamma)))


def without_profile(file: IO[bytes]) -> IO[bytes]:
    """The file less its iCCP chunk. Pillow refuses a broken one, where viewers skip it."""
    for chunk in _header_chunks(file):
        if chunk.name == b"iCCP":
            file.seek(0)
            data = file.read()
            return io.BytesIO(data[: chunk.start] + data[chunk.end :])
    return file


def _header_chunks(file: IO[bytes]) -> Iterator[_Chunk]:
    """The chunks before the pixels. As each is yielded, the file stands at its data."""
    start = len(SIGNATURE)
    while True:
        file.seek(start)
        header = file.read(_CHUNK_HEADER.size)
        if len(header) < _CHUNK_HEADER.size:
            return
        length, name = _CHUNK_HEADER.unpack(header)
        if name == b"IDAT" or not name.isalpha():
            return
        end = start + _CHUNK_HEADER.size + length + _CRC_BYTES
        yield _Chunk(name, start, end)
        start = end


def _cicp_space(file: IO[bytes]) -> ColourSpace | None:
    for chunk in _header_chunks(file):
        if chunk.name == b"cICP":
            primaries, transfer, _, full_range = file.read(4)
            space = spaces.from_code_points(primaries, transfer)
            return space if full_range else _narrow_range(space)
    return None


def _narrow_range(space: ColourSpace) -> ColourSpace:
    """The same space with black at level 16 and white at 235, as in video."""
    return ColourSpace(
        space.primaries, lambda samples: space.curve(np.clip((255 * samples - 16) / 219, 0, 1))
    )


def _primaries(chromaticity: tuple[float, ...]) -> Primaries:
    """The primaries of a cHRM chunk: sRGB's if it is absent, impossible, or sRGB's rounded."""
    if len(chromaticity) != 8:
        return SRGB_PRIMARIES
    points = np.reshape(chromaticity, (4, 2))
    gamut_area = abs(np.linalg.det(points[2:] - points[1])) / 2
    is_possible = gamut_area > 1e-3 and points[0].min() > 0 and points.max() <= 1
    if not is_possible or np.allclose(points, SRGB_PRIMARIES, atol=0.002):
        return SRGB_PRIMARIES
    return Primaries(*((x, y) for x, y in points.tolist()))
