"""The images that a command line names: files, folders, standard input and manifests."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from qualitylib.errors import InputError

STDIN = "-"
PATH_COLUMNS = ("path", "filename", "file", "image", "image_path", "file_path")
IMAGE_SUFFIXES = frozenset({
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".jp2", ".j2k", ".j2c", ".jpx", ".jpf", ".webp",
    ".tif", ".tiff", ".bmp", ".heic", ".heif", ".ppm", ".pgm",
})  # fmt: skip
MANIFEST_SUFFIXES = frozenset({".txt", ".lst", ".list", ".csv", ".tsv", ".jsonl", ".parquet"})


@dataclass(frozen=True)
class Input:
    """One image: its `path` as it goes into tables, where to read it, and whose it is."""

    path: str
    source: Path | bytes
    subject: str = ""


class Inputs:
    """Images in the order given; a folder's in name order. Folders are walked on each pass."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._parts = [_expand(argument) for argument in arguments]
        self._count = sum(1 for _ in self)
        if not self._count:
            raise InputError(f"no images were found in {', '.join(arguments)}")
        self.is_one_image = self._count == 1 and [each.path for each in self] == [*arguments]

    def __iter__(self) -> Iterator[Input]:
        for part in self._parts:
            yield from _walk(part, ()) if isinstance(part, str) else part

    def __len__(self) -> int:
        return self._count


def _expand(argument: str) -> str | list[Input]:
    """A folder's name, or the inputs that any other argument stands for."""
    path = Path(argument)
    if argument == STDIN:
        raw = sys.stdin.buffer.read()
        is_list = raw and b"\0" not in raw[:256] and not raw.startswith((b"P5", b"P6"))
        return _listed(os.fsdecode(raw), Path()) if is_list else [Input(STDIN, raw)]
    if os.path.isdir(argument):
        return argument
    if path.suffix.lower() in MANIFEST_SUFFIXES:
        return read_manifest(path)
    return [Input(argument, path)]


def _walk(folder: str, ancestors: tuple[Path, ...], person: str = "") -> Iterator[Input]:
    """An image's subject is the folder that holds it directly under the one that was named."""
    real = Path(folder).resolve()
    if real in ancestors:  # a link that leads back up
        return
    try:
        with os.scandir(folder) as entries:
            listed = sorted((entry.name, entry.is_dir()) for entry in entries)
    except OSError:
        yield Input(folder, Path(folder))  # reading it gives the row its cause
        return
    for name, is_folder in listed:
        path = os.path.join(folder, name)
        if name.startswith("."):
            continue
        if is_folder:
            yield from _walk(path, (*ancestors, real), person or name)
        elif os.path.splitext(name)[1].lower() in IMAGE_SUFFIXES:
            yield Input(path, Path(path), person)


def read_manifest(manifest: Path) -> list[Input]:
    """A table with a `path` column and perhaps `subject`, or a list of paths."""
    from qualitylib.tables.reading import NoHeaderError, decode, read_bytes, read_table

    try:
        table = read_table(manifest, PATH_COLUMNS)
    except NoHeaderError as error:
        listed = _listed(decode(read_bytes(manifest)), manifest.parent)
        if listed and not any(_names_an_image(each) for each in listed):
            raise InputError(f"{error}, and is not a list of images") from error
        return listed
    if (face := table.find("face")) and table.find("status"):  # our own rows, one for each face
        table = table.filter(~(table.numbers(face) > 0))
    column, subject = table.require(*PATH_COLUMNS), table.find("subject")
    paths = table.text(column)
    table.refuse(paths == "", column, "is empty")
    subjects = table.text(subject) if subject else [""] * len(table)
    return [
        Input(path, locate(path, manifest.parent), person)
        for path, person in zip(paths, subjects, strict=True)
    ]


def locate(path: str, folder: Path) -> Path:
    """Where a path that is written in a file of this folder leads. It may come from Windows."""
    as_written = folder / path
    if "\\" in path and not os.path.exists(as_written):
        return folder / path.replace("\\", "/")
    return as_written


def _listed(text: str, folder: Path) -> list[Input]:
    paths = (line.strip().removeprefix('"').removesuffix('"') for line in text.split("\n"))
    inputs = (Input(path, locate(path, folder)) for path in paths if path)
    return [each for each in inputs if not each.path.startswith("#") or os.path.isfile(each.source)]


def _names_an_image(each: Input) -> bool:
    return PurePosixPath(each.path).suffix.lower() in IMAGE_SUFFIXES or os.path.isfile(each.source)
