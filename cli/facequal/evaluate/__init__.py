"""facequal evaluate ..."""

import typer

from facequal.evaluate import elements, matcher, quality
from facequal.groups import with_groups

app = typer.Typer(no_args_is_help=True, help="Judge elements, matchers and quality algorithms.")
for command in (elements.elements, matcher.matcher, quality.quality):
    app.command()(with_groups(command))
