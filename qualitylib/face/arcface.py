"""The 112 × 112 crop that ArcFace-style networks take."""

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.face.analysis import Face

SIZE = (112, 112)
_POINTS = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)


def arcface_matrix(five_points: Array) -> Array:
    """The least-squares similarity transform from eyes, nose tip and mouth corners."""
    points = five_points[:, 0] + 1j * five_points[:, 1]
    centred = points - points.mean()
    turn = np.vdot(centred, _POINTS) / np.vdot(centred, centred).real
    shift = _POINTS.mean() - turn * points.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def arcface_crop(face: Face) -> Array:
    """The face as ArcFace-style networks take it: aligned, 112 × 112 × 3, in 8-bit RGB.

    Where the mesh is lost, the detector's points align it.
    """
    return face.pyramid.view(arcface_matrix(face.located.landmarks.five_points), SIZE)


def crop_and_mirror(face: Face) -> Array:
    """The `arcface_crop` and its mirror image, over which our own networks are averaged."""
    crop = arcface_crop(face)
    return np.stack([crop, cv2.flip(crop, 1)])
