"""Text for people at a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def safe(text: object) -> str:
    """Spell out control characters, so that a file name cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(text))


def note(text: str) -> None:
    """Tell the person at the terminal, apart from the output."""
    print(safe(text), file=sys.stderr)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Iterable[int] = ()
) -> None:
    """Print a table whose `right` columns are right-aligned. A row of one cell is a heading."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        justify = "right" if place in right else "left"
        table.add_column(Text(safe(name)), justify=justify, no_wrap=not place, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*(Text(safe(cell), style="bold" if len(row) == 1 else "") for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    """Show a progress bar on standard error, if that is a terminal."""
    if total < 2 or not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        yield from progress.track(items, total)
