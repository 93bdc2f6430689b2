"""The one reader of tables: CSV as people save it, JSON Lines and Parquet."""

import contextlib
import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
from bs4.dammit import UnicodeDammit

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.core.locations import store_errors
from qualitylib.core.text import label
from qualitylib.io.formulas import unguard_column
from qualitylib.io.frames import columns_of
from qualitylib.io.sources import DataFrame, TableSource, path_of
from qualitylib.io.unpacking import unpack

LINE = "\0line"  # a column of our own: where in the file each row stood

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
MISSING = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-"]
_FLAGS = dict.fromkeys(["1", "1.0", "1,0", "true", "yes", "y"], 1.0)
_FLAGS |= dict.fromkeys(["0", "0.0", "0,0", "false", "no", "n"], 0.0)
_PLAIN_NUMBER = r"^(-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d+)?)?$"
_GROUPED_DIGITS = r"^[-+]?[1-9]\d{0,2},\d{3}$"


class NoHeaderError(InputError):
    """No line of a text file names one of the columns that were looked for."""


def plain_name(name: str) -> str:
    """A column's name without letter case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_\-]", "", label(name).lower())


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as they were stored, with conversions whose errors name file, line and value."""

    path: Path
    frame: pl.DataFrame
    separator: str = ""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name != LINE]

    def find(self, *names: str) -> str | None:
        """The column that goes by the first of these names."""
        own = {plain_name(column): column for column in self.columns}
        return next((own[plain_name(name)] for name in names if plain_name(name) in own), None)

    def require(self, *names: str) -> str:
        if (column := self.find(*names)) is None:
            listed = ", ".join(self.columns[:12]) + (", …" if len(self.columns) > 12 else "")
            raise InputError(f"{self.path} has no column {names[0]!r}; it has {listed}")
        return column

    def filter(self, keep: Array | pl.Series) -> "Table":
        return Table(self.path, self.frame.filter(pl.Series(keep)), self.separator)

    def subjects_only(self) -> "Table":
        """Without the rows that our own tables have for an image's other faces."""
        face = self.find("face")
        return self.filter(~(self.numbers(face) > 0)) if face and self.find("status") else self

    def refuse(self, bad: Array | pl.Series, column: str, cause: str) -> None:
        """Raise an error about the first row that is `bad`, if there is one."""
        if (rows := np.flatnonzero(pl.Series(bad).fill_null(False).to_numpy())).size:
            row = self.frame.row(int(rows[0]), named=True)
            place = "line" if self.separator else "row"
            value = "" if row[column] is None else row[column]
            raise InputError(f"{self.path}, {place} {row[LINE]}: {column} {value!r} {cause}")

    def text(self, column: str) -> pl.Series:
        """Trimmed text; empty where missing."""
        cells = self.frame[column]
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
            if ((cells % 1 == 0) & (cells.abs() < 2**53)).all():
                cells = cells.cast(pl.Int64)
        cells = cells.cast(pl.String).fill_null("").str.strip_chars()
        return unguard_column(cells)

    def labels(self, column: str) -> pl.Series:
        """`text` in one Unicode form, for names that are compared and not opened."""
        return self.text(column).str.normalize("NFC")

    def refuse_later(self, newest: int) -> None:
        """Refuse a table of ours whose `version` is from a later release."""
        if column := self.find("version"):
            digits = self.text(column).str.extract(r"^(\d+)(?:[.,]0)?(?:\+.*)?$")
            later = digits.cast(pl.Float64) > newest
            cause = "is from a later release: upgrade, or rename the column if it is your own"
            self.refuse(later, column, cause)

    def numbers(self, column: str) -> Array:
        """Floats; NaN where missing."""
        values = self.frame[column].cast(pl.Float64, strict=False)
        if values.null_count() > self.frame[column].null_count():
            cells = self.text(column).str.replace("−", "-", literal=True)
            self._refuse_unclear_commas(column, cells)
            values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            missing = cells.str.to_lowercase().is_in(MISSING)
            self.refuse(values.is_null() & ~missing, column, "is not a number")
        return values.fill_null(np.nan).to_numpy()

    def typed(self, column: str) -> pl.Series:
        """The column for writing out again: numbers where it holds them, but "007" stays text."""
        cells = self.frame[column]
        if cells.dtype != pl.String:
            return cells
        if not self.text(column).str.contains(_PLAIN_NUMBER).all():
            return self.text(column)
        if self.text(column).str.contains(r"[.,eE]").any():
            return pl.Series(column, self.numbers(column), nan_to_null=True)
        return self.text(column).cast(pl.Int64, strict=False)

    def flags(self, column: str) -> Array:
        """1.0 for true or yes, 0.0 for false or no; NaN where missing."""
        cells = self.text(column).str.to_lowercase()
        values = cells.replace_strict(_FLAGS, default=None, return_dtype=pl.Float64)
        self.refuse(values.is_null() & ~cells.is_in(MISSING), column, "is neither 1 nor 0")
        return values.fill_null(np.nan).to_numpy()

    def _refuse_unclear_commas(self, column: str, cells: pl.Series) -> None:
        commas = cells.str.contains(",", literal=True)
        grouped = cells.str.contains(_GROUPED_DIGITS)
        # Spreadsheets separate by semicolons just where the comma is the decimal mark.
        unclear = self.separator != ";" and not (commas & ~grouped).any()
        if unclear or cells.str.contains(".", literal=True).any():
            cause = "may hold a decimal comma or a thousands mark: save numbers without grouping"
            self.refuse(commas, column, cause)


def read_contents(path: Path) -> list[bytes]:
    """The file unpacked: one table, or a workbook's sheets."""
    try:
        with store_errors(path):
            raw = path.read_bytes()
    except ConnectionError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or repr(error)}") from error
    return unpack(raw, path)


def read_text(path: Path) -> str:
    """A file without a header, as text with plain newlines."""
    return _plain_newlines(_decode(read_contents(path)[0]))


def _decode(raw: bytes) -> str:
    """Text from UTF-8, UTF-16 with its mark, or Windows-1252."""
    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def _plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_table(source: TableSource, expected: Collection[str]) -> Table:
    """Read a table. In a text file, the header is the first line with an `expected` name."""
    path = path_of(source)
    if isinstance(source, DataFrame):
        columns = [column.alias(column.name.strip()) for column in columns_of(source)]
        names = [plain_name(column.name) for column in columns]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{path}: two columns are called {twice[0]!r}")
        frame = pl.DataFrame(columns)
        filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        return Table(path, frame.with_row_index(LINE, 1).filter(filled))
    tables = []
    for content in read_contents(path):
        with contextlib.suppress(NoHeaderError):  # a workbook's sheet of notes, perhaps
            tables.append(_parse(path, content, expected))
    if not tables:
        raise NoHeaderError(f"{path} has no header line with a column {next(iter(expected))!r}")
    if len(tables) > 1:
        raise InputError(f"{len(tables)} sheets of {path} hold such a table: keep one")
    return tables[0]


def _parse(path: Path, content: bytes, expected: Collection[str]) -> Table:
    try:
        if content.startswith(b"PAR1"):
            return Table(path, pl.read_parquet(content).with_row_index(LINE, 1))
        if b"<biometric-signature-set" in content[:2000]:
            return _parse_sigset(path, content)
        text = _decode(content)
        if text.startswith('{"'):
            frame = pl.read_ndjson(text.encode(), infer_schema_length=None)
            return Table(path, frame.with_row_index(LINE, 1))
        return _parse_delimited(path, text, expected)
    except (pl.exceptions.PolarsError, csv.Error, ElementTree.ParseError) as error:
        raise InputError(f"cannot read {path} as a table: {str(error).splitlines()[0]}") from error


def _parse_sigset(path: Path, content: bytes) -> Table:
    """NIST BEE's list of images: a signature for each person, a presentation for each image."""
    rows = [
        (presentation.get("file-name"), signature.get("name"))
        for signature in ElementTree.fromstring(content).iterfind(".//{*}biometric-signature")
        for presentation in signature.iterfind(".//{*}presentation")
    ]
    frame = pl.DataFrame(rows, {"path": pl.String, "subject": pl.String}, orient="row")
    return Table(path, frame.with_row_index(LINE, 1))


def _parse_delimited(path: Path, text: str, expected: Collection[str]) -> Table:
    skipped, separator, names = _find_header(text, expected)
    named = [plain_name(name) for name in names if name]
    if twice := [name for name in names if name and named.count(plain_name(name)) > 1]:
        raise InputError(f"{path}, line {skipped + 1}: two columns are called {twice[0]!r}")
    # Unnamed columns, and one past the header, catch rows that hold more than it names.
    labels = [name or f"\0{place}" for place, name in enumerate([*names, ""])]
    body = "".join(re.split(r"\r\n|\r|\n", text, maxsplit=skipped + 1)[skipped + 1 :])
    if '"' in body:
        frame = _quoted_cells(path, body, separator, labels, skipped + 2)
    else:
        frame = _plain_cells(body, separator, labels, skipped + 2)
    overflow = frame.filter(pl.col(labels[-1]).str.strip_chars() != "")[LINE]
    if len(overflow):
        raise InputError(
            f"{path}, line {overflow[0]}: more cells than the header names; "
            f"put quotes around values that hold {separator!r}"
        )
    kept = [name for name in names if name]
    filled = pl.any_horizontal(pl.nth(range(len(kept))).str.contains(r"\S"))
    return Table(
        path, frame.select(*map(frame.get_column, [*kept, LINE])).filter(filled), separator
    )


def _plain_cells(body: str, separator: str, labels: list[str], first_line: int) -> pl.DataFrame:
    header = separator.join(labels[-1:] * len(labels))
    frame = pl.read_csv(
        f"{header}\n{_plain_newlines(body)}".encode(),
        separator=separator,
        infer_schema=False,
        new_columns=labels,
        truncate_ragged_lines=True,
    )
    return frame.with_row_index(LINE, first_line)


def _quoted_cells(
    path: Path, body: str, separator: str, labels: list[str], first_line: int
) -> pl.DataFrame:
    """As a spreadsheet reads quotes. Polars would take an inch mark to open one, and join rows."""
    stream = io.StringIO(body, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    padding = [""] * len(labels)
    rows = []
    lines = [first_line]
    try:
        for row in reader:
            rows.append((row + padding)[: len(labels)])
            lines.append(first_line + reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {lines[-1]}: a cell opens with a quote and does not end with one"
        ) from error
    frame = pl.DataFrame(rows, dict.fromkeys(labels, pl.String), orient="row")
    cells = frame.select(pl.all().replace("", None))
    return cells.with_columns(pl.Series(LINE, lines[:-1], pl.UInt32))


def _find_header(text: str, expected: Collection[str]) -> tuple[int, str, list[str]]:
    """Lines above the header, its separator and its names."""
    wanted = set(map(plain_name, expected))
    for skipped, line in enumerate(
        islice(io.StringIO(text[:100_000], newline=None), _HEADER_WITHIN_LINES)
    ):
        splits = {mark: next(csv.reader([line], delimiter=mark), []) for mark in _SEPARATORS}
        separator = max(splits, key=lambda mark: len(splits[mark]))
        names = [name.strip().strip('"') for name in splits[separator]]
        if wanted & set(map(plain_name, names)):
            return skipped, separator, names
    raise NoHeaderError
