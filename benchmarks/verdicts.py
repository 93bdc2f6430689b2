"""Verdicts under the `icao` profile.

Neutral frontal London portraits are cropped from their own marked points so that the head takes
three quarters of the height. Each defect is then added alone; it is caught if the photo is not
accepted and the right reason is listed. "Dark" is the self-reported Black sitters. On FairFace, an
exposure or colour reason counts as a rejection whatever the verdict.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.figures import Figure, estimate, figure_table, table
from benchmarks.scored import column, scored, vector
from qualitylib import Assessor
from qualitylib.compliance.profile import load_profile
from qualitylib.compliance.verdict import judge
from qualitylib.core.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.degradation.kinds import Original, degrade
from qualitylib.degradation.occluders import load_cutout
from qualitylib.evaluation.fairness import rejection_gap, worst_share
from qualitylib.images.decode import Picture, load_image
from qualitylib.images.sampling import view_matrix
from training.datasets import Row, named_point, parallel, rows

REASONS = {
    "blur of 3 px": "blur",
    "motion of 15 px": "blur",
    "two stops under": "under_exposed",
    "two stops over": "over_exposed",
    "JPEG quality 10": "compression",
    "grey": "colour",
    "second face": "multiple_faces",
    "20° of roll": "pose",
    "50 px between the eyes": "resolution",
    "off centre": "framing",
    "too far": "framing",
    "mask": "occlusion",
    "sunglasses": "glasses",
    "busy background": "background",
    "smiling": "expression",
    "three-quarter": "pose",
}
EXPOSURE_AND_COLOUR = {"under_exposed", "over_exposed", "colour"}


def framed(
    rgb: Array, eyes: Array, chin: Array, turn: float = 0, shift: float = 0, room: float = 1
) -> Array:
    height = round(2 * np.linalg.norm(chin - eyes) / 0.75 * room)
    size = np.array([round(0.78 * height), height])
    matrix = view_matrix(np.rint(eyes), 1, turn, 1)
    matrix[:, 2] += np.rint(size * [0.5 + shift, 0.44])
    return cv2.warpAffine(
        rgb, matrix, size.tolist(), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def before_scene(rgb: Array, scene: Array) -> Array:
    """Replace the studio's backdrop, the light grey that reaches the top edge."""
    smooth = cv2.GaussianBlur(rgb, (0, 0), 1.5)
    regions = cv2.connectedComponents(
        np.uint8((np.ptp(smooth, axis=2) < 12) & (smooth.min(axis=2) > 140))
    )[1]
    backdrop = np.isin(regions, regions[:20]) & (regions > 0)
    return np.where(
        backdrop[..., None], cv2.resize(scene, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC), rgb
    )


def versions(row: Row) -> Iterator[tuple[str, Array]]:
    random, split = np.random.default_rng(list(row["path"].encode())), row["split"]

    def any_of(name: str, **wanted: str) -> str:
        choices = rows(name, split, **wanted)
        return choices[random.integers(len(choices))]["file"]

    left, right, chin = (named_point(row, name) for name in ("eye_l", "eye_r", "chin"))
    whole = load_image(row["file"]).rgb, (left + right) / 2, chin
    clean = framed(*whole)
    yield "clean", clean
    yield "blur of 3 px", pixels.defocus(clean, 3)
    yield "motion of 15 px", pixels.motion_blur(clean, 15, random.uniform(0, np.pi))
    yield "two stops under", pixels.relight(clean, -2)
    yield "two stops over", pixels.relight(clean, 2)
    yield "JPEG quality 10", pixels.jpeg(clean, 10)
    crowded = clean.copy()
    crowded[-200:, :200] = cv2.resize(load_image(any_of("lfw")).rgb[45:205, 45:205], (200, 200))
    yield "second face", crowded
    yield "20° of roll", framed(*whole, turn=np.radians(random.choice([-20, 20])))
    scale = 50 / np.linalg.norm(right - left)
    yield (
        "50 px between the eyes",
        cv2.resize(clean, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA),
    )
    yield "off centre", framed(*whole, shift=random.choice([-0.1, 0.1]))
    yield "too far", framed(*whole, room=1.5)
    for name, kind in (("mask", "face_mask"), ("sunglasses", "sunglasses")):
        original = Original(
            Picture(clean), [load_cutout(Path(any_of("occluders", kind=kind)))], kind
        )
        yield name, degrade(original, "occlusion", 1).rgb
    scenes = [load_image(any_of("no_face")).rgb for _ in range(3)]  # some show only sky or water
    yield (
        "busy background",
        before_scene(clean, max(scenes, key=lambda rgb: cv2.Canny(rgb, 80, 160).mean())),
    )
    yield "grey", pixels.grey(clean)
    for name, view, expression in (
        ("smiling", "front", "smiling"),
        ("three-quarter", "left_3quarter", "neutral"),
    ):
        rgb = load_image(
            any_of("london", subject=row["subject"], view=view, expression=expression)
        ).rgb
        marks = Assessor().faces(rgb)[0].landmarks  # these views have no marked points
        yield name, framed(rgb, marks.eye_midpoint, marks.chin)


def vectors_of(row: Row) -> dict[str, dict]:
    return {name: vector(rgb) for name, rgb in versions(row)}


def fairness(split: str) -> list[Figure]:
    faces, profile = [v for v in scored("fairface", split) if v["status"] == "ok"], load_profile()
    races = np.array([v["race"] for v in faces])
    found = (judge(v, profile).findings for v in faces)
    rejected = np.array(
        [
            any(f.reason in EXPOSURE_AND_COLOUR and f.value is not None for f in each)
            for each in found
        ]
    )
    ours = rejection_gap(rejected, races)
    theirs = rejection_gap(worst_share(column(faces, "LuminanceMean"), ours.rate), races)
    return [
        Figure(f"FairFace ({len(faces)}): share with an exposure or colour reason", ours.rate),
        Figure(
            "Largest gap between its groups, against shuffled labels",
            ours.gap,
            at_most=ours.chance_gap,
        ),
        Figure("The gap of a LuminanceMean rule that rejects as many", theirs.gap),
        Figure("Our gap over that rule's", ours.gap / theirs.gap, at_most=1 / 3),
    ]


def run(split: str = "test") -> str:
    sitters, profile = rows("london", split, view="front", expression="neutral"), load_profile()
    checks = [
        {n: judge(v, profile, v["status"]) for n, v in each.items()}
        for each in parallel(vectors_of, sitters)
    ]
    clean, groups = (
        [each["clean"] for each in checks],
        np.array([row["ethnicity"] for row in sitters]),
    )
    other = np.array([bool(set(each.reasons) - {"pose"}) for each in clean])
    figures = [
        estimate(
            "Clean portraits rejected",
            np.mean,
            [c.verdict == "reject" for c in clean],
            at_most=0.05,
        ),
        estimate("Clean portraits with a reason other than pose", np.mean, other, at_most=0.1),
        estimate(
            "Clean portraits accepted",
            np.mean,
            [c.verdict == "accept" for c in clean],
            at_least=0.6,
        ),
    ]
    for tone, own in (("dark", groups == "black"), ("light", groups != "black")):
        for name, reason in REASONS.items():
            caught = np.array([reason in each[name].reasons for each in checks])[own]
            figures.append(
                Figure(
                    f"Caught: {name}, {tone} ({caught.sum()} of {len(caught)})",
                    caught.mean(),
                    at_least=0.95,
                    digits=2,
                )
            )
    figures = figures[:3] + fairness(split) + sorted(figures[3:], key=lambda figure: figure.name)
    lines = []
    for group in np.unique(groups):
        counts = Counter(c.verdict for c, g in zip(clean, groups, strict=True) if g == group)
        lines.append(
            [
                group,
                *(counts[v] for v in ("accept", "review", "reject")),
                other[groups == group].sum(),
            ]
        )
    header = ["Clean portraits", "Accept", "Review", "Reject", "Reason other than pose"]
    return f"{figure_table(figures)}\n\n{table(header, lines)}"
