"""The images in a folder, local or remote, and what was passed over."""

import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qualitylib.core.locations import location
from qualitylib.core.text import label
from qualitylib.images.containers import SIGNATURE_BYTES, is_container
from qualitylib.io.inputs import IMAGE_SUFFIXES, Input, suffix_of

# Applicants hand in photos as these. They are not read, and deserve a row that says so.
_REFUSED_SUFFIXES = frozenset({".pdf", ".jxl"})
# These count only if they begin as a container or a common image does.
_VAGUE_SUFFIXES = frozenset({"", ".dat", ".bin", ".der", ".iso"})
_IMAGE_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"\0\0\0\x0cjP")


@dataclass(frozen=True)
class Skipped:
    """A file that is no input. `kind` is its extension, or what else it is."""

    kind: str


def walk_local(folder: str) -> Iterator[Input | Skipped]:
    """Every file below a folder, in name order.

    An image's subject is the folder that holds it directly under this one.
    """
    return _walk(folder, location(folder).resolve(), ancestors=(), subject="")


def walk_remote(url: str) -> Iterator[Input | Skipped]:
    """As `walk_local`, in an object store. A URL that is no folder gives nothing."""
    folder: Any = location(url)
    root = folder.path.rstrip("/") + "/"
    keys = (key for key in folder.fs.find(folder.path) if key.startswith(root))
    files = sorted(key.removeprefix(root).split("/") for key in keys if not key.endswith("/"))
    for parts in files:
        path = "/".join([url.rstrip("/"), *parts])
        subject = label(parts[0]) if len(parts) > 1 else ""
        if any(part.startswith(".") for part in parts):
            yield Skipped("hidden")
        else:
            yield _unless_skipped(Input(path, path, subject))


def _walk(
    folder: str, real: Path, ancestors: tuple[Path, ...], subject: str
) -> Iterator[Input | Skipped]:
    if real in ancestors:
        yield Skipped("looping link")
        return
    try:
        with os.scandir(real) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        yield Input(folder, str(real), subject, f"cannot list the folder: {error.strerror}")
        return
    for entry in entries:
        item = Input(os.path.join(folder, entry.name), entry.path, subject)
        if entry.name.startswith("."):
            yield Skipped("hidden")
        elif _is_plain_file(entry) or not os.path.exists(entry):
            yield _unless_skipped(item)  # a broken link gets a row with the cause
        elif entry.is_dir():
            inside = Path(entry.path).resolve()
            yield from _walk(item.path, inside, (*ancestors, real), subject or label(entry.name))
        elif suffix_of(entry.name) in IMAGE_SUFFIXES:
            yield replace(item, fault="it is a pipe or a device, not a file")
        else:
            yield Skipped("pipe or device")


def _is_plain_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:  # a link that leads to itself
        return False


def _unless_skipped(item: Input) -> Input | Skipped:
    suffix = suffix_of(item.path)
    if suffix in IMAGE_SUFFIXES or suffix in _REFUSED_SUFFIXES:
        return item
    if suffix in _VAGUE_SUFFIXES and _may_hold_faces(str(item.source)):
        return item
    return Skipped(suffix or "without an extension")


def _may_hold_faces(path: str) -> bool:
    try:
        with location(path).open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
    except OSError as error:
        return error.errno != errno.ELOOP  # otherwise it gets a row with the cause
    return start.startswith(_IMAGE_STARTS) or is_container(start)
