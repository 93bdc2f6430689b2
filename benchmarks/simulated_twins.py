"""Twins made from two sitters: one's shape and coarse appearance, the other's skin."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from qualitylib import Assessor
from qualitylib.core.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.images.decode import load_image
from training.datasets import rows

# Detail finer than a Gaussian of this many eye distances is the donor's.
SPLIT = 0.01  # leaves a blurred copy of each of the sitter's moles
MARKS_SPLIT = 0.03  # swaps the moles whole
WINDOW = np.s_[275:1175, 275:1075]
GRID_STEP = 10


@dataclass(frozen=True)
class Portrait:
    rgb: Array
    points: Array
    eye_distance: float


def portrait(file: str) -> Portrait:
    """The middle of a frontal London image, with its mesh."""
    rgb = np.ascontiguousarray(load_image(file).rgb[WINDOW])
    face = Assessor().faces(rgb)[0]
    return Portrait(rgb, face.mesh.points[:, :2], face.frontal_eye_distance)


def sitters(split: str) -> list[tuple[str, str, str]]:
    """Each sitter's neutral and smiling file, and the smiling file of a donor of like looks."""
    front = rows("london", split, view="front")
    front.sort(key=lambda row: (row["gender"], row["ethnicity"], row["subject"]))
    neutral = [row["file"] for row in front if row["expression"] == "neutral"]
    smiling = [row["file"] for row in front if row["expression"] == "smiling"]
    donors = smiling[1:] + smiling[:1]
    return list(zip(neutral, smiling, donors, strict=True))


def shrunk(rgb: Array, scale: float) -> Array:
    """The image with its sides multiplied by `scale`."""
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def grafted(shape: Portrait, skin: Portrait, split: float = SPLIT) -> Array:
    """Put one portrait's skin on another's face.

    Args:
        shape: Gives the shape and the coarse appearance.
        skin: Gives the fine detail. With `shape` again, the result is the genuine image after
            the same treatment.
        split: The deviation of the Gaussian that parts coarse from fine, in eye distances.

    Returns:
        An RGB image that has been through JPEG.
    """
    # A turn and a shift resample the genuine image too, everywhere.
    turn = cv2.getRotationMatrix2D((400, 450), 1.5, 1.0)
    points = shape.points @ turn[:, :2].T + turn[:, 2] + 0.4
    sigma = split * shape.eye_distance
    coarse = cv2.GaussianBlur(_warped(shape, points), (0, 0), sigma)
    donor = _warped(skin, points)
    mixed = coarse + donor - cv2.GaussianBlur(donor, (0, 0), sigma)
    return pixels.jpeg(pixels.to_bytes(mixed), 92)


def _warped(source: Portrait, points: Array) -> Array:
    """By a thin-plate spline, which shares nothing with the registration under test."""
    height, width = source.rgb.shape[:2]
    grid_shape = (height // GRID_STEP, width // GRID_STEP)
    cells = np.indices(grid_shape)[::-1].reshape(2, -1).T
    spline = RBFInterpolator(points, source.points, smoothing=100)
    moved = spline((cells + 0.5) * GRID_STEP - 0.5).reshape(*grid_shape, 2)
    places = cv2.resize(moved.astype(np.float32), (width, height))
    warped = cv2.remap(source.rgb, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return warped.astype(np.float32)
