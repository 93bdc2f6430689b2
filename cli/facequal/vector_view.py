"""A quality vector as a grouped table for people."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import TextIO

from facequal.terminal import safe, show_table
from qualitylib.elements import ELEMENTS
from qualitylib.io.vectors import unmeasured_reasons
from qualitylib.io.writing import Columns, Row


def write_grouped(stream: TextIO, columns: Columns, rows: Iterable[Row]) -> None:
    for place, row in enumerate(rows):
        title = "\n" * bool(place) + safe(row["path"])
        if row["status"] != "ok":
            print(f"{title}: {row['status']}: {safe(row['reason'])}", file=stream)
            continue
        boxes = str(row["boxes"]).split(";")
        left, top, width, height = boxes[int(row["face"] or 0)].split()
        which = f"face {row['face']} of {len(boxes)} found" if len(boxes) > 1 else "one face"
        print(f"{title}: {which}, {width} × {height} pixels at ({left}, {top})\n", file=stream)
        show_table(["Element", "Value", "Unit", "Quality", ""], _lines(columns, row), right=(1, 3))
        print(
            "\nQuality runs from 0 to 100 (best); `facequal elements` explains each.", file=stream
        )
        if (overall := row.get("UnifiedQualityScore.scalar")) is not None:
            costs = dict(each.rsplit(" ", 1) for each in str(row["limiting"]).split(";") if each)
            print(f"The unified score is {overall}. {held_down(costs)}", file=stream)
        for name, why in unmeasured_reasons(row).items():
            print(f"{name} was not measured: {why}.", file=stream)


def _lines(columns: Columns, row: Row) -> Iterator[list[str]]:
    chosen = (element for name, element in ELEMENTS.items() if name in columns)
    for family, elements in groupby(chosen, lambda element: element.family):
        yield [family]
        for element in elements:
            native, scalar = row[element.name], row.get(f"{element.name}.scalar")
            value = "–" if native is None else element.format(float(native))
            bar = ["", ""] if scalar is None else [str(scalar), "■" * round(int(scalar) / 10)]
            yield [f"  {element.name}", value, element.unit, *bar]


def held_down(points: Mapping[str, object]) -> str:
    named = ", ".join(f"{name} ({cost} points)" for name, cost in points.items())
    return f"Held down by {named}." if named else "No element holds it down much."
