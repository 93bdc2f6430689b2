"""Our hint network: where small faces might be, so that empty tiles need no search."""

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.images.sampling import Pyramid, invert, transform, window_matrix
from qualitylib.models.runtime import run_onnx

STRIDE = 8
FACE_PIXELS = (7, 44)  # the sizes that it answers to
_TILE_PIXELS = 176  # a tile's side in the network's view: what the detector finds there, it sees
_MIN_LOGIT = -2.0


def face_hints(image: Pyramid, tile: float) -> Array:
    """Points of the image that may be the centre of a face which a tile of this side would show."""
    matrix = window_matrix(0, 0, _TILE_PIXELS / tile)
    width, height = (
        STRIDE * (int(side * matrix[0, 0]) // STRIDE + 1) for side in (image.width, image.height)
    )
    (logits,) = run_onnx("hints", image.view(matrix, (width, height))[None])
    cells = np.argwhere(logits[0] > _MIN_LOGIT)[:, ::-1]
    return transform(invert(matrix), (cells + 0.5) * STRIDE - 0.5)
