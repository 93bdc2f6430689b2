"""TIFF: which page is the photo, and the sample layouts that Pillow misreads or refuses."""

import io
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageFile
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Page
from PIL.TiffImagePlugin import TiffImageFile

from qualitylib.core.arrays import Array
from qualitylib.core.errors import ImageError
from qualitylib.images.formats import Decoded
from qualitylib.images.limits import check_dimensions, check_square_pixels
from qualitylib.images.rendering import deep_samples, eight_bit, rescaled, with_pixels
from qualitylib.images.unsupported import CAMERA_RAW

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0")

_Tag = ExifTags.Base
_WHITE_IS_ZERO = 0
_BLACK_IS_ZERO = 1
_RGB = 2
_RAW_PHOTOMETRICS = (32803, 34892)  # a colour filter array, and linear raw
_PLANAR = 2
_MAX_PAGES = 64
_MAX_THUMBNAIL_SIDE = 320
_SENSOR_WHITE_LEVELS = (1023, 4095, 16383)


def open_photo(file: IO[bytes]) -> Image.Image:
    """Open the first page that is not a thumbnail.

    Raises ImageError for a camera raw file, or a layout of samples that is not supported.
    """
    file.seek(0)
    start = file.read(16)
    header = start if start.startswith(b"II+") else start[:8]
    pages = _pages(file, header)
    if start[8:11] == b"CR\x02" or any(map(_is_camera_raw, pages.values())):
        raise ImageError(CAMERA_RAW)
    if not pages:
        raise ImageError("truncated or damaged TIFF image")
    offset = _photo_offset(pages)
    if offset != next(iter(pages)):
        file = _with_first_page(file, header, offset)
    page = pages[offset]
    check_dimensions(*_size(page))
    file.seek(0)
    try:
        return TiffImageFile(file)
    except SyntaxError:  # how Pillow refuses a layout
        return _decode_with_opencv(file, page)


def read(image: ImageFile.ImageFile, file: IO[bytes]) -> Decoded:
    """Decode an opened page. Raises ImageError if its pixels are not square."""
    assert isinstance(image, TiffImageFile)
    page = image.tag_v2
    if _needs_opencv(image):
        upright = np.asarray(_decode_with_opencv(file, page))
        image.load()  # drops the orientation tag, which OpenCV has applied
        return Decoded(with_pixels(image, upright))
    if page.get(_Tag.PlanarConfiguration) == _PLANAR:
        _correct_planes(image)
    return from_pillow(image)


def from_pillow(image: Image.Image) -> Decoded:
    """Scale and invert deep grey samples, which Pillow leaves as they are stored.

    Raises ImageError if the pixels are not square.
    """
    assert isinstance(image, TiffImageFile)
    page = image.tag_v2
    _check_densities(page)
    if not image.mode.startswith(("I;16", "F")):
        return Decoded(image)
    return Decoded(with_pixels(image, _displayed(np.asarray(image), page)))


def _pages(file: IO[bytes], header: bytes) -> dict[int, Page]:
    """The pages by offset, each followed by its sub-pages."""
    pages: dict[int, Page] = {}
    file_size = file.seek(0, io.SEEK_END)
    pending = [Page(header).next]
    while pending and len(pages) < _MAX_PAGES:
        offset = pending.pop(0)
        if not isinstance(offset, int) or not 0 < offset < file_size or offset in pages:
            continue
        page = Page(header)
        file.seek(offset)
        page.load(file)
        if _Tag.ImageWidth in page and _Tag.ImageLength in page:
            pages[offset] = page
            sub_pages = np.atleast_1d(page.get(_Tag.SubIFDs, ())).tolist()
            pending = [*sub_pages, page.next, *pending]
    return pages


def _photo_offset(pages: dict[int, Page]) -> int:
    full_size = [offset for offset, page in pages.items() if not _is_marked_reduced(page)]
    if not full_size:
        largest = max(pages, key=lambda offset: _size(pages[offset]))
        if max(_size(pages[largest])) <= _MAX_THUMBNAIL_SIDE:
            raise ImageError("only this TIFF's thumbnail can be read: export the full image again")
        return largest
    first = full_size[0]
    originals = (each for each in full_size if _is_thumbnail_of(pages[first], pages[each]))
    return next(originals, first)


def _is_marked_reduced(page: Page) -> bool:
    reduced_or_mask = 0b101
    is_marked = bool(page.get(_Tag.NewSubfileType, 0) & reduced_or_mask)
    return is_marked or page.get(_Tag.SubfileType) == 2


def _is_thumbnail_of(small: Page, large: Page) -> bool:
    """Some writers leave a thumbnail unmarked: it is small, and has the other page's shape."""
    width, height = _size(small)
    full_width, full_height = _size(large)
    if max(width, height) > _MAX_THUMBNAIL_SIDE or full_width <= width:
        return False
    return abs(full_height * width / full_width - height) <= 2


def _is_camera_raw(page: Page) -> bool:
    photometric = page.get(_Tag.PhotometricInterpretation)
    return _Tag.DNGVersion in page or photometric in _RAW_PHOTOMETRICS


def _with_first_page(file: IO[bytes], header: bytes, offset: int) -> IO[bytes]:
    """A copy whose header points at another page, so that any decoder reads that one."""
    pointer_bytes = len(header) // 2
    pointer = offset.to_bytes(pointer_bytes, "little" if header.startswith(b"II") else "big")
    file.seek(len(header))
    return io.BytesIO(header[:pointer_bytes] + pointer + file.read())


def _needs_opencv(image: TiffImageFile) -> bool:
    """Pillow swaps the bytes of some floats, and keeps only the high byte of a colour sample."""
    if image.mode == "RGB":
        return _bits(image.tag_v2) == 16 and _white_level(image.tag_v2) in _SENSOR_WHITE_LEVELS
    return image.mode == "F"


def _correct_planes(image: TiffImageFile) -> None:
    """Tell Pillow how to unpack uncompressed planes: it takes them all for plain bytes."""
    for index, tile in enumerate(image.tile):
        if tile.codec_name == "raw" and isinstance(tile.args, tuple):
            band, *layout = tile.args
            raw_mode = _plane_raw_mode(image, str(band)[0])
            image.tile[index] = tile._replace(args=(raw_mode, *layout))


def _plane_raw_mode(image: TiffImageFile, band: str) -> str:
    page = image.tag_v2
    bits = _bits(page)
    is_inverted = page.get(_Tag.PhotometricInterpretation) == _WHITE_IS_ZERO
    if bits == 8 or image.mode == "1":
        return f"{band};I" if is_inverted else band
    if image.mode.startswith("I;16"):
        return "I;12" if bits == 12 else image.mode
    if bits == 16 and image.mode in ("RGB", "RGBA") and band in "RGBA":
        return f"{band};16L" if page.prefix == b"II" else f"{band};16B"
    raise _unsupported(page)


def _decode_with_opencv(file: IO[bytes], page: Page) -> Image.Image:
    """OpenCV reads 10 to 14 bits, floats and either byte order, and turns the result upright."""
    _check_densities(page)
    photometric = page.get(_Tag.PhotometricInterpretation)
    channels = page.get(_Tag.SamplesPerPixel, 1)
    is_grey = photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO) and channels == 1
    is_interleaved_rgb = photometric == _RGB and page.get(_Tag.PlanarConfiguration) != _PLANAR
    if _bits(page) <= 8 or not (is_grey or is_interleaved_rgb):
        raise _unsupported(page)
    file.seek(0)
    samples = deep_samples(file.read())
    if samples is None:
        raise ImageError(f"truncated, damaged or unsupported {_bits(page)}-bit TIFF image")
    if samples.dtype == np.uint16:
        samples >>= 16 - _bits(page)  # OpenCV shifts shallower samples to the top
    image = Image.fromarray(_displayed(samples, page))
    image.info["icc_profile"] = page.get(_Tag.InterColorProfile)
    return image


def _displayed(samples: Array, page: Page) -> Array:
    """Stored samples as bytes, with black at zero."""
    is_16_bit = samples.dtype.kind == "u" and samples.dtype.itemsize == 2
    levels = rescaled(samples, _white_level(page)) if is_16_bit else eight_bit(samples)
    if page.get(_Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
        return 255 - levels
    return levels


def _white_level(page: Page) -> int:
    """Scanners store 10 to 14 bits in 16, and say so with MaxSampleValue."""
    declared = int(np.max(page.get(_Tag.MaxSampleValue, 0)))
    if _bits(page) == 16 and declared in _SENSOR_WHITE_LEVELS:
        return declared
    return (1 << _bits(page)) - 1


def _check_densities(page: Page) -> None:
    horizontal = float(page.get(_Tag.XResolution, 0))
    vertical = float(page.get(_Tag.YResolution, 0))
    check_square_pixels(horizontal, vertical)


def _size(page: Page) -> tuple[int, int]:
    return int(page[_Tag.ImageWidth]), int(page[_Tag.ImageLength])


def _bits(page: Page) -> int:
    return int(np.max(page.get(_Tag.BitsPerSample, 1)))


def _unsupported(page: Page) -> ImageError:
    layout = "planar" if page.get(_Tag.PlanarConfiguration) == _PLANAR else "interleaved"
    return ImageError(
        f"this TIFF's layout ({page.get(_Tag.SamplesPerPixel, 1)} {layout} samples of "
        f"{_bits(page)} bits) or compression is not supported, or its header is damaged: "
        "export it as an 8-bit or 16-bit RGB image"
    )
