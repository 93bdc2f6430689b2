"""facequal evaluate ..."""

import typer

from facequal.evaluate import elements

app = typer.Typer(no_args_is_help=True, help="Judge elements, matchers and quality algorithms.")
app.command()(elements.elements)
