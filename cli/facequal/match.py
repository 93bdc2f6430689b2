"""facequal match"""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from facequal import options
from facequal.batch_options import BatchArguments
from facequal.matcher_options import MatcherChoice, Texture, Threshold
from facequal.terminal import note
from qualitylib.core.errors import InputError
from qualitylib.core.locations import location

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
    running: BatchArguments,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="SCORES",
            parser=location,
            help="A .csv or .parquet table, or a .npz matrix.",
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
        Path | None,
        Option(metavar="FILE.npz", parser=location, help="Keep INPUT's templates for later runs."),
    ] = None,
    subject: options.Subject = "largest",
    key: options.Key = "path",
    texture: Texture = False,
    threshold: Threshold = None,
) -> None:
    """Compare many faces and write their scores.

    Exits with 1 if a file could not be read. A failure to enrol has empty scores.
    """
    from facequal.enrolment import Enrolment
    from qualitylib.io.matrices import MATRIX_SUFFIXES, save_matrix
    from qualitylib.matching import plans
    from qualitylib.matching.identity import image_numbers

    as_matrix = output is not None and output.suffix.lower() in MATRIX_SUFFIXES
    if pairs and (against or top):
        raise InputError("--pairs goes with neither --against nor --top")
    if as_matrix and (pairs or top or texture):
        raise InputError("--pairs, --top and --texture give a table, not a matrix")
    if threshold is not None and not texture:
        raise InputError(
            "--threshold only serves --texture; `facequal evaluate matcher` applies one"
        )
    if running.resume and not save_templates:
        raise InputError("--resume needs --save-templates: no template is kept unasked")
    sources = [source, against or source]
    _check_outputs(output, as_matrix, save_templates, [*sources, pairs or source])
    enrolment = Enrolment(sources, choice, subject, texture, running)
    if pairs:
        queries, listed = enrolment.for_pairs(source, pairs, key, save_templates)
    else:
        queries = enrolment.templates(source, save_templates)
    targets = queries
    if against:
        given, prefix = enrolment.templates(against), os.path.dirname(against) or "targets"
        if (targets := plans.named_apart(queries, given, prefix)) is not given:
            note(
                "Other images have the same names in both sets, so the targets' start with "
                f"{prefix}/."
            )
    if output and not pairs and targets is queries and len(queries) < 2:
        raise InputError(f"{source} is one image: compare it --against others")
    if output and as_matrix:
        names = {"queries": queries.paths, "query_subjects": queries.subjects}
        names |= {"targets": targets.paths, "target_subjects": targets.subjects}
        query_images, target_images = image_numbers(queries, targets)
        names |= {"query_captures": query_images, "target_captures": target_images}
        save_matrix(output, plans.full_matrix(queries, targets), names)
    elif output:
        if pairs:
            blocks = plans.listed_pairs(queries, *listed)
        else:
            blocks = (
                plans.best_candidates(queries, targets, top)
                if top
                else plans.every_pair(queries, targets)
            )
        if texture:
            limit = queries.threshold if threshold is None else threshold
            blocks = (plans.with_texture(block, queries, targets, limit) for block in blocks)
        _save_table(output, blocks, queries, targets)
    if output:
        note(f"Wrote {output}.")
    raise typer.Exit(1 if enrolment.unreadable else 0)


def _check_outputs(
    output: Path | None, as_matrix: bool, templates: Path | None, inputs: list[str | Path]
) -> None:
    from qualitylib.core.files import check_target
    from qualitylib.io.writing import check_table_target

    if output == templates:
        raise InputError("name a file for the scores (-o), another for the templates, or both")
    if templates and templates.suffix.lower() != ".npz":
        raise InputError(f"{templates} must end in .npz")
    for target in filter(None, (templates, output)):
        check_target(
            target,
            inputs,
            []
            if target.suffix != ".npz"
            else ["vectors.npy" if target == templates else "scores.npy"],
        )
    if output and not as_matrix:
        check_table_target(output, ["reference", "probe", "score", "version"], inputs)


def _save_table(
    output: Path, blocks: Iterator["Block"], queries: "Templates", targets: "Templates"
) -> None:
    from qualitylib.io.writing import save_frames
    from qualitylib.matching.identity import image_numbers
    from qualitylib.matching.plans import to_frame

    images = image_numbers(queries, targets)
    frames = (to_frame(block, queries, targets, images) for block in blocks)
    first = next(frames)
    save_frames(output, first.schema, chain([first], frames))
