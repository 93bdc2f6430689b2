"""Run a job on many inputs, in order, with bounded work in flight."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from qualitylib.batch.parts import parts, stamp
from qualitylib.core.errors import InputError, NoFaceError
from qualitylib.io.inputs import Input

Result = TypeVar("Result", covariant=True)
Steps: TypeAlias = Generator[None, None, Result]

CHUNK = 8


class Job(Protocol[Result]):
    """Work on one image. It must survive pickling, and its results JSON.

    It may pause between steps. A chunk's images then take each step in turn, which keeps that
    step's weights in the processor's cache and saves an eighth of the time.
    """

    def __call__(self, item: Input) -> Result | Steps[Result]: ...

    def failed(self, item: Input, reason: str) -> Result:
        """The result for an input that cannot be read or that took its worker down."""


@dataclass(frozen=True)
class Finished(Generic[Result]):
    """One input's results, one for each image in it, and the `stamp` of its file before reading.

    The stamp is empty after a failure, which a resumed run then tries again.
    """

    results: list[Result]
    stamp: str = ""


@dataclass(frozen=True)
class Workers:
    """`submit` starts `run_chunk` and returns a future, which holds a `crash` if a worker died."""

    submit: Callable[[Job[Any], list[Input]], Any]
    count: int
    crash: type[BaseException]
    wait: Callable[[Any], None] = lambda future: None

    def loss(self, future: Any) -> str | None:
        """Wait, and say how the worker was lost, if it was."""
        self.wait(future)
        error = future.exception()
        if isinstance(error, TimeoutError):
            return "the time limit passed while this file was being read or assessed"
        return "the worker crashed on this file" if isinstance(error, self.crash) else None


def run_chunk(job: Job[Result], items: list[Input]) -> list[Finished[Result]]:
    """For each input, a result for each image that it holds."""
    stamps = [stamp(item) for item in items]
    failed: set[str] = set()

    def attempt(work: Callable[[Input], Steps[list[Result]]], item: Input) -> Steps[list[Result]]:
        try:
            return (yield from work(item))
        except NoFaceError as error:
            return [job.failed(item, str(error))]
        except InputError as error:
            failed.add(item.path)
            return [job.failed(item, str(error))]
        except OSError:
            raise  # a full disk, say: no fault of this input's
        except Exception as error:
            failed.add(item.path)
            return [job.failed(item, f"internal error: {error!r}")]

    def one(part: Input) -> Steps[list[Result]]:
        result = job(part)
        return [(yield from result) if isinstance(result, Generator) else result]

    def whole(item: Input) -> Steps[list[Result]]:
        results = []
        for part in parts(item):
            results += yield from attempt(one, part)
        return results

    running, done = {place: attempt(whole, item) for place, item in enumerate(items)}, {}
    while running:
        for place, steps in list(running.items()):
            try:
                next(steps)
            except StopIteration as end:
                done[place] = end.value
                del running[place]
    return [
        Finished(done[place], "" if item.path in failed else stamps[place])
        for place, item in enumerate(items)
    ]


def run_ordered(
    job: Job[Result], items: Iterable[Input], count: int, workers: Workers
) -> Iterator[Finished[Result]]:
    """Results in input order. A chunk whose worker dies or hangs is run again, file by file."""
    size, remaining = min(max(count // (4 * workers.count), 1), CHUNK), iter(items)
    pending: deque[tuple[list[Input], Any]] = deque()
    while True:
        while len(pending) < 4 * workers.count and (chunk := list(islice(remaining, size))):
            pending.append((chunk, workers.submit(job, chunk)))
        if not pending:
            return
        chunk, future = pending.popleft()
        if workers.loss(future) is None:
            yield from future.result()
            continue
        for _, other in pending:  # each retry runs alone, so that only the culprit is blamed
            workers.loss(other)
        for item in chunk:
            loss = workers.loss(retry := workers.submit(job, [item]))
            yield retry.result()[0] if loss is None else Finished([job.failed(item, loss)])
