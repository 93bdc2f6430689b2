"""Blur, noise and compression.

Frontal London portraits at full size, damaged by `facequal degrade` at its default levels, all
people pooled. Six tied levels cap Spearman's correlation at 0.986. Only the middle of each
picture is damaged and scored, to save time.
"""

from functools import partial

import numpy as np

from benchmarks.figures import estimate, figure_table, table
from benchmarks.scored import column
from qualitylib import Assessor
from qualitylib.degradation.kinds import KINDS, Original, degrade
from qualitylib.evaluation.statistics import spearman
from qualitylib.images.decode import Picture, load_image
from training.datasets import Row, parallel, rows

# Kind, element, the sign that the correlation should have, and its target.
PAIRS = (
    ("defocus", "Sharpness", -1, 0.92),
    ("resolution", "Sharpness", -1, 0.92),
    ("motion", "MotionBlur", 1, 0.92),
    ("noise", "Noise", 1, 0.92),
    ("jpeg", "CompressionArtifacts", 1, 0.92),
    ("jpeg2000", "CompressionArtifacts", -1, 0.92),
    ("defocus", "Defocus", 1, None),
    ("resolution", "Resolution", -1, None),
)
NAMES = sorted({name for _, name, _, _ in PAIRS})


def damaged(kinds: tuple[str, ...], row: Row) -> list[dict]:
    original, found = Original(Picture(load_image(row["file"]).rgb[379:1099, 355:995])), []
    for kind in kinds:
        for level in KINDS[kind].levels:
            rgb = degrade(original, kind, level, list(row["path"].encode())).rgb
            values = {name: each.native for name, each in Assessor(NAMES).assess(rgb).items()}
            found.append(row | values | {"kind": kind, "level": level})
    return found


def run(split: str = "test") -> str:
    kinds = tuple(dict.fromkeys(kind for kind, *_ in PAIRS))
    portraits = rows("london", split, view="front", expression="neutral")
    every = [v for each in parallel(partial(damaged, kinds), portraits) for v in each]
    figures = []
    for kind, name, sign, target in PAIRS:
        part = [v for v in every if v["kind"] == kind]
        levels, values = column(part, "level"), sign * column(part, name, 0)
        label, people = f"{name} under {kind}, Spearman's size", [v["subject"] for v in part]
        figures.append(estimate(label, spearman, levels, values, people=people, at_least=target))

    def medians(label: str, **wanted: object) -> list[str]:
        part = [v for v in every if all(v[key] == value for key, value in wanted.items())]
        return [label, *(f"{np.nanmedian(column(part, name)):.2f}" for name in NAMES)]

    groups = sorted({v["ethnicity"] for v in every})
    cases = [medians(f"Clean, {g}", kind="noise", level=0, ethnicity=g) for g in groups]
    for kind, level in (
        ("defocus", 3),
        ("motion", 15),
        ("noise", 16),
        ("resolution", 4),
        ("jpeg", 15),
    ):
        cases.append(medians(f"{kind} {level}", kind=kind, level=level))
    return f"{figure_table(figures)}\n\n{table(['Median', *NAMES], cases)}"
