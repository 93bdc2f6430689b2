"""Face images inside ANSI/NIST-ITL transactions, ISO face records and passport DG2 files."""

import re
import struct
from collections.abc import Iterator

from qualitylib.errors import ImageError

MAX_BYTES = 200_000_000
SIGNATURE_BYTES = 16

_TRANSACTION = re.compile(rb"1\.0*1:\d")
_ISO_19794 = b"FAC\0"
# A DG2 file (tag 75) holds a group template (7F61). A bare 39794-5 record (65) opens with [0].
_DG2 = re.compile(rb"\x75(?:\x81.|\x82..|\x83...|\x84....|[\x00-\x7f])\x7f\x61", re.DOTALL)
_ISO_39794 = re.compile(rb"\x65(?:\x81.|\x82..|\x83...|\x84....)\xa0", re.DOTALL)
# BER tags, as class and number.
_APPLICATION, _CONTEXT, _SEQUENCE = 1, 2, (0, 16)
_GROUP, _TEMPLATE, _DATA_BLOCK, _FACE_BLOCK = ((_APPLICATION, n) for n in (0x61, 0x60, 0x2E, 5))


def is_container(start: bytes) -> bool:
    return start.startswith(_ISO_19794) or any(
        p.match(start) for p in (_TRANSACTION, _DG2, _ISO_39794)
    )


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise ImageError(f"the file is over the limit of {MAX_BYTES // 10**6} MB")


def face_images(data: bytes) -> list[bytes]:
    """The encoded face images of a container, in order. Raises ImageError if it is damaged."""
    check_size(data)
    if _TRANSACTION.match(data):
        kind, read = "ANSI/NIST-ITL transaction", _type_10
    elif data.startswith(_ISO_19794):
        kind, read = "ISO/IEC 19794-5 record", _iso_19794
    else:
        kind, read = (
            ("passport DG2 file", _dg2)
            if _DG2.match(data)
            else ("ISO/IEC 39794-5 record", _iso_39794)
        )
    try:
        return list(read(data))
    except struct.error as error:
        raise ImageError(f"truncated {kind}") from error
    except Exception as error:  # the libraries report damage with many exception types
        raise ImageError(f"truncated or damaged {kind}: {error}"[:300]) from error


def _type_10(data: bytes) -> Iterator[bytes]:
    import nistitl

    _check_record_lengths(data)
    message = nistitl.Message()
    message.parse(data)
    for record in message.iter(10):
        if str(record._3).upper() == "FACE":  # scars, marks and tattoos share the record type
            yield bytes(record._999)


def _check_record_lengths(data: bytes) -> None:
    """The library would loop for ever on a record that claims no length."""
    offset = 0
    while offset < len(data):
        tagged = re.match(rb"\d+\.\d+:(\d+)", data[offset : offset + 40])
        length = int(tagged[1]) if tagged else int.from_bytes(data[offset : offset + 4])
        _check_length(length, 5, len(data) - offset)
        offset += length


def _check_length(length: int, least: int, room: int) -> None:
    if not least <= length <= room:
        raise ValueError(f"a record claims {length} bytes where {room} remain")


def _iso_19794(data: bytes) -> Iterator[bytes]:
    version, length, count = struct.unpack_from(">4sIH", data, 4)
    if version not in (b"010\0", b"020\0", b"030\0"):
        raise ValueError(f"its version {version[:3]!r} is not known")
    _check_length(length, 14, len(data))
    edition_2011 = version == b"030\0"
    offset = 17 if edition_2011 else 14
    for _ in range(count):
        (size,) = struct.unpack_from(">I", data, offset)
        _check_length(size, 32, length - offset)
        block = data[offset : offset + size]
        # The later edition puts capture details and quality blocks before the face's own header.
        start = 19 + 5 * block[18] if edition_2011 else 4
        (points,) = struct.unpack_from(">H", block, start)
        start += (17 + 11 if edition_2011 else 16 + 12) + 8 * points
        if edition_2011:
            (size_of_image,) = struct.unpack_from(">I", block, start)
            _check_length(size_of_image, 1, size - start - 4)
            yield block[start + 4 : start + 4 + size_of_image]
        else:
            _check_length(start, 0, size)
            yield block[start:]
        offset += size
    if offset != length:
        raise ValueError(f"its images take {offset} bytes, and it claims {length}")


def _elements(data: bytes) -> Iterator[tuple[tuple[int, int], bool, bytes]]:
    """The tag, whether it is constructed, and the contents of each BER element in a row."""
    from asn1crypto.parser import parse

    while data:
        kind, constructed, number, header, contents, trailer = parse(data)
        yield (kind, number), bool(constructed), contents
        data = data[len(header) + len(contents) + len(trailer) :]


def _follow(data: bytes, *tags: tuple[int, int]) -> list[bytes]:
    found = [data]
    for wanted in tags:
        found = [
            contents for each in found for tag, _, contents in _elements(each) if tag == wanted
        ]
        if not found:
            raise ValueError(f"its element [{wanted[1]}] is missing")
    return found


def _dg2(data: bytes) -> Iterator[bytes]:
    _, _, body = next(_elements(data))  # what follows it is the padding of the chip's file
    for template in _follow(body, _GROUP, _TEMPLATE):
        blocks = [
            (nested, block) for tag, nested, block in _elements(template) if tag == _DATA_BLOCK
        ]
        if not blocks:
            raise ValueError("a template has no biometric data block")
        for nested, block in blocks:
            yield from _iso_39794(_follow(block, (_CONTEXT, 1))[0]) if nested else _iso_19794(block)


def _iso_39794(data: bytes) -> Iterator[bytes]:
    # Representation blocks, each one's image representation, its base, its 2D block, its data.
    steps = [(_CONTEXT, 1), _SEQUENCE, (_CONTEXT, 1), *[(_CONTEXT, 0)] * 3]
    yield from _follow(data, _FACE_BLOCK, *steps)
