"""Vectors, network features and templates of face sets and of damaged copies."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from qualitylib import ELEMENTS, Assessor
from qualitylib.assessment.unified import head_features
from qualitylib.core.arrays import Array
from qualitylib.degradation.kinds import Original, degrade
from qualitylib.elements import VERSION
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.statistics import codes
from qualitylib.face.analysis import Face
from qualitylib.images.decode import load_image
from training.composites import cutouts, spread
from training.datasets import Row, mobilefacenet, parallel, remembered, rows

MEASURED = [name for name in ELEMENTS if name != "UnifiedQualityScore"]
# Levels that run from harmless to ruinous.
DAMAGE = {
    "defocus": (0.02, 0.16),
    "motion": (0.1, 0.6),
    "resolution": (0.04, 0.2),
    "noise": (5, 60),
    "jpeg": (2, 25),
    "exposure": (2, 6.5),
    "occlusion": (0.8, 2.0),
}
IN_EYE_DISTANCES = ("defocus", "motion", "resolution")
EXPOSURE_FACTORS = [-1, -1, 0.55]  # too dark twice as often as too bright
OCCLUDERS = ["face_mask", "sunglasses", "hand", "object"]


@dataclass(frozen=True)
class MeasuredFace:
    """The main face of one of a set's images.

    Attributes:
        row: The image's row in its set's manifest.
        damage: The kind that was done to it; empty for the original.
        natives: Each element's native value, or NaN.
        features: What the unified score's head reads.
        template: MobileFaceNet's.
    """

    row: Row
    damage: str
    natives: dict[str, float]
    features: Array
    template: Array


def damaged_copy(row: Row, face: Face) -> tuple[str, Array]:
    """A kind of damage that the image's path seeds, and the pixels after it."""
    random = np.random.default_rng(list(row["path"].encode()))
    kind = str(random.choice(list(DAMAGE)))
    level = spread(random, *DAMAGE[kind])
    if kind in IN_EYE_DISTANCES:
        level = float(np.clip(level * face.frontal_eye_distance, 1, 100))
    if kind == "exposure":
        level *= random.choice(EXPOSURE_FACTORS)
    occluder = str(random.choice(OCCLUDERS))
    original = Original(load_image(row["file"]), cutouts(occluder), occluder)
    original.face = face
    return kind, degrade(original, kind, level, random.integers(2**31)).rgb


def measure_face(row: Row, *, damaged: bool) -> MeasuredFace | None:
    """The central face of an image or of a damaged copy; None if there is none."""
    assessor = Assessor(MEASURED, "central")
    faces = assessor.faces(row["file"])
    damage = ""
    if faces and damaged:
        damage, pixels = damaged_copy(row, faces[0])
        faces = assessor.faces(pixels)
    if not faces:
        return None
    face = faces[0]
    natives = assessor.assess_faces([face])[0].natives
    return MeasuredFace(
        row=row,
        damage=damage,
        natives={name: np.nan if native is None else native for name, native in natives.items()},
        features=head_features(face),
        template=mobilefacenet().template(face),
    )


def measured_faces(name: str, split: str, damaged_every: int = 0) -> list[MeasuredFace]:
    """A set's faces or, with `damaged_every`, damaged copies of every n-th."""

    def measure_all() -> list[MeasuredFace]:
        chosen = rows(name, split)[:: damaged_every or 1]
        faces = parallel(partial(measure_face, damaged=damaged_every > 0), chosen)
        return [face for face in faces if face is not None]

    return remembered(f"measured_{VERSION}_{name}_{split}_{damaged_every}", measure_all)


def mated_pairs(faces: Sequence[MeasuredFace]) -> Comparisons:
    """Each image against its subject's other undamaged images in the same set, by MobileFaceNet."""
    by_subject = defaultdict(list)
    for index, face in enumerate(faces):
        by_subject[face.row["set"], face.row["subject"]].append(index)
    pairs = []
    for images in by_subject.values():
        pairs += [pair for pair in product(images, images) if _is_compared(faces, *pair)]
    reference, probe = np.array(pairs).T
    units = np.array([face.template / np.linalg.norm(face.template) for face in faces], float)
    scores = np.einsum("nd,nd->n", units[reference], units[probe])
    return Comparisons(scores, np.ones(len(scores), bool), reference, probe)


def _is_compared(faces: Sequence[MeasuredFace], reference: int, probe: int) -> bool:
    if faces[reference].damage or faces[reference].row["path"] == faces[probe].row["path"]:
        return False
    # Two undamaged images are compared once, and not in both orders.
    return reference < probe or bool(faces[probe].damage)


def native_columns(faces: Sequence[MeasuredFace]) -> dict[str, Array]:
    """Each element's native values, by face."""
    return {name: np.array([face.natives[name] for face in faces]) for name in MEASURED}


def subjects_of(faces: Sequence[MeasuredFace]) -> Array:
    """Each face's subject, as a number."""
    return codes([face.row["subject"] for face in faces])
