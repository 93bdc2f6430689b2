"""MediaPipe's 468-point face mesh."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from qualitylib.core.arrays import Array, frozen
from qualitylib.images.sampling import Pyramid, invert, scale_of, transform, view_matrix
from qualitylib.models import FOLDER, litert

# Mesh indices. Left and right are as seen in an upright image.
EYE_CORNERS = np.array([[33, 133], [263, 362]])  # outer, inner
FOREHEAD, NOSE_TIP, CHIN = 10, 4, 152
EARS = np.array([234, 454])
MOUTH_CORNERS = np.array([61, 291])
INNER_LIPS = np.array([[81, 13, 311], [178, 14, 402]])  # upper, lower
LIP_MIDLINE = np.array([0, 13, 14, 17])  # top to bottom
OUTER_LIPS = np.array([
    61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146,
])  # fmt: skip
JAW = np.array([
    127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152,
    377, 400, 378, 379, 365, 397, 288, 361, 323, 454, 356,
])  # fmt: skip
NOSE = np.array([6, 129, 2, 358, NOSE_TIP])
NOSTRILS = np.array([48, 98, 2, 327, 278, 1])
EYE_RIMS = np.array([[33, 145, 133, 159], [263, 374, 362, 386]])
BROWS = np.array([70, 63, 105, 66, 107, 336, 296, 334, 293, 300])

_MESH_SIZE = 192
_MESH_MARGIN = 1.5  # the framing that the network was trained on
_FRAMING_TOLERANCE = 0.15


@dataclass(frozen=True, eq=False)
class Mesh:
    """468 × 3 points in image pixels (depth grows away from the camera), and a presence logit."""

    points: Array
    presence: float
    framed: tuple[Array, float, float] | None = None  # the square that the network was shown

    @cached_property
    def angle(self) -> float:
        """Clockwise turn of the face in radians, from the eye line and the midline."""
        across = self.points[EYE_CORNERS[1, 0]] - self.points[EYE_CORNERS[0, 0]]
        down = self.points[CHIN] - self.points[FOREHEAD]
        return math.atan2(across[1] - 0.5 * down[0], across[0] + 0.5 * down[1])

    @cached_property
    def square(self) -> tuple[Array, float, float]:
        """Centre, side and angle of the smallest upright square around the face."""
        angle = self.angle
        turn = view_matrix((0, 0), 1, angle, 1)
        upright = turn[:, :2] @ self.points[:, :2].T
        low, high = upright.min(axis=1), upright.max(axis=1)
        return (low + high) / 2 @ turn[:, :2], float((high - low).max()), angle

    @property
    def well_framed(self) -> bool:
        """Whether the network was shown nearly the square that it then asked for."""
        if self.framed is None:
            return False
        (centre, side, angle), (shown_centre, shown_side, shown_angle) = self.square, self.framed
        turn = math.remainder(angle - shown_angle, math.tau)
        drift = math.hypot(math.dist(centre, shown_centre), side - shown_side) / side
        return math.hypot(drift, turn / 2) < _FRAMING_TOLERANCE

    def shape(self) -> Array:
        """The points with position, size and in-plane turn removed."""
        points = self.points - self.points.mean(axis=0)
        points[:, :2] = points[:, :2] @ view_matrix((0, 0), 1, self.angle, 1)[:, :2].T
        return np.asarray(points / math.sqrt(np.square(points).sum() / len(points)))


def fit_mesh(
    image: Pyramid, centre: Array, side: float, angle: float, *, mirror: bool = False
) -> Mesh:
    """Run the mesh network on a face square. If `mirror`, left and right indices are swapped."""
    matrix = view_matrix(centre, _MESH_MARGIN * side, angle, _MESH_SIZE, mirror=mirror)
    raw, presence = litert.run("face_landmark", image.view(matrix, (_MESH_SIZE,) * 2, extend=True))
    return Mesh(
        _to_image(matrix, raw.reshape(-1, 3)), float(presence.item()), (centre, side, angle)
    )


def refine_mesh(image: Pyramid, rough: Mesh) -> Mesh:
    """The mean of a plain fit and a mirrored one, which has less noise and no favourite side."""
    plain = rough if rough.well_framed else fit_mesh(image, *rough.square)
    mirrored = fit_mesh(image, *plain.square, mirror=True)
    points = (plain.points + mirrored.points[mirror_order()]) / 2
    return Mesh(frozen(points), (plain.presence + mirrored.presence) / 2)


@cache
def mirror_order() -> Array:
    """For each mesh point, the index of its twin on the other side of the face."""
    return np.asarray(np.load(FOLDER / "mirror_order.npy"))


def _to_image(matrix: Array, raw: Array) -> Array:
    # The networks count from a pixel's corner.
    flat = transform(invert(matrix), raw[:, :2] - 0.5)
    return np.column_stack([flat, raw[:, 2] / scale_of(matrix)])
