"""facequal score"""

import sys
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from facequal import options
from facequal.running import Running, note_skipped, prepare_folder
from facequal.terminal import note
from qualitylib.core.errors import InputError

if TYPE_CHECKING:
    from qualitylib.io.writing import Row


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    ofiq = "ofiq"
    ofiq_1_1 = "ofiq-1.1"
    ofiq_1_2 = "ofiq-1.2"


_SUFFIXES = {"json": (".jsonl", ".ndjson", ".json"), "table": ()}


def score(
    arguments: options.Images,
    running: Running,
    output: options.Output = None,
    layout: Annotated[
        Format | None,
        Option(
            "--format", help="json is one object a line. [default: table for one image, or csv]"
        ),
    ] = None,
    subject: options.Subject = "largest",
    all_faces: Annotated[bool, Option("--all-faces", help="Give every face a row.")] = False,
    elements: Annotated[
        str | None, Option(metavar="A,B", help="Measure only these (see `facequal elements`).")
    ] = None,
    min_confidence: Annotated[
        float, Option(min=0, max=1, metavar="C", help="Count only faces at least this certain.")
    ] = 0.5,
    overlay: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            parser=options.local_folder,
            help="Draw boxes, landmarks, pose and regions here.",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="Your own unified score, from `facequal train --scalar`.")
    ] = None,
) -> None:
    """Measure the quality of face images.

    Exits with 1 if a file could not be read, and with 2 on wrong usage.
    """
    from facequal.vector_view import write_grouped
    from qualitylib.assessment.assessor import Assessor
    from qualitylib.batch.scoring import Scoring
    from qualitylib.io import vectors, writing
    from qualitylib.io.inputs import Inputs
    from qualitylib.predictor.scalar import ScalarModel

    names = None if elements is None else elements.split(",")
    assessor = Assessor(names, subject, min_confidence, ScalarModel.load(model) if model else None)
    if output:
        marks = ["Filename"] if str(layout).startswith("ofiq") else list(vectors.LEADING_COLUMNS)
        writing.check_table_target(output, marks, arguments)
        if layout and output.suffix.lower() not in _SUFFIXES.get(layout, (".csv",)):
            raise InputError(f"--format {layout} does not go with -o {output}")
    inputs = Inputs(arguments)
    note_skipped(inputs)
    if overlay:
        overlay = prepare_folder(overlay, arguments)
    writers: dict[Format, writing.Writer] = {
        Format.table: write_grouped,
        Format.json: writing.write_json_lines,
        Format.csv: writing.write_csv,
        Format.ofiq: vectors.write_ofiq,
        Format.ofiq_1_1: partial(vectors.write_ofiq, release="1.1"),
        Format.ofiq_1_2: partial(vectors.write_ofiq, release="1.2"),
    }
    writer = writers[layout or (Format.table if inputs.is_one_image else Format.csv)]
    counts: Counter[object] = Counter()

    def rows(results: Iterator[list["Row"]]) -> Iterator["Row"]:
        for found in results:
            counts[found[0]["status"]] += 1
            if found[0]["status"] == "error" and (output or writer is not write_grouped):
                note(f"{found[0]['path']}: {found[0]['reason']}")
            yield from found

    columns, job = vectors.vector_columns(assessor.elements), Scoring(assessor, all_faces, overlay)
    settings = {"elements": list(columns), "model": assessor.version, "subject": subject}
    options_given = {"min-confidence": min_confidence, "all-faces": all_faces, "overlay": overlay}
    with running.results(
        job, inputs, output, format=layout, **settings, **options_given
    ) as results:
        if output:
            writing.save_rows(output, columns, rows(results), writer if layout else None)
            note(f"Wrote {output}.")
        else:
            writer(sys.stdout, columns, rows(results))
    if output or counts.total() > 1:
        statuses = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        note(f"Scored {counts.total():,} images: {statuses}.")
    raise typer.Exit(1 if counts["error"] else 0)
