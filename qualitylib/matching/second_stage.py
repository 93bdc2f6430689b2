"""The skin-texture check that follows a match, and the gate that says when it cannot tell."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from qualitylib.arrays import Array
from qualitylib.assessor import measure
from qualitylib.compliance.profile import Limit, Profile
from qualitylib.compliance.verdict import judge
from qualitylib.elements import ELEMENTS
from qualitylib.face.analysis import Face
from qualitylib.matching import texture

# Set from the fall-off on simulated twins (docs/benchmarks.md).
GATE = Profile(
    "texture",
    (
        Limit("InterEyeDistance", min=120),
        Limit("Sharpness", min=0.38),
        Limit("CompressionArtifacts", min=0.5),
        Limit("Noise", max=5),
        Limit("HeadPoseYaw", -25, 25),
    ),
)
DECISIONS = ("same", "lookalike", "different", "undetermined")
MAX_POSE_DIFFERENCE = 15
LOOKALIKE_BELOW, SAME_FROM = 4.2, 4.5


@dataclass(frozen=True, eq=False)
class Skin:
    """A face's texture and level rotation, or else what to recapture."""

    texture: Array | None
    rotation: Array
    fault: str = ""


@dataclass(frozen=True)
class Outcome:
    """`same`, `lookalike`, `different` or `undetermined`, and for the last, why."""

    decision: str
    texture_score: float | None = None
    reason: str = ""


def gate_fault(values: Mapping[str, object]) -> str:
    return "; ".join(map(str, judge(values, GATE).findings))


def skin_of(face: Face) -> Skin:
    values = {limit.element: measure(ELEMENTS[limit.element], face).native for limit in GATE.limits}
    fault = gate_fault(values)
    return Skin(None if fault else texture.extract(face), face.level_rotation, fault)


def second_stage(score: float, threshold: float | None, first: Skin, second: Skin) -> Outcome:
    """Texture is only asked about pairs that the matcher accepts."""
    if math.isnan(score):
        return Outcome("undetermined", reason="cannot tell: an image failed to enrol")
    if threshold is None:
        return Outcome("undetermined", reason="cannot tell: the matcher needs a --threshold")
    if score < threshold:
        return Outcome("different")
    if first.texture is None or second.texture is None:
        faults = (
            f"{place} image, {skin.fault}"
            for place, skin in (("first", first), ("second", second))
            if skin.fault
        )
        return Outcome("undetermined", reason=f"cannot tell: {'; '.join(faults)}")
    apart = math.degrees(math.acos(np.clip(first.rotation[:, 2] @ second.rotation[:, 2], -1, 1)))
    if apart > MAX_POSE_DIFFERENCE:
        reason = f"cannot tell: the heads point {apart:.0f}° apart, so face the camera in both"
        return Outcome("undetermined", reason=reason)
    if math.isnan(found := round(texture.texture_score(first.texture, second.texture), 3)):
        return Outcome("undetermined", reason="cannot tell: too little skin is bare, so uncover it")
    if LOOKALIKE_BELOW <= found < SAME_FROM:
        reason = (
            "cannot tell: the skin agrees only faintly, so retake both sharper and in like light"
        )
        return Outcome("undetermined", found, reason)
    return Outcome("same" if found >= SAME_FROM else "lookalike", found)
