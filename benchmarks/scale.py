"""Large inputs.

Scores are random and seeded. The memory run lists a picture of one pixel 1,000 and 100,000 times
with a face in every hundredth place, so that it measures the batch and not the networks. Commands
are timed from start to finish.
"""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from sklearn.metrics import det_curve

from benchmarks.figures import Figure, figure_table
from benchmarks.scored import scored
from benchmarks.speed import files_of, measured_command, seconds
from qualitylib.elements import select
from qualitylib.evaluation.rates import Verification
from qualitylib.evaluation.reject import error_versus_reject
from qualitylib.io.vectors import vector_columns


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def arrays(random: np.random.Generator) -> Iterator[Figure]:
    for mated_count in (100_000, 5_000_000):
        mated, others = random.normal(3, 1, mated_count), random.normal(0, 1, 10**7 - mated_count)
        labels, both = np.arange(10**7) < mated_count, np.concatenate([mated, others])

        def ours(mated=mated, others=others) -> object:
            scores = Verification(mated=mated, non_mated=others)
            return scores.det(), scores.eer, scores.auc

        def theirs(labels=labels, both=both) -> object:
            return det_curve(labels, both)

        name = f"DET, EER and AUC of 10 million scores, {mated_count:,} mated, over `det_curve`"
        yield Figure(f"{name}: time", seconds(ours, 3) / seconds(theirs), at_most=0.1)
        yield Figure(f"{name}: memory", peak_bytes(ours) / peak_bytes(theirs), at_most=1)
    quality, errors = random.random(10**6), random.random(10**6) < 0.05
    taken = seconds(lambda: error_versus_reject(quality=quality, errors=errors).pauc(0.2), 5)
    yield Figure("Error versus reject, a million pairs (s)", taken, at_most=0.1)


def matrix(random: np.random.Generator, folder: Path) -> Iterator[Figure]:
    people, scores = np.arange(10_000) // 4, random.standard_normal((10_000, 10_000), np.float32)
    scores[people[:, None] == people] += 5
    np.save(folder / "m.npy", scores)
    pl.DataFrame({"path": np.arange(10_000), "subject": people}).write_csv(folder / "m.csv")
    options = ["--queries", folder / "m.csv", "--report", folder / "m.html"]
    taken, memory, _ = measured_command("evaluate", "matcher", folder / "m.npy", *options)
    yield Figure("A 10,000 × 10,000 matrix, file to report (s)", taken, at_most=30, digits=1)
    yield Figure("Its peak memory (MB)", memory, at_most=2000, digits=0)


def tables(random: np.random.Generator, folder: Path) -> Iterator[Figure]:
    columns = vector_columns(select(None))
    real = pl.DataFrame(scored("muct") + scored("london"), columns)
    vectors = real[random.integers(len(real), size=50_000)].with_columns(
        path=np.arange(50_000).astype(str)
    )
    vectors.write_csv(folder / "v.csv")
    # Groups of 41 images give a million mated pairs.
    first, second = (
        np.add.outer(np.arange(0, 49_970, 41), side).ravel() for side in np.triu_indices(41, 1)
    )
    yaw = vectors["HeadPoseYaw"].to_numpy()
    scores = 0.8 - abs(yaw[first] - yaw[second]) / 300 + random.normal(0, 0.08, len(first))
    pl.DataFrame({"reference": first, "probe": second, "score": scores}).with_columns(
        mated=1
    ).write_csv(folder / "s.csv")
    both = [folder / "s.csv", "--quality", folder / "v.csv"]
    commands = {
        f"`train` on {len(first):,} pairs (s)": (["train", *both, "-o", folder / "r.json"], 60),
        "`evaluate quality` on them, one algorithm (s)": (
            ["evaluate", "quality", *both, "--columns", "Sharpness"],
            None,
        ),
        "`check --vectors` on 50,000 photos (s)": (
            ["check", "--vectors", folder / "v.csv", "-o", folder / "c.csv"],
            None,
        ),
    }
    for name, (command, target) in commands.items():
        yield Figure(name, measured_command(*command)[0], at_most=target, digits=1)


def batch_memory(folder: Path) -> Iterator[Figure]:
    Image.new("RGB", (1, 1)).save(folder / "dot.bmp")
    for count in (1000, 100_000):
        (folder / "list.txt").write_text(
            "\n".join([files_of("lfw")[0], *["dot.bmp"] * 99] * (count // 100))
        )
        _, command, worker = measured_command(
            "score", folder / "list.txt", "-o", folder / f"{count}.csv"
        )
        yield Figure(
            f"{count:,} files: the command's peak memory (MB)", command, at_most=300, digits=0
        )
        yield Figure(f"{count:,} files: a worker's (MB)", worker, at_most=300, digits=0)


def run() -> str:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return figure_table(
            [
                *arrays(random),
                *matrix(random, folder),
                *tables(random, folder),
                *batch_memory(folder),
            ]
        )
