"""Text files without a header, whose fields are separated by spaces, tabs or commas."""

from pathlib import Path

import polars as pl

from qualitylib.core.errors import InputError
from qualitylib.io.reading import LINE, Table, read_text

NUMBER = r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|(?i:nan|-?inf)"


def read_lines(path: Path) -> Table:
    """The lines that hold something and are no comment, in a column `text`."""
    lines = pl.Series("text", [read_text(path)]).str.split("\n").explode()
    frame = lines.str.strip_chars().to_frame().with_row_index(LINE, 1)
    frame = frame.filter(
        pl.col("text").str.contains(r"^[^#]") & pl.col("text").str.contains(r"[^\s,;]")
    )
    if frame.is_empty():
        raise InputError(f"{path} is empty")
    return Table(path, frame, " ")


def fields(lines: Table, pattern: str, layout: str) -> Table:
    """A column for each named group of a pattern, which every line must match."""
    pattern = f"^(?:{pattern})$"
    lines.refuse(~lines.frame["text"].str.contains(pattern), "text", f"is not laid out as {layout}")
    found = lines.frame.select(pl.col("text").str.extract_groups(pattern).struct.unnest(), LINE)
    return Table(lines.path, found, " ")


def matches(lines: Table, pattern: str, place: int = 0) -> bool:
    return bool(lines.frame["text"].slice(place, 1).str.contains(f"^(?:{pattern})$").any())
