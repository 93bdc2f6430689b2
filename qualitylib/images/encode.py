"""Write a photo as an authority wants it, and a sheet of copies to print."""

import io
from typing import Literal, NamedTuple, TypeAlias

from PIL import Image, ImageDraw

from qualitylib.core.errors import InputError

Paper: TypeAlias = Literal["4x6", "a4", "letter"]

MM_AN_INCH = 25.4
_QUALITIES = range(95, 29, -3)
_FULL_COLOUR_FROM = 89  # the quality under which colour is stored at half the resolution
_GAP_MM = 2
_CUTTING_LINE = (150, 150, 150)


class _Sheet(NamedTuple):
    width_mm: float
    height_mm: float
    margin_mm: float
    suffix: str


# Photo kiosks take a JPEG and print it to the edge. Home printers keep a PDF's size.
_SHEETS = {
    "4x6": _Sheet(152.4, 101.6, margin_mm=3, suffix=".jpg"),
    "a4": _Sheet(210, 297, margin_mm=10, suffix=".pdf"),
    "letter": _Sheet(215.9, 279.4, margin_mm=10, suffix=".pdf"),
}


def encode_jpeg(image: Image.Image, dpi: int | None, min_bytes: float, max_bytes: float) -> bytes:
    """A fine JPEG within a range of sizes. It states its resolution, and holds no other metadata.

    Raises:
        InputError: Even a poor quality is too large.
    """
    for quality in _QUALITIES:
        content = _jpeg(image, dpi, quality)
        if len(content) < min_bytes:
            finer = (_jpeg(image, dpi, each) for each in range(quality + 1, 101))
            content = next((each for each in finer if len(each) >= min_bytes), content)
        if len(content) <= max_bytes:
            return content
    width, height = image.size
    raise InputError(f"{width} × {height} pixels do not fit in {max_bytes / 1000:g} kB")


def _jpeg(image: Image.Image, dpi: int | None, quality: int) -> bytes:
    encoded = io.BytesIO()
    subsampling = "4:4:4" if quality >= _FULL_COLOUR_FROM else "4:2:0"
    image.save(encoded, "JPEG", quality=quality, subsampling=subsampling, dpi=(dpi or 0, dpi or 0))
    return encoded.getvalue()


def sheet_suffix(paper: str) -> str:
    """The extension of a sheet's file. Raises InputError if the paper is not known."""
    if paper not in _SHEETS:
        raise InputError(f"no paper is called {paper!r}; there are {', '.join(_SHEETS)}")
    return _SHEETS[paper].suffix


def print_sheet(photo: Image.Image, dpi: int, paper: Paper) -> bytes:
    """As many copies as fit on a paper, at true size, each within a line to cut along.

    Raises:
        InputError: The paper is not known, or is too small for one copy.
    """
    is_pdf = sheet_suffix(paper) == ".pdf"
    sheet = _SHEETS[paper]
    lengths = (sheet.width_mm, sheet.height_mm, sheet.margin_mm, _GAP_MM)
    width, height, margin, gap = (round(length * dpi / MM_AN_INCH) for length in lengths)
    lefts = _starts(width, photo.width, margin, gap)
    tops = _starts(height, photo.height, margin, gap)
    if not (lefts and tops):
        raise InputError(f"the photo does not fit on {paper} paper")
    page = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(page)
    for top in tops:
        for left in lefts:
            around = (left - 2, top - 2, left + photo.width + 1, top + photo.height + 1)
            pen.rectangle(around, outline=_CUTTING_LINE, width=2)
            page.paste(photo, (left, top))
    encoded = io.BytesIO()
    if is_pdf:
        page.save(encoded, "PDF", resolution=dpi, quality=95, creationDate=None, modDate=None)
    else:
        page.save(encoded, "JPEG", dpi=(dpi, dpi), quality=95, subsampling="4:4:4")
    return encoded.getvalue()


def _starts(length: int, side: int, margin: int, gap: int) -> range:
    """Where the copies begin along one side of the paper, centred on it."""
    count = (length - 2 * margin + gap) // (side + gap)
    first = (length - count * (side + gap) + gap) // 2
    return range(first, first + count * (side + gap), side + gap)
