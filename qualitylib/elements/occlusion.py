"""What covers the face and the head."""

import math

import cv2

from qualitylib.core.arrays import sigmoid
from qualitylib.elements.registry import LOWER, Family, complement
from qualitylib.face.analysis import Face
from qualitylib.images.sampling import compose, invert, window_matrix

family = Family("Occlusion")

# The standard looks for coverings in aligned x 30:586, y 0:272; an eighth of that size will do.
_ABOVE_EYES, _ABOVE_EYES_SIZE = window_matrix(30, 0, 1 / 8), (70, 34)


def _covering_scalar(share: float) -> float:
    none, all_but, this = (sigmoid(x, 0.02, 0.1) for x in (0, 0.95, share))
    return float(100 * (all_but - this) / (all_but - none))


@family.element("EyesVisible", "share", LOWER, complement, 0x4F)
def eyes_covered(face: Face) -> float:
    """Covered share of the eyes. Clear lenses do not cover."""
    return face.covered("EyesVisible")


@family.element("PeriocularOcclusion", "share", LOWER, complement)
def periocular_covered(face: Face) -> float:
    """Covered share of the eyes, the brows and the skin around them."""
    return face.covered("PeriocularOcclusion")


@family.element("MouthOcclusionPrevention", "share", LOWER, complement, 0x50)
def mouth_covered(face: Face) -> float:
    """Covered share of the lips."""
    return face.covered("MouthOcclusionPrevention")


@family.element("NoseMouthOcclusion", "share", LOWER, complement)
def nose_and_mouth_covered(face: Face) -> float:
    """Covered share of the nose and mouth together."""
    return face.covered("NoseMouthOcclusion")


@family.element("FaceOcclusionPrevention", "share", LOWER, complement, 0x51)
def face_covered(face: Face) -> float:
    """Share of the face, brows to chin, that is covered or outside the picture."""
    return face.covered("FaceOcclusionPrevention")


@family.element("EyeGlassesPresent", "probability", LOWER, complement)
def glasses(face: Face) -> float:
    """Chance that glasses of any kind are worn."""
    return max(float(sigmoid(face.appearance.score("glasses"))), sunglasses(face))


@family.element("SunGlassesPresent", "probability", LOWER, complement)
def sunglasses(face: Face) -> float:
    """Chance that dark glasses are worn."""
    return float(sigmoid(face.appearance.score("sunglasses")))


@family.element("NoHeadCoverings", "share", LOWER, _covering_scalar, 0x5C)
def head_covered(face: Face) -> float:
    """Share of the aligned frame above the eyes that a hat, scarf or hood takes up."""
    seen, aligned = face.appearance, face.aligned
    matrix = compose(compose(_ABOVE_EYES, aligned.matrix), invert(seen.matrix))
    covering = cv2.warpAffine(seen.covering, matrix, _ABOVE_EYES_SIZE)
    share = float((covering * aligned.inside_image(_ABOVE_EYES, _ABOVE_EYES_SIZE)).mean())
    # Patches of hair can pass for cloth; the whole head has to agree that something is worn.
    return share * math.tanh(3 * sigmoid(seen.score("covering")))
