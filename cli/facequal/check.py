"""facequal check"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

import typer
from typer import Argument, Option

from facequal import options
from facequal.reporting import Destinations, save
from facequal.running import Running, note_skipped
from facequal.terminal import note, safe
from qualitylib.core.errors import InputError

if TYPE_CHECKING:
    from qualitylib.io.writing import Columns, Row


def check(
    running: Running,
    arguments: Annotated[
        list[str] | None, Argument(metavar="INPUT...", help=options.IMAGES)
    ] = None,
    profile: Annotated[
        str, Option(metavar="NAME|FILE", help="icao, enrolment, probe, or your own TOML file.")
    ] = "icao",
    vectors: Annotated[
        Path | None, Option(metavar="TABLE", help="Judge stored vectors, and read no image.")
    ] = None,
    output: options.Output = None,
    layout: Annotated[
        Literal["text", "json", "csv"], Option("--format", help="What to print if there is no -o.")
    ] = "text",
    page: options.Page = None,
    best: Annotated[
        bool, Option("--best", help="Keep each person's best capture, by subject or folder.")
    ] = False,
    one_person: Annotated[
        bool, Option("--one-person", help="With --best: every image shows the same person.")
    ] = False,
    subject: options.Subject = "largest",
    show_profile: Annotated[
        bool, Option("--show-profile", help="Print the profile, to copy and edit.")
    ] = False,
) -> None:
    """Accept, review or reject photos, and say what to change.

    Exits with 1 if a file could not be read, else with 3 if something was not accepted.
    """
    from qualitylib.assessment.assessor import Assessor
    from qualitylib.batch.scoring import Scoring
    from qualitylib.compliance.profile import load_profile
    from qualitylib.io import verdicts, writing
    from qualitylib.io.inputs import Inputs
    from qualitylib.io.vectors import vector_columns
    from qualitylib.reports.verdicts import Tally, thumbnails, verdict_page

    limits, tally, statuses = load_profile(profile), Tally(), Counter[object]()
    if show_profile:
        print(limits.text, end="")
        return
    if bool(arguments) == bool(vectors):
        raise InputError("give images, or --vectors TABLE, but not both")
    if output and layout != "text":
        raise InputError("--format is for printing; the extension of -o chooses the file's format")
    if one_person and not best:
        raise InputError("--one-person goes with --best")
    Destinations(page=page)
    if output:
        writing.check_table_target(output, ["verdict", "reasons"], arguments or [str(vectors)])

    def watched(rows: Iterable["Row"]) -> Iterator["Row"]:
        for row in rows:
            statuses[row["status"]] += 1
            tally.images += 1
            yield verdicts.with_verdict(row, limits)

    assessor = Assessor(subject=subject)
    inputs = Inputs(arguments, folders_are_people=best) if arguments else None
    if inputs:
        note_skipped(inputs)
        if best and not one_person and len(inputs) > 1 and not any(item.subject for item in inputs):
            raise InputError(verdicts.NO_PEOPLE)
    with ExitStack() as stack:
        if inputs is None:
            columns, rows = verdicts.stored_vectors(Path(vectors or ""), limits)
        else:
            found = running.results(
                Scoring(assessor), inputs, output, subject=subject, limits=limits.limits, best=best
            )
            columns, rows = (
                vector_columns(assessor.elements),
                chain.from_iterable(stack.enter_context(found)),
            )
        columns = {**verdicts.VERDICT_COLUMNS, **columns}
        judged = map(
            tally.add,
            verdicts.best_of_each(watched(rows), one_person=one_person) if best else watched(rows),
        )
        if output:
            writing.save_rows(output, columns, judged)
            note(f"Wrote {output}.")
        else:
            writers = {
                "text": _write_text,
                "json": writing.write_json_lines,
                "csv": writing.write_csv,
            }
            writers[layout](sys.stdout, columns, judged)
    if statuses.total() > 1 or output:
        for line in tally.summary():
            note(line)
    if page:
        pictures = thumbnails(tally.sampled, inputs or (), assessor)
        save(page, verdict_page(tally, limits, pictures).encode(), private=True)
    accepted = tally.verdicts["accept"] == tally.verdicts.total()
    raise typer.Exit(1 if statuses["error"] else 0 if accepted else 3)


def _write_text(stream: TextIO, _: "Columns", rows: Iterable["Row"]) -> None:
    from qualitylib.io.verdicts import advice_of

    for row in rows:
        lines = [f"{row['path']}: {row['verdict']}", *(f"  {line}" for line in advice_of(row))]
        print("\n".join(map(safe, lines)), file=stream)
