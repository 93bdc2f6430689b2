"""Lists of images: a table with a `path` column and perhaps `subject`, or a path a line."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from qualitylib.core.errors import InputError
from qualitylib.core.locations import is_url
from qualitylib.elements import VERSION
from qualitylib.io.columns import PATH_COLUMNS, SUBJECT_COLUMNS
from qualitylib.io.inputs import IMAGE_SUFFIXES, Input, locate, suffix_of
from qualitylib.io.sources import DataFrame, path_of
from qualitylib.io.unpacking import COMPRESSED_SUFFIXES, WORKBOOK_SUFFIXES

if TYPE_CHECKING:
    from qualitylib.io.reading import Table

# Makes the inputs afresh for each pass, so that a million of them need not be kept.
Listing: TypeAlias = Callable[[], Iterator[Input]]

_TEXT_SUFFIXES = (".txt", ".lst", ".list", ".csv", ".tsv", ".jsonl", ".ndjson")
MANIFEST_SUFFIXES = {*_TEXT_SUFFIXES, ".parquet", *WORKBOOK_SUFFIXES, *COMPRESSED_SUFFIXES}


def read_manifest(source: str | DataFrame) -> Listing:
    """The images that a manifest lists. Paths are relative to its folder, or a frame's to ours.

    Raises:
        InputError: It cannot be read, or lists no images.
    """
    from qualitylib.io.reading import NoHeaderError, read_table, read_text

    place = path_of(source)
    folder = os.path.dirname(str(source) if is_url(place) else place)
    try:
        return _from_table(read_table(source, PATH_COLUMNS), folder)
    except NoHeaderError as error:
        listing = partial(listed_paths, read_text(place), folder)
        if any(listing()) and not any(map(_looks_like_image, listing())):
            raise InputError(*error.args, ", and is not a list of images") from error
        return listing


def listed_paths(text: str, folder: str = "") -> Iterator[Input]:
    """An input for each line. `#` starts a comment, unless a file has that name."""
    for line in text.split("\n"):
        path = line.strip().removeprefix('"').removesuffix('"')
        if not path:
            continue
        source = locate(path, folder)
        if not path.startswith("#") or os.path.isfile(source):
            yield Input(path, source)


def _looks_like_image(item: Input) -> bool:
    return suffix_of(item.path) in IMAGE_SUFFIXES or os.path.isfile(str(item.source))


def _from_table(table: "Table", folder: str) -> Listing:
    if table.find("status") and table.find("face"):
        table.refuse_later(int(VERSION))
    table = table.subjects_only()
    path_column = table.require(*PATH_COLUMNS)
    paths = table.text(path_column)
    table.refuse(paths == "", path_column, "is empty")
    subject_column = table.find(*SUBJECT_COLUMNS)
    subjects = table.labels(subject_column) if subject_column else [""] * len(table)

    def listing() -> Iterator[Input]:
        for path, subject in zip(paths, subjects, strict=True):
            yield Input(path, locate(path, folder), subject)

    return listing
