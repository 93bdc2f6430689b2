"""Which templates were made from one and the same image, however its path is spelt."""

import hashlib

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.evaluation.comparisons import connected_groups
from qualitylib.evaluation.statistics import codes
from qualitylib.io.joining import keys_of
from qualitylib.matching.templates import Templates

# How far one image's template can differ between machines, as a share of its length.
_ROUNDING = 0.005


def pixel_digest(rgb: Array) -> str:
    """A name for a picture's content, which copies, links and changes of metadata share."""
    digest = hashlib.sha256(str(rgb.shape).encode())
    digest.update(np.ascontiguousarray(rgb).data)
    return digest.hexdigest()[:32]


def image_numbers(queries: Templates, targets: Templates) -> tuple[Array, Array]:
    """A number for each query and each target, equal where they are of the same image.

    Images are known by their pixels. Templates stored without digests are known by their
    vectors, and files that failed without a digest by their paths.
    """
    sides = [queries] if targets is queries else [queries, targets]
    if all(side.digests is not None for side in sides):
        numbers = codes(np.concatenate([_digests_or_paths(side) for side in sides]))
    else:
        numbers = _numbers_by_vector(sides)
    return numbers[: len(queries)], numbers[-len(targets) :]


def _paths(templates: Templates) -> Array:
    return np.asarray(("/" + keys_of(pl.Series(templates.paths))).to_numpy(), str)


def _digests_or_paths(templates: Templates) -> Array:
    return np.where(templates.digests == "", _paths(templates), np.asarray(templates.digests))


def _numbers_by_vector(sides: list[Templates]) -> Array:
    from scipy.spatial import KDTree

    width = max(side.vectors.shape[1] for side in sides)
    vectors = np.vstack([np.broadcast_to(side.vectors, (len(side), width)) for side in sides])
    enrolled = np.flatnonzero(np.isfinite(vectors).all(axis=1))
    links = np.empty((0, 2), int)
    if len(enrolled):
        radius = _ROUNDING * np.median(np.linalg.norm(vectors[enrolled], axis=1))
        links = enrolled[KDTree(vectors[enrolled]).query_pairs(radius, output_type="ndarray")]
    numbers = len(vectors) + codes(np.concatenate([_paths(side) for side in sides]))
    numbers[enrolled] = connected_groups(len(vectors), *links.T)[enrolled]
    return codes(numbers)
