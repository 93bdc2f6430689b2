"""How many faces there are."""

import statistics

from qualitylib.core.errors import UnmeasurableError
from qualitylib.elements.registry import HIGHER, LOWER, Family, complement, rising
from qualitylib.face.analysis import Face

family = Family("Faces")

# Where most of several faces are barely large enough to find, others were too small.
_CROWD = 4
_BARELY_FOUND_PIXELS = 24


@family.element("TotalFacesPresent", "count", 1)
def total_faces(face: Face) -> float:
    """Faces in the picture, bystanders and cut faces included."""
    count = len(face.boxes)
    typical_side = statistics.median(box.area for box in face.boxes) ** 0.5
    if count >= _CROWD and typical_side < _BARELY_FOUND_PIXELS:
        raise UnmeasurableError(f"there are at least {count} faces, too small to count them all")
    return count


@family.element("SingleFacePresent", "ratio", LOWER, complement, 0x4C)
def second_face_size(face: Face) -> float:
    """Area of the second-largest face over that of the largest; 0 for one face."""
    areas = sorted((box.area for box in face.boxes), reverse=True)
    return areas[1] / areas[0] if len(areas) > 1 else 0.0


@family.element("LandmarkConfidence", "log odds", HIGHER, rising(5, 5))
def landmark_confidence(face: Face) -> float:
    """How sure the mesh network is of the face. Below 5, lengths and angles are rough."""
    return face.mesh.presence
