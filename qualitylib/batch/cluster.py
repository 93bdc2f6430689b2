"""Workers of a Dask scheduler."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from multiprocessing import TimeoutError as PoolTimeout
from multiprocessing.pool import ThreadPool
from typing import Any

from qualitylib.batch.pool import Finished, Job, Workers, run_chunk
from qualitylib.core.errors import InputError
from qualitylib.elements import VERSION
from qualitylib.io.inputs import Input

_ANSWER_SECONDS = 15

_local = threading.local()


@contextmanager
def cluster_workers(address: str, timeout: float) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs the extra qualitylib[cluster]") from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # our errors say it once
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except Exception as error:  # a wrong address or a stranger at it, in many types
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        deadline = time.monotonic() + timeout
        while not (threads := _thread_count(client, address)):
            if time.monotonic() > deadline:
                raise InputError(f"the scheduler at {address} has no workers")
            time.sleep(0.2)

        def submit(job: Job[Any], items: list[Input]) -> Any:
            with _scheduler_errors(address):
                return client.submit(_Task(job, items, timeout), pure=False)

        def wait(future: Any) -> None:
            """Dask would wait for ever for a scheduler or for workers that have gone."""
            last_seen = time.monotonic()
            while not _is_done(future, address):
                if _thread_count(client, address):
                    last_seen = time.monotonic()
                elif time.monotonic() > last_seen + timeout:
                    raise ConnectionError(f"the scheduler at {address} has no workers left")

        yield Workers(submit, threads, distributed.KilledWorker, wait)
    finally:
        with suppress(Exception):  # a dead scheduler cannot be told
            client.close(timeout=2)


@contextmanager
def _scheduler_errors(address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Dask reports a lost connection with many types
        raise ConnectionError(f"the scheduler at {address} no longer answers") from error


def _thread_count(client: Any, address: str) -> int:
    with _scheduler_errors(address):
        workers = client.sync(client.scheduler.ncores, callback_timeout=_ANSWER_SECONDS)
    return int(sum(workers.values()))


def _is_done(future: Any, address: str) -> bool:
    with _scheduler_errors(address):
        try:
            future.exception(timeout=1)
        except TimeoutError:
            return False
        if future.cancelled():
            raise CancelledError
    return True


class _Task:
    """A chunk as one object, so that Dask does not search its inputs for further tasks."""

    def __init__(self, job: Job[Any], items: list[Input], timeout: float) -> None:
        self._work, self._timeout, self._version = (job, items), timeout, VERSION

    def __call__(self) -> list[Finished[Any]]:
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
