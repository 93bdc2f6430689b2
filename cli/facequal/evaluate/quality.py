"""facequal evaluate quality"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from facequal import options
from facequal.reporting import Destinations
from facequal.score_options import Operating, Reading, Scores


def quality(
    scores: Scores,
    tables: Annotated[
        list[Path], Option("--quality", metavar="TABLE...", help="Quality values by image.")
    ],
    operating: Operating,
    reading: Reading,
    destinations: Destinations,
    more_tables: Annotated[list[Path] | None, Argument(hidden=True, metavar="")] = None,
    columns: Annotated[
        str | None, Option(metavar="A,B", help="The algorithms. [default: scalars, or all numbers]")
    ] = None,
    pair: Annotated[
        Literal["probe", "min"], Option(help="Use the probe's quality, or the lower of the two.")
    ] = "probe",
    target_fnmr: Annotated[
        float | None,
        Option(min=0, max=1, metavar="E", help="Find the quality that reaches it. [default: half]"),
    ] = None,
    false_matches: Annotated[
        bool, Option("--false-matches", help="Add the curve of false matches.")
    ] = False,
    replicates: Annotated[int, Option(min=0, metavar="N", help="Bootstrap draws.")] = 1000,
) -> None:
    """Rank quality algorithms by error versus reject."""
    import numpy as np

    from qualitylib.io.algorithms import read_algorithms
    from qualitylib.reports.quality import quality_report

    rule, file = operating.rule, reading.read(scores)
    calibration = file.calibration(rule)
    mated = calibration.mated
    needed = mated.probe if pair == "probe" else np.concatenate([mated.reference, mated.probe])
    names = options.names(columns)
    every = [*tables, *(more_tables or ())]
    algorithms = read_algorithms(every, names, file, None if false_matches else needed)
    destinations.send(
        quality_report(file, calibration, algorithms, pair, target_fnmr, replicates, false_matches)
    )
