"""Run a job over a command's inputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from facequal.terminal import with_progress
from qualitylib.errors import InputError

if TYPE_CHECKING:
    from qualitylib.batch.pool import Job
    from qualitylib.tables.inputs import Inputs

Result = TypeVar("Result")


def run_job(job: "Job[Result]", inputs: "Inputs", workers: int | None) -> Iterator[Result]:
    from qualitylib.batch import pool

    if len(inputs) == 1:  # a worker would double the start-up time
        yield from pool.run_chunk(job, list(inputs))
        return
    workers = min(workers or pool.available_cores(), len(inputs))
    with pool.local_workers(workers) as submit:
        results = pool.run_ordered(job, inputs, len(inputs), submit, workers)
        yield from with_progress(results, len(inputs))


def prepare_folder(folder: Path, arguments: list[str]) -> None:
    """Make a folder for images, where a search of the inputs will not meet them."""
    for argument in arguments:
        if folder.resolve().is_relative_to(Path(argument).resolve()):
            raise InputError(
                f"images written to {folder} would become inputs: put them outside {argument}"
            )
    folder.mkdir(parents=True, exist_ok=True)
