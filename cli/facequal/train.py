"""facequal train"""

from pathlib import Path
from typing import Annotated

from typer import Option

from facequal import options
from facequal.reporting import Destinations
from facequal.score_options import Operating, Reading, Scores
from facequal.terminal import note


def train(
    scores: Scores,
    vectors: Annotated[Path, Option("--quality", metavar="VECTORS", help="Any tool's vectors.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file.")],
    operating: Operating,
    reading: Reading,
    destinations: Destinations,
    scalar: Annotated[
        bool, Option("--scalar", help="Fit a one-image Q for `facequal score --model`, not R.")
    ] = False,
    elements: Annotated[
        str | None,
        Option(metavar="A,B", help="Use only these. [default: all but the unified score]"),
    ] = None,
    with_unified: Annotated[
        bool, Option("--with-unified", help="Let R use UnifiedQualityScore too.")
    ] = False,
    matcher: Annotated[
        str | None,
        Option("--matcher-name", metavar="TEXT", help="For the record. [default: SCORES]"),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**31 - 1)] = 0,
) -> None:
    """Fit R(v1, v2), which predicts mate scores from two quality vectors."""
    from qualitylib.core.files import check_target
    from qualitylib.io.qualities import read_qualities
    from qualitylib.predictor import training
    from qualitylib.predictor.samples import gather_samples
    from qualitylib.reports.predictor import scalar_report, training_report

    check_target(output, [scores, vectors], marks=['{"kind": '])
    names = options.names(elements)
    samples = gather_samples(
        reading.read(scores),
        read_qualities(vectors),
        operating.rule,
        names,
        with_unified and not scalar,
    )
    if scalar:
        fitted = training.fit_scalar(samples, matcher or scores.name, seed)
        fitted.model.save(output)
        report = scalar_report(fitted)
    else:
        trained = training.fit(samples, matcher or scores.name, seed)
        trained.model.save(output)
        report = training_report(trained)
    note(f"Wrote {output}.")
    destinations.send(report)
