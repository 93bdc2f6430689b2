"""The standard's landmarks and lengths, picked from the mesh and the eye contours."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from qualitylib.core.arrays import Array, frozen
from qualitylib.face import mesh as indices
from qualitylib.face.eyes import CORNERS, Eyes
from qualitylib.images.sampling import transform

# Mean ratios of marked lengths to the networks', on the fit half of the London set.
_CHIN_STRETCH = 1.005
_EYE_SPREAD = 1.004


@dataclass(frozen=True, eq=False)
class Landmarks:
    """(x, y) in pixels. Left comes before right, as seen in an upright face."""

    eye_centres: Array  # 2: the midpoint of each eye's corners
    lids: Array  # 2 × 16: each eye's outline
    nose_tip: Array
    nose: Array  # bridge, wings, base and tip
    mouth_corners: Array  # 2
    inner_lips: Array  # 2 × 3: upper points, and the lower points that face them
    outer_lips: Array  # 20
    chin: Array
    outline: Array  # jaw and brows, whose hull is the landmarked region

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, frozen(getattr(self, field.name)))

    @classmethod
    def from_mesh(cls, points: Array, eyes: Eyes) -> "Landmarks":
        flat, lids = points[:, :2], eyes.lids
        centres = lids[:, CORNERS].mean(axis=1)
        middle = centres.mean(axis=0)
        return cls(
            eye_centres=middle + _EYE_SPREAD * (centres - middle),
            lids=lids,
            nose_tip=flat[indices.NOSE_TIP],
            nose=flat[indices.NOSE],
            mouth_corners=flat[indices.MOUTH_CORNERS],
            inner_lips=flat[indices.INNER_LIPS],
            outer_lips=flat[indices.OUTER_LIPS],
            chin=middle + _CHIN_STRETCH * (flat[indices.CHIN] - middle),
            outline=flat[np.concatenate([indices.JAW, indices.BROWS])],
        )

    def transformed(self, matrix: Array) -> "Landmarks":
        return Landmarks(*(transform(matrix, getattr(self, f.name)) for f in fields(self)))

    @cached_property
    def eye_midpoint(self) -> Array:
        """The standard's m."""
        return frozen((self.eye_centres[0] + self.eye_centres[1]) / 2)

    @cached_property
    def eye_distance(self) -> float:
        """The standard's D: between the eye centres, as seen in the image."""
        return math.dist(*self.eye_centres)

    @cached_property
    def eye_chin_distance(self) -> float:
        """The standard's T."""
        return math.dist(self.eye_midpoint, self.chin)

    @cached_property
    def eye_mouth_distance(self) -> float:
        """The standard's E."""
        return math.dist(self.eye_midpoint, self.inner_lips[:, 1].mean(axis=0))

    @cached_property
    def five_points(self) -> Array:
        """Eyes, nose tip and mouth corners, on which faces are aligned."""
        return frozen(np.vstack([self.eye_centres, self.nose_tip, self.mouth_corners]))
