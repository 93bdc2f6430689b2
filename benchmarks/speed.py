"""Speed of scoring.

The whole vector, file to row on one core and eight files at a time as in a batch, as a ratio to the
floor under OFIQ's time: the trunks of three of its nine networks, on its own runtime. The floor is
timed before and after each round, and the median ratio is given. The large pictures are enlarged
London portraits with added noise.
"""

import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil
from PIL import Image

from benchmarks.figures import Figure, figure_table
from benchmarks.matching import facequal
from qualitylib import Assessor
from qualitylib.batch.pool import CHUNK, run_chunk
from qualitylib.batch.scoring import Scoring
from qualitylib.degradation import pixels
from qualitylib.images.decode import load_image
from qualitylib.io.inputs import Input
from training.datasets import ROOT, SHARED, rows

floor = runpy.run_path(str(SHARED / "bench" / "ofiq_floor.py"))["floor_milliseconds"]


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(rounds))


def measured_command(*arguments: object) -> tuple[float, float, float]:
    """Seconds, and the peak resident megabytes of the command and of its largest worker."""
    start, peaks = time.perf_counter(), [0, 0]
    command = [sys.executable, "-m", "facequal", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            workers = [each.memory_info().rss for each in process.children()]
            peaks = np.maximum(peaks, [process.memory_info().rss, max(workers, default=0)])
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    if process.returncode not in (0, 3):
        raise RuntimeError(f"{command} ended with {process.returncode}")
    return time.perf_counter() - start, peaks[0] / 1e6, peaks[1] / 1e6


def against_floor(
    name: str, files: list, target: float | None, rounds: int = 1, size: int = CHUNK
) -> Figure:
    job, items = Scoring(Assessor()), [Input(str(file), str(file)) for file in files]
    if any(row["status"] != "ok" for ((row,),) in run_chunk(job, items[:1])):
        raise RuntimeError(f"{files[0]} was not assessed")
    floors, times = [floor()], []
    chunks = [items[first : first + size] for first in range(0, len(items), size)]
    for _ in range(rounds):
        times.append(
            1000 * seconds(lambda: [run_chunk(job, chunk) for chunk in chunks]) / len(items)
        )
        floors.append(floor())
    ratios = [(floors[i] + floors[i + 1]) / 2 / each for i, each in enumerate(times)]
    label = f"{name}: times the floor ({statistics.median(times):.1f} ms an image)"
    return Figure(label, statistics.median(ratios), at_least=target, digits=2)


def files_of(name: str, **wanted: str) -> list[str]:
    return [row["file"] for row in rows(name, "test", **wanted)]


def odd_pictures(folder: Path) -> list[Figure]:
    portrait, random = load_image(files_of("london", view="front")[0]).rgb, np.random.default_rng(0)
    crowd = np.array([load_image(file).rgb for file in files_of("lfw")[::20][:48]])

    def enlarged(height: int) -> np.ndarray:
        return pixels.noise(
            cv2.resize(portrait[:, 169:1181], (height * 3 // 4, height)), 2, random, colourless=True
        )

    pictures = {
        "12-megapixel JPEG": (enlarged(4000), "jpg", 1),
        "48-megapixel JPEG": (enlarged(8000), "jpg", None),
        "Thumbnail, 96 px": (
            cv2.resize(portrait, (96, 96), interpolation=cv2.INTER_AREA),
            "jpg",
            None,
        ),
        "Group of 48": (np.vstack([np.hstack(row) for row in np.split(crowd, 6)]), "jpg", None),
        "JPEG 2000, 413 × 531": (
            cv2.resize(portrait[:, 150:1200], (413, 531), interpolation=cv2.INTER_AREA),
            "jp2",
            None,
        ),
    }
    figures = []
    for name, (rgb, suffix, target) in pictures.items():
        Image.fromarray(rgb).save(
            file := folder / f"picture.{suffix}", quality=90, quality_layers=[20]
        )
        figures.append(against_floor(name, [file] * 4, target))
    return figures


def run() -> str:
    lfw, photo = files_of("lfw"), ROOT / "fixtures/portraits/hopper.jpg"
    figures = [
        against_floor("LFW", lfw[::5], 8, 5),
        against_floor("LFW, one image at a time", lfw[::5], 8, 5, size=1),
        against_floor("MUCT", files_of("muct"), 6, 3),
        against_floor("London", files_of("london", view="front"), 4, 3),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        figures += odd_pictures(Path(scratch))
        Path(scratch, "list.txt").write_text("\n".join(lfw * 2))
        command = ["score", Path(scratch, "list.txt"), "-o", Path(scratch, "out.csv"), "--workers"]
        one, two = (measured_command(*command, workers) for workers in (1, 2))
    return figure_table(
        [
            *figures,
            Figure(
                f"Two workers over one, {2 * len(lfw)} files with start-up",
                one[0] / two[0],
                at_least=1.85,
                digits=2,
            ),
            Figure("A worker's peak memory (MB)", two[2], at_most=300, digits=0),
            Figure(
                "One image from a cold start (s)",
                seconds(lambda: facequal("score", photo), 5),
                at_most=0.8,
                digits=2,
            ),
            Figure("`--help` (s)", seconds(lambda: facequal("--help"), 5), at_most=0.25, digits=2),
        ]
    )
