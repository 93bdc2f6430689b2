"""Stream rows out as CSV, JSON Lines or Parquet."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeAlias

from qualitylib.core.errors import InputError
from qualitylib.core.files import check_target, replacing
from qualitylib.io.formulas import guard_cell, guard_column

if TYPE_CHECKING:
    import polars as pl

Cell: TypeAlias = str | int | float | None
Row: TypeAlias = dict[str, Cell]
Columns: TypeAlias = Mapping[str, type]
Writer: TypeAlias = Callable[[TextIO, Columns, Iterable[Row]], None]


class _UnixLines:
    """Ends each of the csv module's rows with a newline alone."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, row: str) -> None:
        self._stream.write(row.removesuffix("\r\n") + "\n")


def csv_writer(stream: TextIO, separator: str = ",") -> Any:
    """A writer that quotes carriage returns, which it does only if its rows end in one."""
    return csv.writer(_UnixLines(stream), delimiter=separator, lineterminator="\r\n")


def write_csv(stream: TextIO, columns: Columns, rows: Iterable[Row]) -> None:
    writer = csv_writer(stream)
    writer.writerow(guard_cell(name, "") for name in columns)
    for row in rows:
        cells = ((row.get(name), name) for name in columns)
        writer.writerow(
            guard_cell(cell, name) if isinstance(cell, str) else cell for cell, name in cells
        )


def write_json_lines(stream: TextIO, columns: Columns, rows: Iterable[Row]) -> None:
    for row in rows:
        stream.write(json.dumps({name: row.get(name) for name in columns}, ensure_ascii=False))
        stream.write("\n")


_WRITERS: dict[str, Writer | None] = {
    ".csv": write_csv,
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
    ".json": write_json_lines,
    ".parquet": None,
}


def check_table_target(target: Path, marks: Iterable[str], inputs: Iterable[str | Path]) -> None:
    """Refuse an unknown format, and a file without the columns that mark a result of this kind."""
    if target.suffix.lower() not in _WRITERS:
        raise InputError(f"cannot tell the format of {target}: end it in .csv, .jsonl or .parquet")
    check_target(target, inputs, marks)


def save_rows(
    target: Path, columns: Columns, rows: Iterable[Row], writer: Writer | None = None
) -> None:
    """Write a table in the format of its extension, or with `writer`."""
    if (writer := writer or _WRITERS[target.suffix.lower()]) is None:
        import polars as pl

        schema, remaining = pl.Schema(columns), iter(rows)
        groups = iter(lambda: list(islice(remaining, 2000)), [])
        save_frames(target, schema, (pl.DataFrame(group, schema) for group in groups))
        return
    with replacing(target) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        writer(stream, columns, rows)


@contextmanager
def _write_errors(target: Path) -> Iterator[None]:
    """Polars reports a full disk under Parquet with an error of its own."""
    import polars as pl

    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(f"cannot write {target}: {error}") from error


def save_frames(target: Path, schema: "pl.Schema", frames: Iterable["pl.DataFrame"]) -> None:
    """As `save_rows`, for millions of rows."""
    import polars as pl
    from polars.io.plugins import register_io_source

    table = register_io_source(lambda *_: iter(frames), schema=schema)
    with replacing(target) as scratch, _write_errors(target):
        if target.suffix.lower() == ".parquet":
            table.sink_parquet(scratch, row_group_size=20_000)
        elif target.suffix.lower() == ".csv":
            texts = (name for name, kind in schema.items() if kind == pl.String)
            guarded = (guard_column(pl.nth(schema.names().index(n)), n) for n in texts)
            table.with_columns(guarded).rename(lambda name: guard_cell(name, "")).sink_csv(scratch)
        else:
            table.sink_ndjson(scratch)
