"""Our eye network: lids that close, and the pupil."""

import math
from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array, frozen, sigmoid
from qualitylib.face.mesh import EYE_CORNERS, Mesh
from qualitylib.images.sampling import Pyramid, invert, transform, view_matrix
from qualitylib.models import onnx

VIEW_SIZE = (48, 32)
EYE_WIDTH = 28  # pixels between the corners in that view
# An outline starts at the outer corner, and reaches the inner one by the lower lid.
CORNERS = [0, 8]
UPPER_LID, LOWER_LID = slice(15, 8, -1), slice(1, 8)


@dataclass(frozen=True, eq=False)
class Eyes:
    """Left and right: 16 outline points, the pupil, and the widest gap of the lids in pixels."""

    lids: Array
    pupils: Array
    gaps: Array


def eye_view(mesh: Mesh, side: int, size: tuple[int, int] = VIEW_SIZE) -> Array:
    """The matrix that shows an eye level. The right one (1) is mirrored to look like the left."""
    outer, inner = mesh.points[EYE_CORNERS[side]]
    across = (outer - inner) if side else (inner - outer)
    reach, angle = math.dist(outer, inner) / EYE_WIDTH, math.atan2(across[1], across[0])
    matrix = view_matrix((outer + inner) / 2, reach, angle, 1, mirror=bool(side))
    matrix[:, 2] += (np.array(size) - 1) / 2
    return matrix


def fit_eyes(image: Pyramid, mesh: Mesh) -> Eyes:
    matrices = [eye_view(mesh, side) for side in (0, 1)]
    views = np.stack([image.view(matrix, VIEW_SIZE, extend=True) for matrix in matrices])
    outputs, open_logits = onnx.run("eyes", views)
    points = np.stack([transform(invert(m), p) for m, p in zip(matrices, outputs, strict=True)])
    gaps = np.linalg.norm(points[:, UPPER_LID] - points[:, LOWER_LID], axis=2)[:, 2:5].max(axis=1)
    # A regression never quite closes the lids, so the network also says whether they are apart.
    return Eyes(frozen(points[:, :16]), frozen(points[:, 16]), frozen(gaps * sigmoid(open_logits)))
