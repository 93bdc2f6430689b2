"""Eyes and mouth."""

import numpy as np

from qualitylib.elements.registry import HIGHER, LOWER, Family, falling, rising
from qualitylib.face.analysis import Face
from qualitylib.face.mesh import LID_PAIRS

family = Family("Eyes and mouth")


def _lip_gap(face: Face) -> float:
    upper, lower = face.landmarks.inner_lips
    return float(np.linalg.norm(upper - lower, axis=1).max())


@family.element("EyesOpen", "ratio", HIGHER, rising(0.02, 0.01), 0x4D)
def eyes_open(face: Face) -> float:
    """Lid gap of the less open eye over the eye-to-chin distance."""
    upper, lower = face.eyes[:, LID_PAIRS[0], :2], face.eyes[:, LID_PAIRS[1], :2]
    gap = np.linalg.norm(upper - lower, axis=2).max(axis=1).min()
    return float(gap) / face.landmarks.eye_chin_distance


@family.element("MouthClosed", "ratio", LOWER, falling(0.2, 0.06), 0x4E)
def mouth_closed(face: Face) -> float:
    """Gap between the lips over the eye-to-chin distance."""
    return _lip_gap(face) / face.landmarks.eye_chin_distance


@family.element("MouthOpen", "ratio", LOWER, falling(0.15, 0.03))
def mouth_open(face: Face) -> float:
    """Gap between the lips over the eye distance."""
    return _lip_gap(face) / face.frontal_eye_distance
