"""The images that a command line names: files, folders, URLs, standard input and manifests."""

import errno
import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from qualitylib.core.errors import InputError
from qualitylib.core.locations import is_url, location, store_errors
from qualitylib.io.columns import PATH_COLUMNS, SUBJECT_COLUMNS
from qualitylib.io.unpacking import COMPRESSED_SUFFIXES, WORKBOOK_SUFFIXES

STDIN = "-"
IMAGE_SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".gif", ".webp", ".avif",
    ".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".jpc", ".tif", ".tiff", ".bmp", ".dib",
    ".heic", ".heif", ".hif", ".ppm", ".pgm", ".pbm", ".pnm",
    ".an2", ".an2k", ".nist", ".nst", ".eft", ".efts", ".ebts", ".dg2", ".fac",
})  # fmt: skip
MANIFEST_SUFFIXES = frozenset({
    ".txt", ".lst", ".list", ".csv", ".tsv", ".jsonl", ".parquet",
    *WORKBOOK_SUFFIXES, *COMPRESSED_SUFFIXES,
})  # fmt: skip
# Applicants hand in photos as these. They are not read, and deserve a row that says so.
_REFUSED_SUFFIXES = frozenset({".pdf", ".jxl"})
# In a folder, these count only if they begin as a container or a common image does.
_VAGUE_SUFFIXES = frozenset({"", ".dat", ".bin", ".der", ".iso"})
_IMAGE_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"\0\0\0\x0cjP")


@dataclass(frozen=True)
class Input:
    """One file: its `path` as it goes into tables, its path, URL or bytes, and whose it is.

    `fault` is a reason not to open it.
    """

    path: str
    source: str | bytes
    subject: str = ""
    fault: str = ""


class Inputs:
    """Files in the order given; a folder's in name order. Each pass makes them afresh.

    `skipped` counts the files in folders that are not inputs, by their kind. With
    `folders_are_people`, each of several folders that holds only images is one person's.
    """

    def __init__(self, arguments: Sequence[str], *, folders_are_people: bool = False) -> None:
        self.skipped: Counter[str] = Counter()
        self._parts = [_expand(argument) for argument in arguments]
        self._count = 0
        people = []
        for part in self._parts:
            subjects = set()
            for entry in part.entries():
                if isinstance(entry, str):
                    self.skipped[entry] += 1
                    continue
                self._count += 1
                if part.folder:
                    subjects.add(entry.subject)
            people.append(subjects)
        if not self._count:
            message = f"no images were found in {', '.join(arguments)}"
            raise InputError(f"{message}. {self.skipped_summary}".rstrip(". "))
        folders_with = Counter(name for subjects in people for name in subjects if name)
        self._shared_names = {name for name, folders in folders_with.items() if folders > 1}
        several = sum(1 for part in self._parts if part.folder) > 1
        self._named_by_folder = [
            folders_are_people and several and subjects == {""} for subjects in people
        ]
        self.is_one_image = self._count == 1 and [each.path for each in self] == [*arguments]

    def __iter__(self) -> Iterator[Input]:
        for part, named_by_folder in zip(self._parts, self._named_by_folder, strict=True):
            for entry in part.entries():
                if isinstance(entry, str):
                    continue
                if named_by_folder:
                    yield replace(entry, subject=_person(part.folder))
                elif part.folder and entry.subject in self._shared_names:
                    # alice/s1 and bob/s1 are not one person.
                    yield replace(entry, subject=_person(f"{part.folder}/{entry.subject}"))
                else:
                    yield entry

    def __len__(self) -> int:
        return self._count

    @property
    def skipped_summary(self) -> str:
        """A sentence on the files that were skipped; empty if there were none."""
        if not self.skipped:
            return ""
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.skipped.most_common(8))
        return f"Skipped {self.skipped.total():,} files that are not images: {kinds}."


@dataclass(frozen=True)
class _Part:
    """What one argument names. `entries` yields inputs, and the kind of each skipped file."""

    entries: Callable[[], Iterable[Input | str]]
    folder: str = ""


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _person(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _expand(argument: str) -> _Part:
    if argument == STDIN:
        raw = sys.stdin.buffer.read()
        if raw and b"\0" not in raw[:4096] and not raw.startswith((b"P5", b"P6", b"%PDF")):
            return _Part(partial(_listed, os.fsdecode(raw), ""))
        return _Part(lambda: [Input(STDIN, raw)])
    place = location(argument)
    folder = argument.rstrip("/") or argument
    if not is_url(place) and argument and os.path.isdir(place):
        return _Part(partial(_walk, argument, place.resolve(), ()), folder)
    if _suffix(argument) in MANIFEST_SUFFIXES:
        return _Part(_read_manifest(argument))
    if is_url(place) and _suffix(argument) not in IMAGE_SUFFIXES:
        with store_errors(place):
            listed = list(_walk_remote(folder))
        if listed:
            return _Part(lambda: listed, folder)
    return _Part(lambda: [Input(argument, locate(argument, ""))])


def _walk(
    folder: str, real: Path, ancestors: tuple[Path, ...], person: str = ""
) -> Iterator[Input | str]:
    """An image's subject is the folder that holds it directly under the one that was named."""
    if real in ancestors:
        yield "looping link"
        return
    try:
        with os.scandir(real) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        yield Input(folder, str(real), person, f"cannot list the folder: {error.strerror}")
        return
    for entry in entries:
        item = Input(os.path.join(folder, entry.name), entry.path, person)
        try:
            is_folder = entry.is_dir()
            is_special = not is_folder and not entry.is_file() and os.path.exists(entry)
        except OSError:  # a link that leads to itself: reading it gives its row the cause
            is_folder = is_special = False
        if entry.name.startswith("."):
            yield "hidden"
        elif is_folder:
            inside = Path(entry.path).resolve()
            yield from _walk(item.path, inside, (*ancestors, real), person or _person(entry.name))
        elif is_special and _suffix(entry.name) in IMAGE_SUFFIXES:
            yield replace(item, fault="it is a pipe or a device, not a file")
        elif is_special:
            yield "pipe or device"
        else:
            yield _input_or_kind(item)


def _walk_remote(url: str) -> Iterator[Input | str]:
    folder: Any = location(url)
    root = folder.path.rstrip("/") + "/"
    keys = [key for key in folder.fs.find(folder.path) if key.startswith(root)]
    below = sorted(key.removeprefix(root).split("/") for key in keys if not key.endswith("/"))
    for parts in below:
        path = "/".join([url, *parts])
        if any(part.startswith(".") for part in parts):
            yield "hidden"
        else:
            yield _input_or_kind(Input(path, path, _person(parts[0]) if len(parts) > 1 else ""))


def _input_or_kind(item: Input) -> Input | str:
    """A folder's file as an input, or else the kind under which it is counted as skipped."""
    suffix = _suffix(item.path)
    if suffix in IMAGE_SUFFIXES or suffix in _REFUSED_SUFFIXES:
        return item
    if suffix in _VAGUE_SUFFIXES and _holds_faces(str(item.source)):
        return item
    return suffix or "without an extension"


def _holds_faces(path: str) -> bool:
    from qualitylib.images.containers import SIGNATURE_BYTES, is_container

    try:
        with location(path).open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
    except OSError as error:
        return error.errno != errno.ELOOP  # otherwise it gets a row with the cause
    return start.startswith(_IMAGE_STARTS) or is_container(start)


def _read_manifest(argument: str) -> Callable[[], Iterable[Input]]:
    """A table with a `path` column and perhaps `subject`, or a list of paths."""
    from qualitylib.elements import VERSION
    from qualitylib.io.reading import NoHeaderError, read_table, read_text

    manifest = location(argument)
    folder = os.path.dirname(argument if is_url(manifest) else manifest)
    try:
        table = read_table(manifest, PATH_COLUMNS).subjects_only()
    except NoHeaderError as error:
        listed = partial(_listed, read_text(manifest), folder)
        images = (
            _suffix(each.path) in IMAGE_SUFFIXES or os.path.isfile(each.source) for each in listed()
        )
        if any(listed()) and not any(images):
            raise InputError(f"{error}, and is not a list of images") from error
        return listed
    if table.find("status") and table.find("face"):
        table.refuse_later(int(VERSION))
    column = table.require(*PATH_COLUMNS)
    paths = table.text(column)
    table.refuse(paths == "", column, "is empty")
    subject = table.find(*SUBJECT_COLUMNS)
    subjects = table.labels(subject) if subject else [""] * len(table)
    return lambda: (
        Input(path, locate(path, folder), person)
        for path, person in zip(paths, subjects, strict=True)
    )


def locate(path: str, folder: str) -> str:
    """Where a path that is written in a file of this folder leads. It may come from Windows."""
    if path.startswith("file://"):
        return os.path.abspath(location(path))
    if is_url(path):
        return path
    if is_url(folder):
        return "/".join([folder, path.replace("\\", "/").removeprefix("./")])
    # Absolute, because a cluster's workers have working folders of their own.
    as_written = os.path.join(os.getcwd(), folder, path)
    if "\\" in path and not os.path.exists(as_written):
        return os.path.join(os.getcwd(), folder, path.replace("\\", "/"))
    return as_written


def _listed(text: str, folder: str) -> Iterator[Input]:
    for line in text.split("\n"):
        path = line.strip().removeprefix('"').removesuffix('"')
        if path and (not path.startswith("#") or os.path.isfile(locate(path, folder))):
            yield Input(path, locate(path, folder))
