"""Run a job on many inputs, in order, with bounded work in flight."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol, TypeAlias, TypeVar

from qualitylib.errors import InputError
from qualitylib.tables.inputs import Input

Result = TypeVar("Result", covariant=True)
Submit: TypeAlias = Callable[["Job[Any]", list[Input]], "Future[list[Any]]"]

DEFAULT_TIMEOUT_SECONDS = 60.0
_CHUNK = 8


class Job(Protocol[Result]):
    """Work on one input. It must survive pickling."""

    def __call__(self, item: Input) -> Result: ...

    def failed(self, item: Input, reason: str) -> Result:
        """The result for an input that cannot be read or that took its worker down."""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_chunk(job: Job[Result], items: list[Input]) -> list[Result]:
    results = []
    for item in items:
        try:
            results.append(job(item))
        except InputError as error:
            results.append(job.failed(item, str(error)))
        except OSError:
            raise  # a full disk, say: no fault of this input's
        except Exception as error:
            results.append(job.failed(item, f"internal error: {error!r}"))
    return results


def run_ordered(
    job: Job[Result], items: Iterable[Input], count: int, submit: Submit, workers: int
) -> Iterator[Result]:
    """Results in input order. A chunk whose worker dies or hangs is run again, file by file."""
    size, remaining = min(max(count // (4 * workers), 1), _CHUNK), iter(items)
    pending: deque[tuple[list[Input], Future[list[Result]]]] = deque()
    while True:
        while len(pending) < 4 * workers and (chunk := list(islice(remaining, size))):
            pending.append((chunk, submit(job, chunk)))
        if not pending:
            return
        chunk, future = pending.popleft()
        if _loss(future) is None:
            yield from future.result()
            continue
        for item, retry in [(item, submit(job, [item])) for item in chunk]:
            loss = _loss(retry)
            yield retry.result()[0] if loss is None else job.failed(item, loss)


def _loss(future: Future[Any]) -> str | None:
    """Wait, and say how the worker was lost, if it was."""
    from pebble import ProcessExpired

    error = future.exception()
    if isinstance(error, TimeoutError):
        return "the time limit passed while this file was being read or assessed"
    return "the worker crashed on this file" if isinstance(error, ProcessExpired) else None


@contextmanager
def local_workers(workers: int, timeout: float = DEFAULT_TIMEOUT_SECONDS) -> Iterator[Submit]:
    from pebble import ProcessPool

    context: Any = multiprocessing.get_context("spawn")
    pool = ProcessPool(workers, initializer=_start_worker, context=context)
    try:
        yield lambda job, items: pool.schedule(run_chunk, [job, items], timeout=timeout)
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def _start_worker() -> None:
    import cv2

    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
