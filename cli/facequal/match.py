"""facequal match"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from facequal import options
from facequal.matcher_options import MatcherChoice
from facequal.running import Running
from facequal.terminal import note
from qualitylib.errors import InputError

if TYPE_CHECKING:
    from qualitylib.matching.plans import Block
    from qualitylib.matching.templates import Templates


def match(
    source: Annotated[
        str,
        Argument(
            metavar="INPUT", help="A manifest with `subject`, a folder per person, or templates."
        ),
    ],
    choice: MatcherChoice,
    running: Running,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="SCORES", help="A .csv or .parquet table, or a .npz matrix."
        ),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="TARGETS", help="Compare with these, and not with each other.")
    ] = None,
    pairs: Annotated[
        Path | None, Option(metavar="FILE", help="Only these pairs: a table, or LFW's pairs.txt.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, metavar="K", help="Keep each query's K best candidates.")
    ] = None,
    save_templates: Annotated[
        Path | None, Option(metavar="FILE.npz", help="Keep INPUT's templates for later runs.")
    ] = None,
    subject: options.Subject = "largest",
    key: options.Key = "path",
) -> None:
    """Compare many faces and write their scores.

    Exits with 1 if a file could not be read. A failure to enrol has empty scores.
    """
    from facequal.enrolment import Enrolment
    from qualitylib.matching import plans
    from qualitylib.tables.matrices import MATRIX_SUFFIXES, save_matrix

    as_matrix = output is not None and output.suffix.lower() in MATRIX_SUFFIXES
    if (pairs and (against or top or as_matrix)) or (top and as_matrix):
        raise InputError(
            "--pairs goes with neither --against nor --top, and a matrix with neither --pairs "
            "nor --top"
        )
    _check_outputs(output, as_matrix, save_templates, [source, against or source, pairs or source])
    enrolment = Enrolment(choice, subject, running, [source, against or source])
    if pairs:
        queries, listed = enrolment.for_pairs(source, pairs, key)
    else:
        queries = enrolment.templates(source)
    if save_templates:
        queries.save(save_templates)
        note(f"Wrote {save_templates}.")
    targets = enrolment.templates(against) if against else queries
    if output and as_matrix:
        names = {"queries": queries.paths, "query_subjects": queries.subjects}
        names |= {"targets": targets.paths, "target_subjects": targets.subjects}
        save_matrix(output, plans.full_matrix(queries, targets), names)
    elif output and pairs:
        _save_table(output, plans.listed_pairs(queries, *listed), queries, targets)
    elif output:
        blocks = (
            plans.best_candidates(queries, targets, top)
            if top
            else plans.every_pair(queries, targets)
        )
        _save_table(output, blocks, queries, targets)
    if output:
        note(f"Wrote {output}.")
    raise typer.Exit(1 if enrolment.unreadable else 0)


def _check_outputs(
    output: Path | None, as_matrix: bool, templates: Path | None, inputs: list[str | Path]
) -> None:
    from qualitylib.tables.files import check_target
    from qualitylib.tables.writing import check_table_target

    if output == templates:
        raise InputError("name a file for the scores (-o), another for the templates, or both")
    if templates and templates.suffix.lower() != ".npz":
        raise InputError(f"{templates} must end in .npz")
    for target in filter(None, (templates, output)):
        check_target(target, inputs)
    if output and not as_matrix:
        check_table_target(output, ["reference", "probe", "score", "version"], inputs)


def _save_table(
    output: Path, blocks: Iterator["Block"], queries: "Templates", targets: "Templates"
) -> None:
    from qualitylib.matching.plans import to_frame
    from qualitylib.tables.writing import save_frames

    frames = (to_frame(block, queries, targets) for block in blocks)
    first = next(frames)
    save_frames(output, first.schema, chain([first], frames))
