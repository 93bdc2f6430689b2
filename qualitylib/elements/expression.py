"""Eyes, mouth and expression."""

from qualitylib.core.arrays import sigmoid
from qualitylib.elements.registry import HIGHER, LOWER, Family, falling, rising
from qualitylib.face.analysis import Face

family = Family("Eyes and mouth")

_FAR_EYE_HIDDEN_DEGREES = 50


def _lip_gap(face: Face) -> float:
    face.require_visible("MouthOcclusionPrevention", "mouth")
    return face.lip_gap


@family.element("EyesOpen", "ratio", HIGHER, rising(0.02, 0.01), 0x4D)
def eyes_open(face: Face) -> float:
    """Lid gap of the less open eye over the eye-to-chin distance; in profile, of the near eye."""
    face.require_visible("EyesVisible", "eyes")
    gaps, yaw = face.eyes.gaps, face.level_yaw
    gap = gaps.min() if abs(yaw) < _FAR_EYE_HIDDEN_DEGREES else gaps[int(yaw < 0)]
    return float(gap) / face.landmarks.eye_chin_distance


@family.element("MouthClosed", "ratio", LOWER, falling(0.2, 0.06), 0x4E)
def mouth_closed(face: Face) -> float:
    """Gap between the lips over the eye-to-chin distance."""
    return _lip_gap(face) / face.landmarks.eye_chin_distance


@family.element("MouthOpen", "ratio", LOWER, falling(0.15, 0.03))
def mouth_open(face: Face) -> float:
    """Gap between the lips over the eye distance."""
    return _lip_gap(face) / face.frontal_eye_distance


@family.element("ExpressionNeutrality", "probability", HIGHER, lambda x: 100 * x, 0x5B)
def neutrality(face: Face) -> float:
    """Chance that the expression is neutral."""
    face.require_visible("MouthOcclusionPrevention", "mouth")
    return float(sigmoid(face.appearance.score("neutral")))
