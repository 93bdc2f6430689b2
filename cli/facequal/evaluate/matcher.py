"""facequal evaluate matcher"""

import pkgutil
import runpy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from facequal import options
from facequal.reporting import Destinations
from facequal.score_options import Operating, Reading, Scores
from qualitylib.core.errors import InputError

if TYPE_CHECKING:
    from qualitylib.evaluation.identification import Normaliser


def matcher(
    scores: Scores,
    operating: Operating,
    reading: Reading,
    destinations: Destinations,
    normalise: Annotated[
        str | None,
        Option(
            metavar="HOW", help="Also map each query's scores: z, mad, minmax or FILE.py:FUNCTION."
        ),
    ] = None,
    default_score: Annotated[
        list[float] | None, Option(metavar="S", help="A score that stands for a skipped cell.")
    ] = None,
    subset: Annotated[
        list[str] | None, Option(metavar="COLUMN=A,B", help="Keep images with this metadata.")
    ] = None,
    queries_only: Annotated[
        bool, Option("--queries-only", help="Take the subset of queries, and keep every target.")
    ] = False,
    quality: Annotated[Path | None, Option(metavar="TABLE", help="For --min-quality.")] = None,
    column: Annotated[str | None, Option(help="Its column, if it has several.")] = None,
    min_quality: Annotated[
        float | None, Option(metavar="Q", help="Also count images below Q as failures to enrol.")
    ] = None,
) -> None:
    """Measure a matcher's error rates from its scores."""
    from qualitylib.io.selection import enough_quality, subset_of
    from qualitylib.reports.matcher import matcher_report

    if (quality is None) != (min_quality is None):
        raise InputError("--quality and --min-quality go together")
    rule, normaliser = operating.rule, _normaliser(normalise) if normalise else None
    file = reading.read(scores)
    if subset:
        wanted = options.assignments(subset, "--subset")
        described = (reading.metadata,) if reading.metadata else (reading.queries, reading.targets)
        chosen = subset_of(file, [each for each in described if each], wanted)
        file = replace(file, scores=file.scores.among(chosen | queries_only, chosen))
    fit = None
    if quality is not None and min_quality is not None:
        fit = enough_quality(file, quality, column, min_quality)
    destinations.send(matcher_report(file, rule, normaliser, tuple(default_score or ()), fit))


def _normaliser(name: str) -> "Normaliser":
    from qualitylib.evaluation.identification import NORMALISERS

    if name in NORMALISERS:
        return NORMALISERS[name]
    place, _, function = name.rpartition(":")
    if not place:
        raise InputError(
            f"--normalise takes {', '.join(NORMALISERS)} or FILE.py:FUNCTION, not {name!r}"
        )
    try:
        is_file = place.endswith(".py")
        found: Normaliser = (
            runpy.run_path(place)[function] if is_file else pkgutil.resolve_name(name)
        )
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"cannot load {name}: {error!r}") from error
    return found
