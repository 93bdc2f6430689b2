"""facequal degrade"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from facequal import options
from facequal.running import Running, note_skipped, prepare_folder
from facequal.terminal import note
from qualitylib.core.errors import InputError

if TYPE_CHECKING:
    from qualitylib.io.writing import Row


def degrade(
    arguments: options.Images,
    running: Running,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            parser=options.local_folder,
            help="For the copies and labels.csv.",
        ),
    ],
    kind: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="defocus, motion, noise, resolution, jpeg, jpeg2000, exposure, side-light, "
            "colour-cast, occlusion. [default: all]",
        ),
    ] = None,
    levels: Annotated[
        str | None, Option(metavar="X,Y", help="For one kind. [default: from none to severe]")
    ] = None,
    occluder: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="RGBA cut-outs to paste. [default: drawn shapes]"),
    ] = None,
    worn: Annotated[
        Literal["face_mask", "sunglasses"] | None,
        Option(help="Put the cut-outs where this is worn, and not at random."),
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Make damaged PNG copies of images, with a table of the truth."""
    from qualitylib.batch.degrading import Degrading
    from qualitylib.degradation.kinds import KINDS, checked_kind
    from qualitylib.degradation.occluders import load_cutout
    from qualitylib.io.inputs import Inputs
    from qualitylib.io.writing import check_table_target, save_rows

    names = options.names(kind) or list(KINDS)
    given = options.numbers(levels, "--levels") if levels else []
    if given and len(names) > 1:
        raise InputError("--levels needs one --kind, since each kind has its own unit")
    chosen = {name: (given or each.levels) for name in names if (each := checked_kind(name, given))}
    job = Degrading(
        chosen, output.resolve(), seed, [load_cutout(path) for path in occluder or ()], worn or ""
    )
    inputs, labels, failures = Inputs(arguments), output / "labels.csv", []
    note_skipped(inputs)
    prepare_folder(output, arguments)
    check_table_target(labels, ["source", "kind", "level"], arguments)

    def rows(results: Iterator[list["Row"] | str]) -> Iterator["Row"]:
        for result in results:
            if isinstance(result, str):
                note(result)
                failures.append(result)
            else:
                yield from result

    with running.results(
        job, inputs, labels, levels=chosen, seed=seed, occluders=(occluder, worn)
    ) as results:
        save_rows(labels, job.columns, rows(results))
    note(f"Wrote {labels} and copies of {len(inputs) - len(failures)} of {len(inputs)} images.")
    raise typer.Exit(1 if failures else 0)
