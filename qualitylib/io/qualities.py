"""Read any tool's quality values: our tables, OFIQ's CSV, or a list of `path score`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.elements import VERSION
from qualitylib.elements.registry import ELEMENTS
from qualitylib.io import plain
from qualitylib.io.columns import LATER_OFIQ_NAMES, METADATA_COLUMNS, PATH_COLUMNS, SUBJECT_COLUMNS
from qualitylib.io.joining import keys_of
from qualitylib.io.reading import LINE, NoHeaderError, Table, plain_name, read_table
from qualitylib.io.sources import TableSource, path_of

SCALAR, UNIFIED = ".scalar", "UnifiedQualityScore"
_SPELLINGS = {plain_name(name): name for name in ELEMENTS}
_SPELLINGS |= {plain_name(later): name for name, later in LATER_OFIQ_NAMES.items()}
_NOT_QUALITIES = {plain_name(name) for name in METADATA_COLUMNS}


@dataclass(frozen=True, eq=False)
class Qualities:
    """One row for each image (its subject's), with NaN for what was not measured."""

    table: Table
    paths: pl.Series
    values: Mapping[str, Array]
    headers: Mapping[str, str]  # what the file calls each
    version: str | None  # of our estimators; None for another tool's values

    def find(self, name: str) -> str | None:
        return next(
            (own for own in self.values if plain_name(own) == plain_name(_own_name(name))), None
        )

    def column(self, name: str) -> Array:
        return self.values[self.require(name)]

    def require(self, name: str) -> str:
        if (own := self.find(name)) is None:
            self.table.numbers(self.table.require(name))  # says what is wrong with it
            raise InputError(f"{self.table.path}: the column {name!r} holds no quality values")
        return own


def read_image_table(source: TableSource) -> tuple[Table, pl.Series]:
    """A table with one row for each image, and its paths. Rows of other faces are left out."""
    return _one_row_each(read_table(source, PATH_COLUMNS))


def read_qualities(source: TableSource) -> Qualities:
    path = path_of(source)
    try:
        table = read_table(source, PATH_COLUMNS)
    except NoHeaderError:
        table = _read_list(path)
    table, paths = _one_row_each(table)
    others = (column for column in table.columns if column != table.require(*PATH_COLUMNS))
    headers = {_own_name(column): column for column in others if _holds_qualities(table, column)}
    values = {name: table.numbers(column) for name, column in headers.items()}
    by_plain_name = {plain_name(name): name for name in values}
    for name in [name for name in values if name.endswith(SCALAR)]:
        failed = values[name] == -1  # OFIQ's mark of a failure; its native value means nothing
        for each in (name, by_plain_name.get(plain_name(name.removesuffix(SCALAR)), name)):
            values[each] = np.where(failed, np.nan, values[each])
    if not values:
        raise InputError(f"{path} has no column of numbers")
    return Qualities(table, paths, values, headers, _version(table))


def _own_name(column: str) -> str:
    stem, dot, kind = column.rpartition(".")
    if not dot or kind.lower() not in ("scalar", "mapped", "native"):
        stem, kind = column, "native"
    name = _SPELLINGS.get(plain_name(stem), stem)
    return name if kind.lower() == "native" else name + SCALAR


def _holds_qualities(table: Table, column: str) -> bool:
    """Whether most of a column is numbers, so that one slip in it is reported and not hidden."""
    if plain_name(column) in _NOT_QUALITIES or column == table.find(*SUBJECT_COLUMNS):
        return False
    cells = table.frame[column].head(200).cast(pl.String, strict=False).str.strip_chars()
    cells = cells.filter(~cells.str.to_lowercase().is_in(["", "na", "n/a", "#n/a", "null"]))
    return 2 * cells.str.contains(r"^(?i:[-+−]?[\d.,]+(e[-+]?\d+)?%?|nan|-?inf)$").sum() >= len(
        cells
    )


def _version(table: Table) -> str | None:
    if not (table.find("status") and table.find("face") and (column := table.find("version"))):
        return None
    versions = table.text(column)
    table.refuse(versions != versions[0], column, f"differs from the first row's {versions[0]!r}")
    return str(versions[0])


def _one_row_each(table: Table) -> tuple[Table, pl.Series]:
    if table.find("status") or table.find("face"):
        table.refuse_later(int(VERSION))
    table = table.subjects_only()
    column = table.require(*PATH_COLUMNS)
    if not len(table):
        raise InputError(f"{table.path} has no rows")
    table.refuse(table.text(column) == "", column, "is empty")
    keys = keys_of(table.text(column))
    if keys.is_duplicated().any():  # a rerun that appended the same values does no harm
        timing = table.find("assessment_time_in_ms") or LINE
        cells = table.frame.drop({LINE, timing}).with_columns(keys.alias(column))
        first = cells.select(pl.struct(pl.all()).is_first_distinct()).to_series()
        table.refuse(first & ~keys.is_first_distinct(), column, "came before, with other values")
        table = table.filter(first)
    return table, table.text(column)


def _read_list(path: Path) -> Table:
    """`path score`, or MagFace's path and embedding, whose length is the quality."""
    lines = plain.read_lines(path)
    embedding = rf"(?<path>.+?)\s+(?<vector>(?:(?:{plain.NUMBER})\s+){{15}}.*)"
    if plain.matches(lines, embedding):
        table = plain.fields(lines, embedding, "a path and an embedding")
        numbers = pl.col("vector").str.extract_all(r"\S+").cast(pl.List(pl.Float64), strict=False)
        length = numbers.list.eval(pl.element().pow(2)).list.sum().sqrt().alias(path.stem)
        return Table(path, table.frame.select("path", length, LINE), " ")
    layout = "a path and a score, and no line names a column 'path'"
    table = plain.fields(lines, rf'"?(?<path>.+?)"?[\s,;]+"?(?<score>{plain.NUMBER})"?', layout)
    return Table(path, table.frame.rename({"score": "quality"}), " ")
