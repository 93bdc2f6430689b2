"""The one reader of tables: CSV, JSON Lines, Parquet, workbooks, sigsets and data frames."""

import contextlib
import csv
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
from bs4.dammit import UnicodeDammit

from qualitylib.core.errors import InputError
from qualitylib.core.locations import store_errors
from qualitylib.io.delimited import NoHeaderError, parse_delimited, plain_newlines
from qualitylib.io.frames import simplified, table_of
from qualitylib.io.sources import DataFrame, TableSource, path_of
from qualitylib.io.table import LINE, Table, plain_name
from qualitylib.io.unpacking import unpack

__all__ = ["LINE", "NoHeaderError", "Table", "plain_name", "read_table", "read_text"]


def read_table(source: TableSource, expected: Collection[str]) -> Table:
    """Read a table of any kind that `docs/formats.md` lists.

    >>> table = read_table("fixtures/groups.csv", ["path"])
    >>> table.require("RACE")
    'race'

    Args:
        source: A path, a URL or a data frame.
        expected: Column names. A text file's header is the first line with one of them.

    Raises:
        NoHeaderError: A text file has no such line.
        InputError: The file is missing or damaged, or several of its sheets hold such a table.
        ConnectionError: A remote store does not answer.
    """
    if isinstance(source, DataFrame):
        return table_of(source)
    path = path_of(source)
    tables = []
    for content in _read_contents(path):
        with contextlib.suppress(NoHeaderError):  # a workbook's sheet of notes, perhaps
            tables.append(_parse(path, content, expected))
    if not tables:
        raise NoHeaderError(f"{path} has no header line with a column {next(iter(expected))!r}")
    if len(tables) > 1:
        raise InputError(f"{len(tables)} sheets of {path} hold such a table: keep one")
    return tables[0]


def read_text(path: Path) -> str:
    """A file without a header, as text with plain newlines."""
    content = _read_contents(path)[0]
    return plain_newlines(_decode(content))


def _read_contents(path: Path) -> list[bytes]:
    """The file unpacked: one table, or a workbook's sheets."""
    try:
        with store_errors(path):
            raw = path.read_bytes()
    except ConnectionError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or repr(error)}") from error
    return unpack(raw, path)


def _decode(raw: bytes) -> str:
    """Text from UTF-8, UTF-16 with its mark, or Windows-1252."""
    if not raw:
        return ""
    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def _parse(path: Path, content: bytes, expected: Collection[str]) -> Table:
    try:
        if content.startswith(b"PAR1"):
            columns = [simplified(column) for column in pl.read_parquet(content)]
            return Table.numbered(path, pl.DataFrame(columns))
        if b"<biometric-signature-set" in content[:2000]:
            return Table.numbered(path, _parse_sigset(content))
        text = _decode(content)
        if text.startswith('{"'):
            return Table.numbered(path, pl.read_ndjson(text.encode(), infer_schema_length=None))
        return parse_delimited(path, text, expected)
    except (pl.exceptions.PolarsError, csv.Error, ElementTree.ParseError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot read {path} as a table: {cause}") from error


def _parse_sigset(content: bytes) -> pl.DataFrame:
    """NIST BEE's list of images: a signature for each person, a presentation for each image."""
    rows = [
        (presentation.get("file-name"), signature.get("name"))
        for signature in ElementTree.fromstring(content).iterfind(".//{*}biometric-signature")
        for presentation in signature.iterfind(".//{*}presentation")
    ]
    return pl.DataFrame(rows, {"path": pl.String, "subject": pl.String}, orient="row")
