"""Twins made from two sitters: one's shape and coarse appearance, the other's skin."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from qualitylib import Assessor
from qualitylib.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.images.decode import load_image
from training.datasets import rows

SPLIT = 0.01  # of the eye distance
WINDOW = np.s_[275:1175, 275:1075]


@dataclass(frozen=True)
class Portrait:
    rgb: Array
    points: Array
    eye_distance: float


def portrait(file: str) -> Portrait:
    rgb = np.ascontiguousarray(load_image(file).rgb[WINDOW])
    face = Assessor().faces(rgb)[0]
    return Portrait(rgb, face.mesh.points[:, :2], face.frontal_eye_distance)


def sitters(split: str) -> list[tuple[str, str, str]]:
    """Each sitter's neutral and smiling file, and the smiling file of a donor of like looks."""
    front = sorted(
        rows("london", split, view="front"),
        key=lambda r: (r["gender"], r["ethnicity"], r["subject"]),
    )
    neutral, smiling = (
        [r["file"] for r in front if r["expression"] == e] for e in ("neutral", "smiling")
    )
    return list(zip(neutral, smiling, smiling[1:] + smiling[:1], strict=True))


def _warped(source: Portrait, points: Array) -> Array:
    """By a thin-plate spline, which shares nothing with the registration under test."""
    height, width = source.rgb.shape[:2]
    grid = (np.indices((height // 10, width // 10))[::-1].reshape(2, -1).T + 0.5) * 10 - 0.5
    moved = RBFInterpolator(points, source.points, smoothing=100)(grid).reshape(height // 10, -1, 2)
    places = cv2.resize(moved.astype(np.float32), (width, height))
    return cv2.remap(source.rgb, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def grafted(shape: Portrait, skin: Portrait) -> Array:
    """With `skin` the same portrait, this is the genuine image after the same treatment."""
    # A turn and a shift resample the genuine image too, everywhere.
    turn = cv2.getRotationMatrix2D((400, 450), 1.5, 1.0)
    points, sigma = shape.points @ turn[:, :2].T + turn[:, 2] + 0.4, SPLIT * shape.eye_distance
    coarse, fine = (_warped(each, points).astype(np.float32) for each in (shape, skin))
    mixed = cv2.GaussianBlur(coarse, (0, 0), sigma) + fine - cv2.GaussianBlur(fine, (0, 0), sigma)
    return pixels.jpeg(pixels.to_bytes(mixed), 92)
