"""Run a job over a command's inputs: here or on a cluster, and so that it can be resumed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Option

from facequal.terminal import note, with_progress
from qualitylib.core.errors import ImageError, InputError, NoFaceError
from qualitylib.core.locations import is_url, location

if TYPE_CHECKING:
    from qualitylib.assessment.assessor import Assessor
    from qualitylib.batch.pool import Finished, Job
    from qualitylib.face.analysis import Face
    from qualitylib.io.inputs import Input, Inputs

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
            yield chain.from_iterable(
                each.results for each in self._run(job, inputs, len(inputs), len(inputs) > 1)
            )
            return
        described: Mapping[str, object] = {
            "inputs": fingerprint(inputs),
            "estimators": VERSION,
        } | settings
        journal, finished = Journal(output, described, self.resume), False
        try:
            again, recorded = journal.outdated(inputs), journal.recorded
            places = chain(sorted(again), range(recorded, len(inputs)))
            due = (item for place, item in enumerate(inputs) if place >= recorded or place in again)
            count = len(again) + len(inputs) - recorded
            for done, place in zip(
                self._run(job, due, count, len(inputs) > 1), places, strict=True
            ):
                journal.add(place, done)
            yield chain.from_iterable(journal.results())
            finished = True
        finally:
            if not finished:
                note(f"Stopped. The work so far is in {journal.path}: add --resume to go on.")
            journal.close(finished=finished)

    def _run(
        self, job: "Job[Result]", remaining: "Iterable[Input]", count: int, is_batch: bool
    ) -> "Iterator[Finished[Result]]":
        from qualitylib.batch import cluster, local, pool

        if not count or (not is_batch and not self.scheduler):  # a worker doubles the start-up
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


def note_skipped(inputs: "Inputs") -> None:
    if inputs.skipped:
        note(inputs.skipped_summary)


def prepare_folder(folder: Path, arguments: list[str]) -> Path:
    """Make a folder for images, where a search of the inputs will not meet them."""
    for argument in arguments:
        if not is_url(location(argument)) and folder.resolve().is_relative_to(
            location(argument).resolve()
        ):
            raise InputError(
                f"images written to {folder} would become inputs: put them outside {argument}"
            )
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder.resolve()


def faces_of(assessor: "Assessor", file: Path) -> "tuple[Face, ...]":
    """For commands that cannot go on without a face."""
    try:
        if not (faces := assessor.faces(file)):
            raise NoFaceError
    except ImageError as error:
        raise ImageError(f"{file}: {error}") from error
    return faces
