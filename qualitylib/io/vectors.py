"""Quality vectors as table rows, in our layout and in OFIQ's."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TextIO

from qualitylib.assessment.results import Assessment
from qualitylib.core.text import printable
from qualitylib.elements import ELEMENTS
from qualitylib.elements.registry import Element
from qualitylib.io.columns import LATER_OFIQ_NAMES, MILLISECONDS
from qualitylib.io.formulas import guard_cell
from qualitylib.io.writing import Cell, Columns, Row, csv_writer

LEADING_COLUMNS: Columns = {"path": str, "face": int, "status": str, "reason": str, "version": str}
_OFIQ_SUFFIXES = {
    "1.0": ("", ".scalar"),
    "1.1": (".native", ".scalar"),
    "1.2": (".native", ".mapped"),
}


def vector_columns(elements: Iterable[Element]) -> Columns:
    columns = dict(LEADING_COLUMNS)
    for element in elements:
        columns[element.name] = int if element.unit == "count" else float
        if element.mapping:
            columns[f"{element.name}.scalar"] = int
    return columns | {"boxes": str, "unmeasured": str, "limiting": str, "subject": str}


def to_row(path: str, result: Assessment) -> Row:
    row: Row = {
        "path": printable(path),
        "face": result.index,
        "status": str(result.status),
        "reason": printable(result.reason),
        "version": result.version,
    }
    unmeasured = defaultdict(list)
    for each in result.measurements:
        row[each.name] = each.native
        if ELEMENTS[each.name].mapping:
            row[f"{each.name}.scalar"] = each.scalar
        if each.reason != result.reason:
            unmeasured[each.reason].append(each.name)
    unmeasured.pop("", None)
    row["limiting"] = ";".join(f"{name} {points}" for name, points in result.limiting)
    row["boxes"] = ";".join(f"{b.left} {b.top} {b.width} {b.height}" for b in result.boxes)
    row["unmeasured"] = "; ".join(f"{', '.join(names)}: {why}" for why, names in unmeasured.items())
    return row


def unmeasured_reasons(row: Row) -> dict[str, str]:
    """Element name to reason, from a row's `unmeasured` cell."""
    groups = (group.split(": ", 1) for group in str(row["unmeasured"]).split("; ") if group)
    return {name: why for names, why in groups for name in names.split(", ")}


def write_ofiq(stream: TextIO, columns: Columns, rows: Iterable[Row], release: str = "1.0") -> None:
    """OFIQ's CSV: a failure is native 0 and scalar -1, and only the header ends in a semicolon."""
    ids = {name: element.iso_id or 0 for name, element in ELEMENTS.items()}
    names = sorted((name for name in columns if ids.get(name)), key=ids.__getitem__)
    scalars = [f"{name}.scalar" for name in names]
    titles = names if release == "1.0" else [LATER_OFIQ_NAMES.get(name, name) for name in names]
    header = [title + suffix for suffix in _OFIQ_SUFFIXES[release] for title in titles]
    writer = csv_writer(stream, ";")
    writer.writerow(["Filename", *header, MILLISECONDS, ""])
    for row in rows:
        writer.writerow(
            [
                guard_cell(str(row["path"]), "path"),
                *(_ofiq_number(row[name]) for name in names),
                *(-1 if row[name] is None else row[name] for name in scalars),
                row.get(MILLISECONDS, 0),
            ]
        )


def _ofiq_number(cell: Cell) -> str:
    value = float(cell or 0)
    return str(int(value)) if value.is_integer() else f"{value:.6f}"
