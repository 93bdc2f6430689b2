"""Run a job on many inputs, in order, with bounded work in flight."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol, TypeVar

from qualitylib.batch.parts import parts
from qualitylib.errors import InputError
from qualitylib.tables.inputs import Input

Result = TypeVar("Result", covariant=True)

_CHUNK = 8


class Job(Protocol[Result]):
    """Work on one image. It must survive pickling, and its results JSON."""

    def __call__(self, item: Input) -> Result: ...

    def failed(self, item: Input, reason: str) -> Result:
        """The result for an input that cannot be read or that took its worker down."""


@dataclass(frozen=True)
class Workers:
    """`submit` starts `run_chunk` and returns a future, which holds a `crash` if a worker died."""

    submit: Callable[[Job[Any], list[Input]], Any]
    count: int
    crash: type[BaseException]

    def loss(self, future: Any) -> str | None:
        """Wait, and say how the worker was lost, if it was."""
        error = future.exception()
        if isinstance(error, TimeoutError):
            return "the time limit passed while this file was being read or assessed"
        return "the worker crashed on this file" if isinstance(error, self.crash) else None


def run_chunk(job: Job[Result], items: list[Input]) -> list[list[Result]]:
    """For each input, a result for each image that it holds."""

    def attempt(work: Callable[[Input], list[Result]], item: Input) -> list[Result]:
        try:
            return work(item)
        except InputError as error:
            return [job.failed(item, str(error))]
        except OSError:
            raise  # a full disk, say: no fault of this input's
        except Exception as error:
            return [job.failed(item, f"internal error: {error!r}")]

    def whole(item: Input) -> list[Result]:
        return [result for part in parts(item) for result in attempt(lambda p: [job(p)], part)]

    return [attempt(whole, item) for item in items]


def run_ordered(
    job: Job[Result], items: Iterable[Input], count: int, workers: Workers
) -> Iterator[list[Result]]:
    """Results in input order. A chunk whose worker dies or hangs is run again, file by file."""
    size, remaining = min(max(count // (4 * workers.count), 1), _CHUNK), iter(items)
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
            yield retry.result()[0] if loss is None else [job.failed(item, loss)]
