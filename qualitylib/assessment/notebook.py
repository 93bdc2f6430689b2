"""Results as the small tables that a notebook shows."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in which all text is escaped, and None is an empty cell."""

    def line(tag: str, cells: Sequence[object]) -> str:
        texts = ("" if cell is None else escape(str(cell)) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    head = line("th", header) if body else ""
    return f"<table><caption>{escape(caption)}</caption>{head}{body}</table>"
