"""Run a job over a command's inputs: here or on a cluster, and so that it can be resumed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

from facequal.terminal import note, with_progress
from qualitylib.errors import ImageError, InputError, NoFaceError

if TYPE_CHECKING:
    from qualitylib.assessor import Assessor
    from qualitylib.batch.pool import Job
    from qualitylib.face.analysis import Face
    from qualitylib.tables.inputs import Input, Inputs

Result = TypeVar("Result")


@dataclass(frozen=True)
class Running:
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Worker processes. [default: all cores]")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
    ] = None
    timeout: Annotated[
        float,
        Option(min=1, metavar="SECONDS", help="Give up on a file of a batch after this long."),
    ] = 30
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was stopped.")] = False

    @contextmanager
    def results(
        self,
        job: "Job[Result]",
        inputs: "Inputs | list[Input]",
        output: Path | None = None,
        **settings: object,
    ) -> Iterator[Iterator[Result]]:
        """Results in input order. With an `output`, they are kept beside it until it is written."""
        from qualitylib.batch.journal import Journal, fingerprint
        from qualitylib.elements import VERSION

        if output is None:
            if self.resume:
                raise InputError("--resume needs the file that the stopped run was to write")
            yield chain.from_iterable(self._run(job, inputs, 0))
            return
        described: Mapping[str, object] = {
            "inputs": fingerprint(inputs),
            "estimators": VERSION,
        } | settings
        journal, finished = Journal(output, described, self.resume), False
        try:
            for results in self._run(job, inputs, journal.done):
                journal.add(results)
            yield chain.from_iterable(journal.results())
            finished = True
        finally:
            if not finished:
                note(f"Stopped. The work so far is in {journal.path}: add --resume to go on.")
            journal.close(finished=finished)

    def _run(
        self, job: "Job[Result]", inputs: "Inputs | list[Input]", done: int
    ) -> Iterator[list[Result]]:
        from qualitylib.batch import cluster, local, pool

        remaining, count = islice(inputs, done, None), len(inputs) - done
        if not count or (len(inputs) == 1 and not self.scheduler):  # a worker doubles the start-up
            yield from pool.run_chunk(job, list(remaining))
            return
        with (
            cluster.cluster_workers(self.scheduler, self.timeout)
            if self.scheduler
            else local.local_workers(
                min(self.workers or local.available_cores(), count), self.timeout
            )
        ) as workers:
            yield from with_progress(pool.run_ordered(job, remaining, count, workers), count)


def prepare_folder(folder: Path, arguments: list[str]) -> Path:
    """Make a folder for images, where a search of the inputs will not meet them."""
    for argument in arguments:
        if folder.resolve().is_relative_to(Path(argument).resolve()):
            raise InputError(
                f"images written to {folder} would become inputs: put them outside {argument}"
            )
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def faces_of(assessor: "Assessor", file: Path) -> "tuple[Face, ...]":
    """For commands that cannot go on without a face."""
    try:
        if not (faces := assessor.faces(file)):
            raise NoFaceError
    except ImageError as error:
        raise ImageError(f"{file}: {error}") from error
    return faces
