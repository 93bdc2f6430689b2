"""Faces, pose and landmarks.

A missed face counts as a wrong count, and as an estimate of 0 for angles and lengths. The pose
regressor was fitted on the other half of AFLW2000 and of London, so those errors flatter it;
Pointing'04 is a set that it never saw, whose truth is only the angle that sitters were asked for.
"""

import math
from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure, estimate, figure_table, table
from benchmarks.scored import column, people, scored
from training.datasets import points, rows

ANGLES = ("Yaw", "Pitch", "Roll")


def detection() -> Iterator[Figure]:
    for name, target in {"london": 1, "muct": 1, "lfw": 1, "aflw2000": 0.99, "cfp": 0.99}.items():
        vectors = scored(name)
        found = column(vectors, "TotalFacesPresent") > 0
        yield estimate(
            f"Face found, {name}", np.mean, found, people=people(vectors), at_least=target
        )
    for name, target in {"fddb": 0.88, "no_face": 0.99}.items():
        right = column(scored(name), "TotalFacesPresent") == column(scored(name), "face_count")
        yield estimate(
            f"Count exactly right, {name} ({len(right)})", np.mean, right, at_least=target
        )


def pose() -> Iterator[Figure]:
    vectors = scored("aflw2000")
    # The set's signs are the opposite of ours.
    errors = [column(vectors, f"HeadPose{a}", 0) + column(vectors, a.lower()) for a in ANGLES]
    errors = np.abs((np.transpose(errors) + 180) % 360 - 180)
    for angle, error in zip(ANGLES, errors.T, strict=True):
        yield estimate(f"{angle} error, AFLW2000 (°)", np.mean, error, digits=2)
    yield estimate("Mean of the three (°)", np.mean, errors, at_most=4.0, digits=2)
    near = errors[np.abs(column(vectors, "yaw")) <= 45]
    yield estimate("Mean of the three within ±45° of yaw (°)", np.mean, near, at_most=2.5, digits=2)

    unseen = [
        v
        for v in scored("pointing04")
        if abs(float(v["yaw"])) <= 45 and abs(float(v["pitch"])) <= 30
    ]
    for angle in ANGLES[:2]:
        error = abs(column(unseen, f"HeadPose{angle}", 0) + column(unseen, angle.lower()))
        name = f"{angle} error, Pointing'04 within ±45° of yaw and ±30° of pitch (°)"
        yield estimate(name, np.mean, error, people=people(unseen), digits=2)

    side = [v for v in scored("london") if v["view"].endswith("profile")]
    yaws = column(side, "HeadPoseYaw", 0) * [1 if "right" in v["view"] else -1 for v in side]
    name = "Median profile yaw, London (°)"
    yield estimate(name, np.median, yaws, people=people(side), at_least=75, digits=1)
    front = [v for v in scored("london") if v["view"] == "front"]
    name, pitches = "Median frontal pitch, London (°)", column(front, "HeadPosePitch")
    yield estimate(name, np.median, pitches, people=people(front), at_least=-3, at_most=3, digits=1)


def eye_distance() -> Figure:
    measured = {vector["path"]: vector["InterEyeDistance"] or 0 for vector in scored("london")}
    errors = []
    for row in rows("london", "test", "landmarks.csv"):
        truth = math.dist(points(row, 18, 22).mean(axis=0), points(row, 23, 27).mean(axis=0))
        errors.append(100 * abs(measured[row["path"]] / truth - 1))
    return estimate("InterEyeDistance error, London (%)", np.mean, errors, at_most=2, digits=2)


def by_group() -> str:
    neutral = [v for v in scored("london") if (v["view"], v["expression"]) == ("front", "neutral")]
    names, sitters, found = ("HeadPosePitch", "EyesOpen", "MouthOpen"), [], []
    for group in sorted({v["ethnicity"] for v in neutral}):
        own = [v for v in neutral if v["ethnicity"] == group]
        sitters.append(
            [group, len(own), *(f"{np.median(column(own, name)):z.3f}" for name in names)]
        )
    for race in sorted({v["race"] for v in scored("fairface")}):
        counts = column([v for v in scored("fairface") if v["race"] == race], "TotalFacesPresent")
        found.append([race, len(counts), f"{np.mean(counts > 0):.3f}"])
    medians = table(["Neutral London sitters", "People", *(f"Median {n}" for n in names)], sitters)
    return f"{medians}\n\n{table(['FairFace', 'Images', 'Face found'], found)}"


def run() -> str:
    return f"{figure_table([*detection(), *pose(), eye_distance()])}\n\n{by_group()}"
