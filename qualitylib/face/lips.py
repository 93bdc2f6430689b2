"""The gap between the lips. The mesh alone takes full or dark lips for an open mouth."""

import math

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.face.mesh import LIP_MIDLINE, Mesh
from qualitylib.images.sampling import (
    Pyramid,
    compose,
    scale_of,
    transform,
    view_matrix,
    window_matrix,
)
from qualitylib.models.kernel import KernelRegressor, shipped

_SIZE = 64
# Shares of the face over which the mesh takes over: the regressor has seen no yawns.
_WIDE_OPEN = (0.1, 0.18)
ROWS = np.arange(8, 56)
_NEIGHBOURS = ROWS[:, None] + np.array([-6, -3, -1, 0, 1, 3, 6])


def mouth_view(mesh: Mesh) -> Array:
    """A level view of the mouth, wide enough for a yawn."""
    top, upper, lower, bottom = mesh.points[LIP_MIDLINE, :2]
    side = max(0.32 * mesh.square[1], 1.4 * float(np.linalg.norm(top - bottom)))
    return view_matrix((upper + lower) / 2, side, mesh.angle, _SIZE)


def row_features(image: Pyramid, mesh: Mesh) -> Array:
    """For each row across the mouth: its place among the mesh's lips, and the tones near it."""
    matrix = mouth_view(mesh)
    strip = image.view(compose(window_matrix(24, 0, 1), matrix), (16, _SIZE), extend=True)
    logs = cv2.log(strip + np.float32(8))
    (red, green, blue), grey = (
        cv2.reduce(logs, 1, cv2.REDUCE_AVG)[:, 0].T,
        cv2.transform(logs, np.full((1, 3), 1 / 3)),
    )
    tones = np.stack(
        [red + green + blue, 3 * grey.std(axis=1), 4 * (red - green), 4 * (green - blue)], 1
    )
    # Relative to this mouth, so that skin tone and light cancel.
    tones = (tones - tones.mean(axis=0)) / (tones.std(axis=0) + 0.03)
    lips = transform(matrix, mesh.points[LIP_MIDLINE, :2])[:, 1]
    offsets = (ROWS[:, None] - lips) / 4
    return np.hstack([3 * np.tanh(offsets), offsets / 3, tones[_NEIGHBOURS].reshape(len(ROWS), -1)])


def open_rows(model: KernelRegressor, features: Array) -> float:
    """How many rows lie between the lips; faint votes are noise."""
    return float(np.clip((model.predict(features) - 0.2) / 0.55, 0, 1).sum())


def lip_gap(image: Pyramid, mesh: Mesh) -> float:
    """In pixels."""
    counted = open_rows(shipped("lips"), row_features(image, mesh)) / scale_of(mouth_view(mesh))
    meshed = math.dist(*mesh.points[LIP_MIDLINE[1:3], :2])
    return float(np.interp(meshed / mesh.square[1], _WIDE_OPEN, (counted, meshed)))
