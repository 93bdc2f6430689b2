"""How many faces there are."""

from qualitylib.elements.registry import HIGHER, LOWER, Family, complement, rising
from qualitylib.face.analysis import Face

family = Family("Faces")


@family.element("TotalFacesPresent", "count", 1)
def total_faces(face: Face) -> float:
    """Faces in the picture, bystanders and cut faces included."""
    return len(face.boxes)


@family.element("SingleFacePresent", "ratio", LOWER, complement, 0x4C)
def second_face_size(face: Face) -> float:
    """Area of the second-largest face over that of the largest; 0 for one face."""
    areas = sorted((box.area for box in face.boxes), reverse=True)
    return areas[1] / areas[0] if len(areas) > 1 else 0.0


@family.element("LandmarkConfidence", "log odds", HIGHER, rising(5, 5))
def landmark_confidence(face: Face) -> float:
    """How sure the mesh network is of the face. Below 5, lengths and angles are rough."""
    return face.mesh.presence
