"""An input as the images that it holds: one, or a container's several."""

import contextlib
import os
import re
from dataclasses import replace
from typing import Any

from qualitylib.core.errors import ImageError, NoFaceError
from qualitylib.core.locations import is_url, location
from qualitylib.images import containers
from qualitylib.io.inputs import Input


def parts(item: Input) -> list[Input]:
    """A container's second and later images are named PATH#2 and so on, and can be asked for so."""
    if item.fault:
        raise ImageError(item.fault)
    source = item.source
    numbered = re.fullmatch(r"(.+)#([1-9]\d{0,3})", source) if isinstance(source, str) else None
    if numbered and not os.path.exists(source):
        held, place = parts(replace(item, source=numbered[1])), int(numbered[2])
        if place > len(held):
            raise ImageError(f"the file holds only {len(held)} face images")
        return [replace(item, source=held[place - 1].source)]
    if isinstance(source, str):
        source = _bytes_if_needed(source)
    if isinstance(source, str) or not containers.is_container(source):
        return [replace(item, source=source)]
    if not (images := containers.face_images(source)):
        raise NoFaceError
    names = [item.path, *(f"{item.path}#{number}" for number in range(2, len(images) + 1))]
    return [Input(name, image, item.subject) for name, image in zip(names, images, strict=True)]


def stamp(item: Input) -> str:
    """Text that changes when the input's file does; empty if the file cannot be reached."""
    if isinstance(item.source, bytes):
        return "given"
    for source in dict.fromkeys([item.source, re.sub(r"#\d+$", "", item.source)]):
        with contextlib.suppress(Exception):  # each kind of store has errors of its own
            place: Any = location(source)
            if is_url(place):
                return _remote_stamp(place.fs.info(place.path))
            status = place.stat()
            return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return ""


def _remote_stamp(details: dict[str, Any]) -> str:
    """Stores differ in which of these they keep."""
    known = {key.lower(): value for key, value in details.items()}
    keys = ("size", "etag", "generation", "mtime", "created")
    return " ".join(str(known.get(key)) for key in keys)


def _bytes_if_needed(source: str) -> str | bytes:
    """A plain local image stays a path, so that a huge one is refused from its header."""
    try:
        with location(source).open("rb") as file:
            start = file.read(containers.SIGNATURE_BYTES)
            if not is_url(source) and file.seekable() and not containers.is_container(start):
                return source
            data = start + file.read(containers.MAX_BYTES)
    except FileNotFoundError as error:
        raise ImageError("No such file or directory") from error
    except Exception as error:  # each kind of store has errors of its own
        raise ImageError(getattr(error, "strerror", None) or f"cannot read it: {error}") from error
    containers.check_size(data)
    return data
