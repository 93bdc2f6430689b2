"""Head pose from the mesh.

With x right, y up and z toward the camera, the head's rotation is Rx(pitch)·Ry(yaw)·Rz(roll).
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.face.mesh import Mesh
from qualitylib.models.kernel import shipped

_GIMBAL_DAMPING = 0.06


@dataclass(frozen=True)
class Pose:
    """Degrees. Positive yaw is nose to the image's right, pitch chin down, roll anticlockwise."""

    yaw: float
    pitch: float
    roll: float

    @property
    def rotation(self) -> Array:
        pitch, yaw, roll = map(math.radians, (self.pitch, self.yaw, self.roll))
        return np.asarray(about(0, pitch) @ about(1, yaw) @ about(2, roll))

    @classmethod
    def from_rotation(cls, rotation: Array) -> "Pose":
        yaw = math.asin(min(max(rotation[0, 2], -1), 1))
        pitch = math.atan2(-rotation[1, 2], rotation[2, 2])
        roll = math.atan2(-rotation[0, 1], rotation[0, 0])
        # Near profile, pitch and roll turn about one axis: only their sum is known, and
        # noise would split it into two large opposite angles.
        side, square = math.copysign(1, yaw), math.cos(yaw) ** 2
        total = math.remainder(pitch + side * roll, math.tau)
        kept = min(1, square * (1 + 4 * _GIMBAL_DAMPING) / (square + _GIMBAL_DAMPING))
        upright = math.pi * round(total / math.pi)
        pitch = kept * pitch + (1 - kept) * (total - upright) / 2
        roll = math.remainder(side * (total - pitch), math.tau)
        return cls(math.degrees(yaw), math.degrees(pitch), math.degrees(roll))


def about(axis: int, angle: float) -> Array:
    """Rotation by `angle` radians about x (0), y (1) or z (2)."""
    return np.asarray(cv2.Rodrigues(np.eye(3)[axis] * angle)[0])


def level_rotation(mesh: Mesh) -> Array:
    """The head's rotation as if the picture were turned to make the face upright."""
    estimate = shipped("pose").predict(mesh.shape().reshape(1, -1)).reshape(3, 3)
    _, left, right = cv2.SVDecomp(estimate.astype(float))
    return np.asarray(left @ right)
