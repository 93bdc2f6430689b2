"""Send a report where the options say: terminal or JSON, a page, a plot file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facequal import options
from facequal.terminal import note, safe, show_table
from qualitylib.core.errors import InputError

if TYPE_CHECKING:
    from qualitylib.reports.document import Report


@dataclass(frozen=True)
class Destinations:
    """Checked when made, so that a slip is found before the work and not after it."""

    as_json: options.Json = False
    page: options.Page = None
    plot: options.PlotFile = None

    def __post_init__(self) -> None:
        from qualitylib.core.files import check_target
        from qualitylib.reports.plots import PLOT_SUFFIXES

        for target, suffixes in ((self.page, (".html", ".htm")), (self.plot, PLOT_SUFFIXES)):
            if target is not None:
                if target.suffix.lower() not in suffixes:
                    raise InputError(f"{target} must end in {' or '.join(suffixes)}")
                check_target(target)

    def send(self, report: "Report") -> None:
        from qualitylib.reports.html import page
        from qualitylib.reports.plots import render

        # Files first, since a closed pipe ends the command.
        if self.page:
            save(self.page, page(report).encode(), private=True)
        if self.plot:
            save(self.plot, render(report.plots, self.plot.suffix[1:].lower()))
        if self.as_json:
            print_json(report.data)
        else:
            print("\n".join(map(safe, report.conclusions)))
            for grid in (grid for grid in report.grids if not grid.detail):
                print(f"\n{safe(grid.title)}")
                show_table(grid.header, grid.rows, right=range(1, len(grid.header)))


def print_json(data: Any) -> None:
    from qualitylib.reports.document import plain_data

    print(json.dumps(plain_data(data), ensure_ascii=False, allow_nan=False))


def save(target: Path, content: bytes, *, private: bool = False) -> None:
    from qualitylib.core.files import replacing

    with replacing(target, private=private) as scratch:
        scratch.write_bytes(content)
    note(f"Wrote {target}.")
