"""Our detail network: blur, noise and compression, from the face's own pixels."""

import math
from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.face.landmarks import Landmarks
from qualitylib.images.sampling import Pyramid
from qualitylib.models import onnx

PATCH = 96
PIXEL_BLUR = 0.42  # what sampling alone does to a perfect edge
# The network gives log(value + offset) for each of these.
OUTPUTS = ("blur", "defocus", "motion", "noise", "quantisation")
OFFSETS = np.array([0.2, 0.2, 2.0, 1.0, 8.0], np.float32)
# Blur on a larger face is read from a halved copy, where it still fits a patch.
MAX_EYE_DISTANCE = 280


@dataclass(frozen=True)
class Detail:
    """Widths are Gaussian deviations in the image's own pixels."""

    blur: float  # of every cause together
    defocus: float  # the part that is equal in all directions
    motion: float  # length of a straight smear
    noise: float  # deviation in 8-bit levels
    quantisation: float  # per cent of JPEG's standard tables that would do as much harm


def patch_centres(marks: Landmarks) -> Array:
    """Eyes and mouth have edges on every face, where smooth skin has none."""
    centres = np.vstack([marks.eye_centres, marks.inner_lips.mean(axis=(0, 1))])
    return centres if marks.eye_chin_distance > PATCH else centres.mean(axis=0, keepdims=True)


def patch(rgb: Array, centre: Array) -> Array:
    """Untouched pixels around a point, moved inside the image and mirrored if that is too small."""
    room = np.maximum(np.array(rgb.shape[1::-1]) - PATCH, 0)
    left, top = np.clip(np.rint(centre - PATCH / 2), 0, room).astype(int)
    cut = rgb[top : top + PATCH, left : left + PATCH]
    missing = (0, PATCH - cut.shape[0]), (0, PATCH - cut.shape[1]), (0, 0)
    return cut if cut.shape[:2] == (PATCH, PATCH) else np.pad(cut, missing, "symmetric")


def inspect(image: Pyramid, marks: Landmarks, eye_distance: float) -> Detail:
    def read(level: int) -> Array:
        patches = [patch(image.level(level), centre / 2**level) for centre in patch_centres(marks)]
        (outputs,) = onnx.run("detail", np.stack(patches))
        # Each patch also says how wrong it expects to be.
        logs, log_errors = outputs[:, : len(OUTPUTS)], outputs[:, len(OUTPUTS) : 2 * len(OUTPUTS)]
        mean = np.average(logs, axis=0, weights=np.exp(-2 * log_errors))
        return np.asarray(np.maximum(np.exp(mean) - OFFSETS, 0))

    values = read(0)
    if (level := math.ceil(math.log2(eye_distance / MAX_EYE_DISTANCE))) > 0:
        values[:3] = read(level)[:3] * 2**level
    return Detail(*values.tolist())
