"""Skin texture: pores, moles and fine lines, without the face's shape or colour."""

from functools import cache

import cv2
import numpy as np

from qualitylib.arrays import Array
from qualitylib.face import mesh as indices
from qualitylib.face.aligned import filled, hull
from qualitylib.face.analysis import Face
from qualitylib.images.sampling import transform
from qualitylib.models import FOLDER

SIZE, EYE_DISTANCE = (448, 560), 200  # of the common layout
_NODE_STEP = 16
_REACH = 28  # how far a mesh point pulls on the layout
_FINE, _COARSE = 0.7, 1.1  # the band that is kept, as Gaussian deviations
_PATCH, _STRIDE, _SEARCH = 32, 16, 12
_LEAST_PATCHES = 100
_BEST_SHARE = 0.12  # expression and light spoil many patches
_GREY_LEVELS = 32  # a standard deviation, as stored


@cache
def layout() -> Array:
    """Where the mesh's points lie in the common layout: a mean frontal face."""
    return np.asarray(np.load(FOLDER / "texture_layout.npy"))


@cache
def _nodes() -> tuple[Array, Array]:
    """Moving-least-squares weights that carry a grid along with the mesh, and the skin's mask."""
    points, (width, height) = layout(), SIZE
    grid = (
        np.indices((height // _NODE_STEP, width // _NODE_STEP))[::-1].reshape(2, -1).T + 0.5
    ) * _NODE_STEP - 0.5
    offsets = points - grid[:, None]
    pull = 1 / (1 + np.square(offsets).sum(axis=2) / _REACH**2) ** 3
    basis = np.concatenate([np.ones_like(pull)[..., None], offsets], axis=2)
    weighted = basis.transpose(0, 2, 1) * pull[:, None]
    weights = np.linalg.solve(weighted @ basis, weighted)[:, 0]

    def grown(outline: Array, margin: int) -> Array:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * abs(margin) + 1,) * 2)
        return (cv2.dilate if margin > 0 else cv2.erode)(filled(hull(outline), SIZE), disc) > 0

    skin = (
        grown(points, -10)
        & ~grown(points[indices.OUTER_LIPS], 10)
        & ~grown(points[indices.NOSTRILS], 6)
    )
    for brow, eye in zip(indices.BROWS.reshape(2, -1), indices.EYE_RIMS, strict=True):
        skin &= ~grown(points[np.concatenate([brow, eye])], 12)
    return weights, skin


def extract(face: Face) -> Array:
    """Fine detail in the common layout, as int8; −128 where there is no bare skin."""
    weights, skin = _nodes()
    nodes = (weights @ face.mesh.points[:, :2]).reshape(SIZE[1] // _NODE_STEP, -1, 2)
    places = cv2.resize(nodes.astype(np.float32), SIZE)
    depth = max(int(face.frontal_eye_distance / (0.9 * EYE_DISTANCE)).bit_length() - 1, 0)
    rgb = cv2.remap(
        face.pyramid.level(depth), (places + 0.5) / 2**depth - 0.5, None, cv2.INTER_CUBIC
    )
    # In logarithms, a mole is as deep on dark skin as on light.
    logs = cv2.log(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) + np.float32(8))
    band = cv2.GaussianBlur(logs, (0, 0), _FINE) - cv2.GaussianBlur(logs, (0, 0), _COARSE)
    # Equal contrast everywhere, or one crease would outweigh a patch of pores.
    band /= np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 3)) + 1e-3

    seen, image = face.appearance, face.pyramid
    cells = transform(seen.matrix, nodes).astype(np.float32)
    covered = cv2.resize(cv2.remap(seen.occluded, cells, None, cv2.INTER_LINEAR), SIZE) > 0.3
    inside = cv2.inRange(places, np.zeros(2), np.array([image.width - 1.0, image.height - 1.0])) > 0
    levels = np.clip(np.rint(_GREY_LEVELS * band), -127, 127)
    return np.where(skin & inside & ~covered, levels, -128).astype(np.int8)


def texture_score(first: Array, second: Array) -> float:
    """How far the best-matching patches' correlation peaks stand out, in standard deviations.

    Unrelated skin gives about 3.8 at any resolution. NaN if too little skin is bare in both.
    """
    bare = ((first != -128) & (second != -128)).astype(np.float32)
    whole = cv2.boxFilter(bare, -1, (_PATCH, _PATCH), anchor=(0, 0))
    one = np.where(first == -128, 0, first).astype(np.float32)
    other = np.pad(np.where(second == -128, 0, second).astype(np.float32), _SEARCH)
    corners = np.argwhere(whole[:-_PATCH:_STRIDE, :-_PATCH:_STRIDE] > 0.97) * _STRIDE
    reach = _PATCH + 2 * _SEARCH
    found = (
        cv2.matchTemplate(
            other[y : y + reach, x : x + reach],
            one[y : y + _PATCH, x : x + _PATCH],
            cv2.TM_CCORR_NORMED,
        )
        for y, x in corners
    )
    if len(corners) < _LEAST_PATCHES:
        return np.nan
    peaks = np.sort([each.max() / (each.std() + 1e-6) for each in found])
    return float(peaks[-round(_BEST_SHARE * len(peaks)) :].mean())
