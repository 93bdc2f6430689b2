"""Eyes, mouth, glasses and occlusion.

A face that is missed, or a value that is not measured, counts as the worst answer. The labels of
`fairface_attributes` are model-labelled. The pasted occluders are cut-outs of the `test` split.
Small groups make wide intervals.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, estimate, figure_table, table
from benchmarks.scored import column, people, scored, vector
from qualitylib.degradation.kinds import Original, degrade
from qualitylib.degradation.occluders import load_cutout
from qualitylib.evaluation.elements import presence_auc
from qualitylib.evaluation.statistics import spearman
from qualitylib.face.zones import ZONES
from qualitylib.images.decode import Picture, load_image
from training.datasets import Row, named_point, parallel, rows

# Element, set, label, the values that mean present and absent, and the target for the AUC.
DETECTIONS = (
    ("EyesOpen", "eye_state", "eyes_open", ["1"], ["0"], 0.98),
    ("EyeGlassesPresent", "fairface_attributes", "glasses", ["clear", "sun"], ["none"], 0.99),
    ("EyeGlassesPresent", "muct", "glasses", ["1"], ["0"], 0.99),
    ("SunGlassesPresent", "fairface_attributes", "glasses", ["sun"], ["none", "clear"], 0.99),
    ("NoseMouthOcclusion", "medical_masks", "face_mask", ["worn"], ["none"], 0.98),
    ("NoseMouthOcclusion", "fairface_attributes", "occluder", ["hand", "object"], ["none"], 0.92),
    (
        "FaceOcclusionPrevention",
        "fairface_attributes",
        "occluder",
        ["hand", "object"],
        ["none"],
        0.92,
    ),
    ("NoHeadCoverings", "fairface_attributes", "head_covering", ["hat", "scarf"], ["none"], 0.96),
    ("ExpressionNeutrality", "london", "expression", ["neutral"], ["smiling"], 0.99),
)


def labelled(split: str, name: str, label: str, yes: list[str], no: list[str]) -> tuple:
    chosen = [
        v for v in scored(name, split) if v[label] in yes + no and v.get("view", "front") == "front"
    ]
    return chosen, np.array([v[label] in yes for v in chosen])


def detections(split: str) -> Iterator[Figure]:
    for element, name, label, yes, no, target in DETECTIONS:
        chosen, truth = labelled(split, name, label, yes, no)
        title = f"{element}, AUC on {name} ({truth.sum()} of {len(truth)} {' or '.join(yes)})"
        yield estimate(
            title,
            presence_auc,
            column(chosen, element),
            truth,
            people=people(chosen),
            at_least=target,
        )


def masks_found(split: str) -> Iterator[Figure]:
    chosen, truth = labelled(split, "medical_masks", "face_mask", ["worn"], ["none"])
    covered = column(chosen, "NoseMouthOcclusion")
    found = ~np.isnan(covered)
    yield estimate("Face found, medical_masks", np.mean, found)
    yield estimate(
        "NoseMouthOcclusion, AUC on those that were found",
        presence_auc,
        covered[found],
        truth[found],
    )


def lips_and_light(split: str) -> Iterator[Figure]:
    def length(row: Row, *ends: str) -> float:
        return math.dist(*(named_point(row, end) for end in ends))

    frontal = [v for v in scored("muct", split) if v["camera"] == "a"]
    truth = [
        length(v, "upper_lip_bottom", "lower_lip_top") / length(v, "eye_l", "eye_r")
        for v in frontal
    ]
    # An unmeasured mouth is as wrong as it can be: an answer of 0 would suit most sitters.
    errors = abs(column(frontal, "MouthOpen", 1) - truth)
    yield estimate(
        "MouthOpen error, MUCT camera a", np.nanmean, errors, people=people(frontal), at_most=0.025
    )

    lit = [
        v
        for v in scored("yale_b", split)
        if abs(int(v["elevation"])) <= 20 and abs(int(v["azimuth"])) <= 70
    ]
    found = column(lit, "TotalFacesPresent") > 0
    yield estimate("Face found, Yale B", np.mean, found, people=people(lit), at_least=0.95)
    uniformity, azimuths = column(lit, "IlluminationUniformity"), abs(column(lit, "azimuth"))
    worst = azimuths > np.median(azimuths)
    pair = np.where(np.isnan(uniformity), worst, uniformity), azimuths
    title = "IlluminationUniformity against the azimuth's size, Spearman"
    yield estimate(title, spearman, *pair, people=people(lit), at_most=-0.88)


def pasted_errors(row: Row) -> list[list[float]]:
    picture = Picture(np.ascontiguousarray(load_image(row["file"]).rgb[::2, ::2]))
    random, errors = np.random.default_rng(list(row["path"].encode())), []
    for kind in ("face_mask", "sunglasses", "hand", "cloth", "object"):
        cutouts = [load_cutout(Path(r["file"])) for r in rows("occluders", row["split"], kind=kind)]
        damaged = degrade(
            Original(picture, cutouts, kind),
            "occlusion",
            random.uniform(0.8, 1.8),
            random.integers(2**31),
        )
        measured = vector(damaged.rgb)
        errors.append([abs(column([measured], name, 2)[0] - damaged.truth[name]) for name in ZONES])
    return np.minimum(errors, 1).tolist()


def shares(split: str) -> Iterator[Figure]:
    frontal = [v for v in scored("london", split) if v["view"] == "front"]
    every = np.array(parallel(pasted_errors, frontal))
    errors, missed = every.mean(axis=1), (every == 1).all(axis=2)
    yield estimate("Face missed under a pasted occluder", np.mean, missed, people=people(frontal))
    yield estimate("Mean error of the five shares where it was found", np.mean, every[~missed])
    for name, error in zip(ZONES, errors.T, strict=True):
        yield estimate(
            f"{name} error, pasted occluders", np.mean, error, people=people(frontal), at_most=0.05
        )
    for group in sorted({v["ethnicity"] for v in frontal}):
        own = [v for v in frontal if v["ethnicity"] == group]
        worst = max(ZONES, key=lambda name: column(own, name, 1).mean())
        title = f"Clean faces, {group} ({len(own)}): highest mean share, {worst}"
        yield estimate(title, np.mean, column(own, worst, 1), people=people(own), at_most=0.03)


def by_group(split: str) -> str:
    """AUCs within each race, and false alarms within each set of bare faces."""
    tasks = [each for each in DETECTIONS if each[1] == "fairface_attributes"]
    lines = []
    for race in sorted({v["race"] for v in scored("fairface_attributes", split)}):
        cells = [race]
        for element, name, label, yes, no, _ in tasks:
            chosen, truth = labelled(split, name, label, yes, no)
            own = np.array([v["race"] == race for v in chosen])
            auc = presence_auc(column(chosen, element)[own], truth[own])
            cells.append(f"{auc:.3f} ({truth[own].sum()}/{own.sum()})")
        lines.append(cells)
    bare = {"fairface_attributes": ("occluder", "none"), "medical_masks": ("face_mask", "none")}
    bare |= {"london": ("view", "front"), "muct": ("camera", "a"), "yale_b": ("azimuth", "0")}
    alarms = []
    for name, (label, value) in bare.items():
        covered = column(
            [v for v in scored(name, split) if v[label] == value], "NoseMouthOcclusion"
        )
        alarms.append(
            [name, len(covered), f"{np.nanmedian(covered):.3f}", f"{np.mean(covered > 0.2):.3f}"]
        )
    return "\n\n".join(
        [
            table(["AUC (present/all)", *(task[0] for task in tasks)], lines),
            "Had the network learnt which set an image came from, bare faces would look covered in "
            "the sets that hold the occluders. It never saw MUCT or Yale B.",
            table(["Bare faces", "Images", "Median NoseMouthOcclusion", "Share over 0.2"], alarms),
        ]
    )


def run(split: str = "test") -> str:
    figures = [*detections(split), *masks_found(split), *lips_and_light(split), *shares(split)]
    return f"{figure_table(figures)}\n\n{by_group(split)}"
