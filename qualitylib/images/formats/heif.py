"""HEIC and AVIF, which share the HEIF container (ISO/IEC 23008-12) and its colour tags."""

import io
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from PIL import Image, ImageFile

from qualitylib.core.errors import ImageError
from qualitylib.images import spaces
from qualitylib.images.formats import Decoded
from qualitylib.images.limits import check_square_pixels

_AVIF_BRANDS = {b"avif", b"avis"}
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}
_TELEVISION_PRIMARIES = (1, 2, 5, 6)
_TELEVISION_TRANSFERS = (1, 6)
_VERSION_AND_FLAGS_BYTES = 4


class _Box(NamedTuple):
    name: bytes
    contents: bytes


def is_heic(start: bytes) -> bool:
    """Whether a file that starts so is HEIF other than AVIF, which Pillow itself decodes."""
    if start[4:8] != b"ftyp" or start[8:12] not in _HEIF_BRANDS:
        return False
    end = min(int.from_bytes(start[:4]), len(start))
    brands = {start[offset : offset + 4] for offset in range(8, end, 4)}
    return not brands & _AVIF_BRANDS


def open_heic(file: IO[bytes]) -> ImageFile.ImageFile:
    """Open a HEIC file. Raises ImageError if pillow-heif is not installed."""
    try:
        # Its wheels carry GPL code: it is loaded only on need, and not registered with Pillow.
        from pillow_heif import HeifImageFile
    except ImportError as error:
        raise ImageError(
            "reading a HEIC/HEIF image needs the package pillow-heif, which is not installed: "
            "install it, or export the photo as JPEG or PNG"
        ) from error
    return HeifImageFile(file)  # type: ignore[no-untyped-call]


def read(image: ImageFile.ImageFile, file: IO[bytes]) -> Decoded:
    """Find the colour space of an opened HEIC or AVIF file.

    Raises ImageError if it is HDR, in an unknown colour space, or its pixels are not square.
    """
    decoded = from_pillow(image)
    for name, contents in _primary_properties(file):
        if name == b"pasp":
            pixel_width, pixel_height = struct.unpack_from(">II", contents)
            check_square_pixels(pixel_height, pixel_width)
        elif name == b"colr" and contents.startswith(b"nclx"):
            primaries, transfer = struct.unpack_from(">HH", contents, 4)
            decoded = _tagged(image, primaries, transfer)
    return decoded


def from_pillow(image: Image.Image) -> Decoded:
    """Interpret the colour tags that pillow-heif keeps. Raises ImageError as `read` does."""
    if nclx := image.info.get("nclx_profile"):
        return _tagged(image, nclx["color_primaries"], nclx["transfer_characteristics"])
    return Decoded(image)


def _tagged(image: Image.Image, primaries: int, transfer: int) -> Decoded:
    spaces.check_not_hdr(transfer)
    if image.info.get("icc_profile"):
        return Decoded(image)
    # Video encoders put these tags on sRGB photos by default.
    if primaries in _TELEVISION_PRIMARIES and transfer in _TELEVISION_TRANSFERS:
        return Decoded(image)
    return Decoded(image, spaces.from_code_points(primaries, transfer))


def _primary_properties(file: IO[bytes]) -> list[_Box]:
    """The properties of the main picture. Thumbnails and gain maps have others."""
    file.seek(0)
    meta = next((box.contents for box in _boxes(file) if box.name == b"meta"), b"")
    children = dict(_boxes(io.BytesIO(meta[_VERSION_AND_FLAGS_BYTES:])))
    primary_item = int.from_bytes(children.get(b"pitm", b"")[_VERSION_AND_FLAGS_BYTES:])
    properties: list[_Box] = []
    indices: list[int] = []
    for name, contents in _boxes(io.BytesIO(children.get(b"iprp", b""))):
        if name == b"ipco":
            properties = list(_boxes(io.BytesIO(contents)))
        elif name == b"ipma":
            indices += _property_indices(contents, primary_item)
    return [box for index, box in enumerate(properties, start=1) if index in indices]


def _property_indices(associations: bytes, wanted_item: int) -> list[int]:
    stream = io.BytesIO(associations)
    version, flags, item_count = struct.unpack(">B2xBI", stream.read(8))
    item_bytes = 4 if version else 2
    index_bytes = 2 if flags & 1 else 1
    index_mask = 0x7FFF if flags & 1 else 0x7F  # the top bit marks an essential property
    for _ in range(item_count):
        item = int.from_bytes(stream.read(item_bytes))
        (count,) = stream.read(1)
        indices = [int.from_bytes(stream.read(index_bytes)) & index_mask for _ in range(count)]
        if item == wanted_item:
            return indices
    return []


def _boxes(stream: IO[bytes]) -> Iterator[_Box]:
    """The boxes from here to the stream's end, less the coded pictures."""
    while len(header := stream.read(8)) == 8:
        size, name = struct.unpack(">I4s", header)
        if size == 1:  # the real size follows, in 64 bits
            size = int.from_bytes(stream.read(8)) - 8
        if size < 8:
            return
        if name == b"mdat":
            stream.seek(size - 8, io.SEEK_CUR)
        else:
            yield _Box(name, stream.read(size - 8))
