"""The time and memory that a function or the command takes."""

import contextlib
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

POLL_SECONDS = 0.1
# `check` ends with 3 when a photo is not accepted.
FINISHED_STATUSES = (0, 3)


@dataclass(frozen=True)
class Cost:
    """A command's time, and the peak resident memory of its own process and its largest worker."""

    seconds: float
    megabytes: float
    worker_megabytes: float


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    """The median time that `work` takes, by the clock."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def peak_bytes(work: Callable[[], object]) -> int:
    """The most that Python and NumPy hold at once for `work`."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def command_seconds(*arguments: object, rounds: int) -> float:
    """The median time of `facequal` with these arguments, for one too short to be polled."""
    command = _facequal(arguments)
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), rounds)


def command_cost(*arguments: object, checkout: Path | None = None) -> Cost:
    """Run `facequal` with these arguments, and poll its memory until it ends.

    With `checkout`, the command is that of the sources there.

    Raises:
        CalledProcessError: The command failed.
    """
    command = _facequal(arguments)
    own_peak = 0
    worker_peak = 0
    start = time.perf_counter()
    sources = {"PYTHONPATH": f"{checkout}{os.pathsep}{checkout / 'cli'}"} if checkout else {}
    quiet = subprocess.DEVNULL
    process = psutil.Popen(
        command, cwd=checkout, env=os.environ | sources, stdout=quiet, stderr=quiet
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            own_peak = max(own_peak, process.memory_info().rss)
            for worker in process.children():
                worker_peak = max(worker_peak, worker.memory_info().rss)
        time.sleep(POLL_SECONDS)
    taken = time.perf_counter() - start
    if process.returncode not in FINISHED_STATUSES:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(seconds=taken, megabytes=own_peak / 1e6, worker_megabytes=worker_peak / 1e6)


def _facequal(arguments: tuple[object, ...]) -> list[str]:
    return [sys.executable, "-m", "facequal", *map(str, arguments)]
