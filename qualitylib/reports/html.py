"""One self-contained page for a report."""

import base64
from pathlib import Path
from typing import Any

from qualitylib.reports.document import Report
from qualitylib.reports.plots import render


def data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def page(report: Report, template: str = "report.html", **more: Any) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    pictures = [(p.title, data_url(render([p], "svg"), "image/svg+xml")) for p in report.plots]
    return environment.get_template(template).render(report=report, pictures=pictures, **more)
