"""Run a job over a command's inputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

from facequal.terminal import with_progress
from qualitylib.errors import InputError

if TYPE_CHECKING:
    from qualitylib.batch.pool import Job
    from qualitylib.tables.inputs import Input, Inputs

Result = TypeVar("Result")


@dataclass(frozen=True)
class Running:
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Worker processes. [default: all cores]")
    ] = None

    def run(self, job: "Job[Result]", inputs: "Inputs | list[Input]") -> Iterator[Result]:
        from qualitylib.batch import pool

        if len(inputs) < 2:  # a worker would double the start-up time
            yield from pool.run_chunk(job, list(inputs))
            return
        workers = min(self.workers or pool.available_cores(), len(inputs))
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
