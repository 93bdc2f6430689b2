"""Worker processes that take one request each, so that losing one costs only that request."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import HTTPException

from facequal.service import tasks
from facequal.service.settings import Settings
from qualitylib.batch.local import LocalWorkers
from qualitylib.batch.pool import WorkerLostError
from qualitylib.core.errors import InputError
from qualitylib.images.limits import TOO_MANY_PIXELS

Result = TypeVar("Result")

_RETRY_AFTER = {"Retry-After": "1"}


class Pool:
    """The workers, and a count of the requests that are let in to wait for them."""

    def __init__(self, settings: Settings) -> None:
        self._capacity = settings.capacity
        self._admitted = 0
        self._workers = [LocalWorkers(1, settings.timeout) for _ in range(settings.workers)]
        self._threads = ThreadPoolExecutor(settings.workers)
        self._idle: asyncio.Queue[LocalWorkers] = asyncio.Queue()

    async def start(self) -> None:
        """Start every worker, and wait until all are ready."""
        await asyncio.gather(*map(self._prepare, self._workers))

    def close(self) -> None:
        """Kill the workers."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()

    @contextlib.contextmanager
    def admission(self) -> Iterator[None]:
        """A place for one request, from before its body is read. Raises a 503 if all are taken."""
        if self._admitted >= self._capacity:
            raise HTTPException(503, "the service is busy: try again shortly", _RETRY_AFTER)
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    async def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        """Run a task on the next idle worker.

        Raises:
            HTTPException: 413 or 422 for bad input, and 500 if the worker crashed or hung.
        """
        worker = await self._idle.get()
        running = self._in_thread(lambda: worker.call(task, *arguments)())
        running.add_done_callback(lambda _: self._release(worker, running.exception()))
        try:
            # A client that goes away must not free a worker that is still busy.
            return await asyncio.shield(running)
        except InputError as error:
            raise HTTPException(413 if TOO_MANY_PIXELS in str(error) else 422, str(error)) from None
        except WorkerLostError as error:
            raise HTTPException(500, str(error)) from None

    def _release(self, worker: LocalWorkers, failure: BaseException | None) -> None:
        if isinstance(failure, WorkerLostError):
            with contextlib.suppress(RuntimeError):  # the service is stopping
                self._prepare(worker)
        else:
            self._idle.put_nowait(worker)

    def _prepare(self, worker: LocalWorkers) -> asyncio.Future[None]:
        def warm_up() -> None:
            with contextlib.suppress(WorkerLostError):  # its next request starts it again
                worker.call(tasks.warm_up)()

        warming = self._in_thread(warm_up)
        warming.add_done_callback(lambda _: self._idle.put_nowait(worker))
        return warming

    def _in_thread(self, function: Callable[[], Result]) -> asyncio.Future[Result]:
        return asyncio.get_running_loop().run_in_executor(self._threads, function)
