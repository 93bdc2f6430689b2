"""Eyes and mouth."""

from qualitylib.elements.registry import HIGHER, LOWER, Family, falling, rising
from qualitylib.face.analysis import Face

family = Family("Eyes and mouth")


@family.element("EyesOpen", "ratio", HIGHER, rising(0.02, 0.01), 0x4D)
def eyes_open(face: Face) -> float:
    """Lid gap of the less open eye over the eye-to-chin distance."""
    gap = face.eyes.gaps.min()
    return float(gap) / face.landmarks.eye_chin_distance


@family.element("MouthClosed", "ratio", LOWER, falling(0.2, 0.06), 0x4E)
def mouth_closed(face: Face) -> float:
    """Gap between the lips over the eye-to-chin distance."""
    return face.lip_gap / face.landmarks.eye_chin_distance


@family.element("MouthOpen", "ratio", LOWER, falling(0.15, 0.03))
def mouth_open(face: Face) -> float:
    """Gap between the lips over the eye distance."""
    return face.lip_gap / face.frontal_eye_distance
