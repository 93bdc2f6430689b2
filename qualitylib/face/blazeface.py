"""Face candidates in one square view, from MediaPipe's BlazeFace networks."""

import math
from dataclasses import dataclass

import numpy as np

from qualitylib.core.arrays import Array, sigmoid
from qualitylib.images.sampling import Pyramid, invert, scale_of, transform, view_matrix
from qualitylib.models.runtime import run_litert

_SAME_FACE_OVERLAP = 0.3


@dataclass(frozen=True, eq=False)
class Candidate:
    """A square box with six points: eyes, nose, mouth and ears, in image pixels."""

    logit: float
    centre: Array
    side: float
    points: Array

    @property
    def angle(self) -> float:
        """Clockwise turn of the face in radians, from eyes and mouth, so that profiles work."""
        left_eye, right_eye, _, mouth = self.points[:4]
        across, down = right_eye - left_eye, mouth - (left_eye + right_eye) / 2
        return math.atan2(across[1] - down[0], across[0] + down[1])


def overlap(centre: Array, side: float, centres: Array, sides: Array | float) -> Array:
    """Intersection over union of one square with others."""
    reach = np.asarray(sides)[..., None] / 2
    low = np.maximum(centre - side / 2, centres - reach)
    high = np.minimum(centre + side / 2, centres + reach)
    shared = np.maximum(high - low, 0).prod(axis=-1)
    return np.asarray(shared / (side**2 + np.square(sides) - shared))


class BlazeFace:
    def __init__(self, name: str, size: int, grids: tuple[tuple[int, int], ...]) -> None:
        """`grids` gives, for each layer of anchors, its stride and the anchors in a cell."""
        self._name, self._size = name, size
        layers = []
        for stride, count in grids:
            cells = np.indices((size // stride,) * 2)[::-1].reshape(2, -1).T
            layers.append(np.repeat((cells + 0.5) * stride - 0.5, count, axis=0))
        self._anchors = np.concatenate(layers)

    def detect(
        self, image: Pyramid, centre: Array, side: float, angle: float, min_logit: float
    ) -> list[Candidate]:
        """Candidates in a view, best first. Overlapping anchors are averaged."""
        matrix = view_matrix(centre, side, angle, self._size)
        raw, logits = run_litert(self._name, image.view(matrix, (self._size,) * 2), signed=True)
        kept = np.flatnonzero(logits[:, 0] > min_logit)
        kept = kept[raw[kept, 2] > 0]
        logits, raw = logits[kept, 0], raw[kept].reshape(-1, 8, 2)
        points = transform(invert(matrix), raw + self._anchors[kept, None])
        sides = raw[:, 1, 0] / scale_of(matrix)
        found = []
        while len(logits):
            best = logits.argmax()
            same = overlap(points[best, 0], sides[best], points[:, 0], sides) > _SAME_FACE_OVERLAP
            weights = sigmoid(logits[same]) / sigmoid(logits[same]).sum()
            mean = np.einsum("a,apc->pc", weights, points[same])
            mean_side = float(weights @ sides[same])
            found.append(Candidate(float(logits[best]), mean[0], mean_side, mean[2:]))
            logits, points, sides = logits[~same], points[~same], sides[~same]
        return found


FULL_RANGE = BlazeFace("face_detection_full_range_sparse", 192, ((4, 1),))
SHORT_RANGE = BlazeFace("face_detection_short_range", 128, ((8, 2), (16, 6)))
