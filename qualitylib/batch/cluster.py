"""Workers of a Dask scheduler."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import TimeoutError as PoolTimeout
from multiprocessing.pool import ThreadPool
from typing import Any

from qualitylib.batch.pool import Job, Workers, run_chunk
from qualitylib.elements import VERSION
from qualitylib.errors import InputError
from qualitylib.tables.inputs import Input

_local = threading.local()


@contextmanager
def cluster_workers(address: str, timeout: float) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs the extra qualitylib[cluster]") from error
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError as error:
            raise InputError(f"the scheduler at {address} has no workers") from error

        def submit(job: Job[Any], items: list[Input]) -> Any:
            return client.submit(_Task(job, items, timeout), pure=False)

        yield Workers(submit, sum(client.nthreads().values()), distributed.KilledWorker)


class _Task:
    """A chunk as one object, so that Dask does not search its inputs for further tasks."""

    def __init__(self, job: Job[Any], items: list[Input], timeout: float) -> None:
        self._work, self._timeout, self._version = (job, items), timeout, VERSION

    def __call__(self) -> list[list[Any]]:
        import cv2

        if self._version != VERSION:
            raise InputError(
                f"a worker has version {VERSION} of the estimators, not {self._version}"
            )
        cv2.setNumThreads(1)
        # The worker may serve others too, so a hung chunk costs it a thread and not its life.
        if not hasattr(_local, "runner"):
            _local.runner = ThreadPool(1)
        try:
            return list(_local.runner.apply_async(run_chunk, self._work).get(self._timeout))
        except PoolTimeout as error:
            del _local.runner
            raise TimeoutError from error
