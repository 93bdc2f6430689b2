"""Matching.

All pairs of LFW's `test` images, central face, by `facequal match` and `facequal evaluate matcher`
with MobileFaceNet. The rough alignment is the one behind the set's own table of mated scores, at
its own threshold for the same FMR. The peers' areas are on both splits, as they were published.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.figures import Figure, figure_table
from training.datasets import SHARED, mobilefacenet, rows

PUBLISHED = {"LightQNet": 0.547, "EmbeddingNorm": 0.526}


def facequal(*arguments: object) -> str:
    command = [sys.executable, "-m", "facequal", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def manifest(file: Path, chosen: list[dict], *columns: str) -> Path:
    pl.DataFrame(
        [{"path": row["file"]} | {name: row[name] for name in columns} for row in chosen]
    ).write_csv(file)
    return file


def match_all(images: Path, scores: Path) -> Path:
    facequal(
        "match", images, "--matcher", mobilefacenet().file, "--subject", "central", "-o", scores
    )
    return scores


def run() -> str:
    lfw, test = SHARED / "data" / "lfw", rows("lfw", "test")
    with tempfile.TemporaryDirectory() as scratch:
        scores = match_all(
            manifest(Path(scratch, "lfw.csv"), test, "subject"), Path(scratch, "s.parquet")
        )
        ours = json.loads(facequal("evaluate", "matcher", scores, "--fmr", 0.0001, "--json"))
    rough = pl.read_csv(lfw / "mated_scores.csv").filter(
        pl.col("probe").is_in([r["path"] for r in test])
    )
    figures = [
        Figure(
            "FNMR at an FMR of 0.0001", ours["fnmr"], ours["fnmr_interval"], at_most=0.028, digits=4
        ),
        Figure(
            "The same with the rough alignment",
            np.mean(rough["score"].to_numpy() < 0.4016),
            digits=4,
        ),
    ]
    options = [
        "--quality",
        lfw / "peer_quality.csv",
        "--threshold",
        0.4016,
        "--pair",
        "min",
        "--json",
    ]
    ranked = json.loads(facequal("evaluate", "quality", lfw / "mated_scores.csv", *options))[
        "algorithms"
    ]
    for name, area in PUBLISHED.items():
        measured = ranked[name]["normalised_pauc"]["0.2"]
        figures.append(
            Figure(
                f"{name}'s normalised pAUC", measured, at_least=area - 0.002, at_most=area + 0.002
            )
        )
    return figure_table(figures)
