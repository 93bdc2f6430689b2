"""Our appearance network: what covers the face and head, and what the face shows."""

from dataclasses import dataclass

from qualitylib.core.arrays import Array, frozen, sigmoid
from qualitylib.face.mesh import EYE_CORNERS, Mesh
from qualitylib.images.sampling import Pyramid, view_matrix
from qualitylib.models import onnx

VIEW_SIZE, MAP_SIZE = 160, 40
VIEW_MARGIN = 1.85  # room for a hat
MAPS = ("occluded", "covering")
SCORES = ("face", "glasses", "sunglasses", "covering", "neutral", "strength", "stability")


@dataclass(frozen=True, eq=False)
class Appearance:
    """Probability maps, the matrix from the image to them, raw scores by name, and features."""

    occluded: Array
    covering: Array
    matrix: Array
    scores: Array
    features: Array

    def score(self, name: str) -> float:
        return float(self.scores[SCORES.index(name)])


def head_view(mesh: Mesh, size: int, margin: float = VIEW_MARGIN) -> Array:
    """The upright view that is centred on the eyes."""
    _, side, angle = mesh.square
    return view_matrix(mesh.points[EYE_CORNERS].mean(axis=(0, 1)), margin * side, angle, size)


def look(image: Pyramid, mesh: Mesh) -> Appearance:
    view = image.view(head_view(mesh, VIEW_SIZE), (VIEW_SIZE, VIEW_SIZE))
    maps, scores, features = (output[0] for output in onnx.run("appearance", view[None]))
    # Doubling the logits keeps faint doubt everywhere from adding up to a covered share.
    occluded, covering = frozen(sigmoid(2 * maps))
    return Appearance(
        occluded, covering, head_view(mesh, MAP_SIZE), frozen(scores), frozen(features)
    )
