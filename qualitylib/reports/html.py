"""One self-contained page for a report."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qualitylib.reports.plots import render

if TYPE_CHECKING:
    from qualitylib.reports.document import Report


def data_url(content: bytes, kind: str) -> str:
    """A URL that holds the content itself. `kind` is its media type."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def page(report: "Report", template: str = "report.html", **more: Any) -> str:
    """Fill one of this folder's templates with the report, its plots and `more`, all escaped."""
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    pictures = []
    for plot in report.plots:
        url = data_url(render([plot], "svg"), "image/svg+xml")
        pictures.append((plot.title, url))
    return environment.get_template(template).render(report=report, pictures=pictures, **more)
