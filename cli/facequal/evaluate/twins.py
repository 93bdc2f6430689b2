"""facequal evaluate twins"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from facequal.reporting import Destinations
from facequal.score_options import Operating, Reading


def twins(
    scores: Annotated[
        list[Path], Argument(metavar="SCORES...", help="A file for each matcher, or human ratings.")
    ],
    subjects: Annotated[
        Path, Option(metavar="TABLE", help="path, subject, twin; perhaps zygosity, sex, age, view.")
    ],
    operating: Operating,
    reading: Reading,
    destinations: Destinations,
    control: Annotated[
        list[Path] | None, Option(metavar="SCORES", help="Strangers' scores; one for each matcher.")
    ] = None,
    quality: Annotated[Path | None, Option(metavar="TABLE", help="The images' vectors.")] = None,
    column: Annotated[
        str | None, Option(help="The quality to reject by. [default: the unified score]")
    ] = None,
) -> None:
    """Measure how often matchers accept one twin as the other."""
    from qualitylib.io.qualities import read_qualities
    from qualitylib.io.subjects import read_subjects
    from qualitylib.reports.twins import twins_report
    from qualitylib.workflows.evaluate_twins import describe_images, study

    people, qualities = read_subjects(subjects), read_qualities(quality) if quality else None
    files = [reading.read(path, labelled=False) for path in scores]
    plain = Reading(distance=reading.distance)
    controls = [plain.read(path) for path in control or ()]
    found = study(files, controls, people, operating.rule, qualities, column)
    images = describe_images(files[0], qualities) if qualities else {}
    destinations.send(twins_report(found, people.contradictions, images))
