"""Vectors, network features and templates of face sets and of damaged copies."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from qualitylib import ELEMENTS, Assessor
from qualitylib.assessment.unified import head_features
from qualitylib.core.arrays import Array
from qualitylib.degradation.kinds import Original, degrade
from qualitylib.elements import VERSION
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.images.decode import load_image
from training.composites import cutouts, spread
from training.datasets import Row, mobilefacenet, parallel, remembered, rows

MEASURED = [name for name in ELEMENTS if name != "UnifiedQualityScore"]
# Levels that run from harmless to ruinous. Lengths are in eye distances.
DAMAGE = {
    "defocus": (0.02, 0.16), "motion": (0.1, 0.6), "resolution": (0.04, 0.2), "noise": (5, 60),
    "jpeg": (2, 25), "exposure": (2, 6.5), "occlusion": (0.8, 2.0),
}  # fmt: skip


@dataclass(frozen=True)
class Seen:
    row: Row
    damage: str
    natives: dict[str, float]
    features: Array
    template: Array


def see(damaged: bool, row: Row) -> Seen | None:
    assessor, kind = Assessor(MEASURED, "central"), ""
    faces = assessor.faces(row["file"])
    if faces and damaged:
        random = np.random.default_rng(list(row["path"].encode()))
        kind = str(random.choice(list(DAMAGE)))
        level = spread(random, *DAMAGE[kind])
        if kind in ("defocus", "motion", "resolution"):
            level = float(np.clip(level * faces[0].frontal_eye_distance, 1, 100))
        level *= random.choice([-1, -1, 0.55]) if kind == "exposure" else 1
        worn = str(random.choice(["face_mask", "sunglasses", "hand", "object"]))
        original = Original(load_image(row["file"]), cutouts(worn), worn)
        original.face = faces[0]
        faces = assessor.faces(degrade(original, kind, level, random.integers(2**31)).rgb)
    if not faces:
        return None
    (result,) = assessor.assess_faces(faces[:1])
    natives = {
        name: np.nan if each.native is None else each.native for name, each in result.items()
    }
    return Seen(row, kind, natives, head_features(faces[0]), mobilefacenet().template(faces[0]))


def seen(name: str, split: str, damaged_every: int = 0) -> list[Seen]:
    """A set's faces or, with `damaged_every`, damaged copies of every n-th."""

    def look() -> list[Seen]:
        chosen = rows(name, split)[:: damaged_every or 1]
        return list(filter(None, parallel(partial(see, bool(damaged_every)), chosen)))

    return remembered(f"seen_{VERSION}_{name}_{split}_{damaged_every}", look)


def mated_pairs(faces: list[Seen]) -> Comparisons:
    """Each image against its person's other clean images in the same set, by MobileFaceNet."""
    people: dict[tuple[str, str], list[int]] = {}
    for index, face in enumerate(faces):
        people.setdefault((face.row["set"], face.row["subject"]), []).append(index)
    reference, probe = np.array(
        [
            (a, b)
            for own in people.values()
            for a in own
            for b in own
            if not faces[a].damage
            and (a < b or faces[b].damage)
            and faces[a].row["path"] != faces[b].row["path"]
        ]
    ).T
    units = np.array([face.template / np.linalg.norm(face.template) for face in faces], float)
    scores = np.einsum("nd,nd->n", units[reference], units[probe])
    return Comparisons(scores, np.ones(len(scores), bool), reference, probe)


def values(faces: list[Seen]) -> dict[str, Array]:
    return {name: np.array([face.natives[name] for face in faces]) for name in MEASURED}
