"""Worker processes on this machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qualitylib.batch.pool import Workers, run_chunk


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(count: int, timeout: float) -> Iterator[Workers]:
    from pebble import ProcessExpired, ProcessPool

    context: Any = multiprocessing.get_context("spawn")
    pool = ProcessPool(count, initializer=_start_worker, context=context)
    try:
        yield Workers(
            lambda *work: pool.schedule(run_chunk, list(work), timeout=timeout),
            count,
            ProcessExpired,
        )
    finally:
        pool.stop()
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
