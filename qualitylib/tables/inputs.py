"""The images that a command line names: files, folders, URLs, standard input and manifests."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path

from qualitylib.errors import InputError
from qualitylib.tables.locations import is_url, location

STDIN = "-"
PATH_COLUMNS = ("path", "filename", "file", "image", "image_path", "file_path")
IMAGE_SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".webp",
    ".tif", ".tiff", ".bmp", ".heic", ".heif", ".ppm", ".pgm",
    ".an2", ".nist", ".nst", ".eft", ".dg2", ".fac",
})  # fmt: skip
MANIFEST_SUFFIXES = frozenset({".txt", ".lst", ".list", ".csv", ".tsv", ".jsonl", ".parquet"})
# In a folder, these count only if they begin as a container does.
_VAGUE_SUFFIXES = frozenset({".dat", ".bin", ".der", ".iso"})


@dataclass(frozen=True)
class Input:
    """One file: its `path` as it goes into tables, its path, URL or bytes, and whose it is."""

    path: str
    source: str | bytes
    subject: str = ""


class Inputs:
    """Files in the order given; a folder's in name order. Each pass makes them afresh."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._parts = [_expand(argument) for argument in arguments]
        self._count = sum(1 for _ in self)
        if not self._count:
            raise InputError(f"no images were found in {', '.join(arguments)}")
        self.is_one_image = self._count == 1 and [each.path for each in self] == [*arguments]

    def __iter__(self) -> Iterator[Input]:
        for part in self._parts:
            yield from part()

    def __len__(self) -> int:
        return self._count


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _expand(argument: str) -> Callable[[], Iterable[Input]]:
    if argument == STDIN:
        raw = sys.stdin.buffer.read()
        if raw and b"\0" not in raw[:4096] and not raw.startswith((b"P5", b"P6")):
            return partial(_listed, os.fsdecode(raw), "")
        return lambda: [Input(STDIN, raw)]
    if os.path.isdir(argument):
        return partial(_walk, argument, ())
    if _suffix(argument) in MANIFEST_SUFFIXES:
        return _read_manifest(argument)
    if is_url(argument) and _suffix(argument) not in IMAGE_SUFFIXES and location(argument).is_dir():
        return partial(iter, _walk_remote(argument))
    return lambda: [Input(argument, locate(argument, ""))]


def _walk(folder: str, ancestors: tuple[Path, ...], person: str = "") -> Iterator[Input]:
    """An image's subject is the folder that holds it directly under the one that was named."""
    real = Path(folder).resolve()
    if real in ancestors:  # a link that leads back up
        return
    try:
        with os.scandir(folder) as entries:
            listed = sorted((entry.name, entry.is_dir()) for entry in entries)
    except OSError:
        yield Input(folder, str(real))  # reading it gives the row its cause
        return
    for name, is_folder in listed:
        path, source = os.path.join(folder, name), os.path.join(real, name)
        if name.startswith("."):
            continue
        if is_folder:
            yield from _walk(path, (*ancestors, real), person or name)
        elif _suffix(name) in IMAGE_SUFFIXES or (
            _suffix(name) in _VAGUE_SUFFIXES and _holds_faces(source)
        ):
            yield Input(path, source, person)


def _holds_faces(path: str) -> bool:
    from qualitylib.images.containers import SIGNATURE_BYTES, is_container

    try:
        with open(path, "rb") as file:
            return is_container(file.read(SIGNATURE_BYTES))
    except OSError:
        return True  # so that it gets a row with the cause


def _walk_remote(url: str) -> list[Input]:
    import fsspec

    store, root = fsspec.url_to_fs(url)
    below = sorted(key.removeprefix(root).strip("/").split("/") for key in store.find(root))
    return [
        Input(path := "/".join([url.rstrip("/"), *parts]), path, parts[0] if len(parts) > 1 else "")
        for parts in below
        if _suffix(parts[-1]) in IMAGE_SUFFIXES and not any(part.startswith(".") for part in parts)
    ]


def _read_manifest(argument: str) -> Callable[[], Iterable[Input]]:
    """A table with a `path` column and perhaps `subject`, or a list of paths."""
    from qualitylib.tables.reading import NoHeaderError, decode, read_bytes, read_table

    manifest, folder = location(argument), os.path.dirname(argument)
    try:
        table = read_table(manifest, PATH_COLUMNS).subjects_only()
    except NoHeaderError as error:
        listed = partial(_listed, decode(read_bytes(manifest)), folder)
        images = (
            _suffix(each.path) in IMAGE_SUFFIXES or os.path.isfile(each.source) for each in listed()
        )
        if any(listed()) and not any(images):
            raise InputError(f"{error}, and is not a list of images") from error
        return listed
    column, subject = table.require(*PATH_COLUMNS), table.find("subject")
    paths, subjects = table.text(column), table.text(subject) if subject else repeat("")
    table.refuse(paths == "", column, "is empty")
    return lambda: (Input(p, locate(p, folder), s) for p, s in zip(paths, subjects, strict=False))


def locate(path: str, folder: str) -> str:
    """Where a path that is written in a file of this folder leads. It may come from Windows."""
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
