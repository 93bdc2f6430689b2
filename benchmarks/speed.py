"""Speed of scoring.

File to row on one core, as a ratio to the floor under OFIQ's time: three of its nine networks'
trunks, on its own runtime. The floor is timed before and after each of five rounds, and the
median ratio is given.
"""

import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2

from benchmarks.figures import Figure, figure_table
from qualitylib import Assessor
from qualitylib.batch.scoring import Scoring
from qualitylib.tables.inputs import Input
from training.datasets import SHARED, rows


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command_seconds(*arguments: object) -> float:
    command = [sys.executable, "-m", "facequal", *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def against_floor(name: str, files: list[str], assessor: Assessor, target: float) -> Figure:
    floor = runpy.run_path(str(SHARED / "bench" / "ofiq_floor.py"))["floor_milliseconds"]
    job, items = Scoring(assessor), [Input(file, Path(file)) for file in files]
    job(items[0])
    floors, times = [floor()], []
    for _ in range(5):
        times.append(1000 * seconds(lambda: [job(item) for item in items]) / len(items))
        floors.append(floor())
    ratios = [(floors[i] + floors[i + 1]) / 2 / each for i, each in enumerate(times)]
    label = f"{name}: times the floor ({statistics.median(times):.1f} ms an image)"
    return Figure(label, statistics.median(ratios), at_least=target, digits=1)


def run() -> str:
    cv2.setNumThreads(1)
    lfw = [row["file"] for row in rows("lfw", "test")[::5]]
    cold = statistics.median(command_seconds("score", lfw[0]) for _ in range(5))
    return figure_table(
        [
            against_floor("LFW", lfw, Assessor(), 128 / 11),
            Figure("One image from a cold start (s)", cold, at_most=1, digits=2),
        ]
    )
