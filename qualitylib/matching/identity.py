"""Which templates were made from one and the same image, however its path is spelt."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.evaluation.comparisons import connected_groups
from qualitylib.evaluation.statistics import codes
from qualitylib.matching.templates import Templates, common_length

# How far one image's template can differ between machines, as a share of its length.
_ROUNDING = 0.005
# And between releases, whose landmarks differ. Near frames of a video can be closer than this.
_REALIGNMENT = 0.25


@dataclass(frozen=True, eq=False)
class ImageNumbers:
    """A number for each query and each target, equal where they are of the same image."""

    queries: Array
    targets: Array


def pixel_digest(rgb: Array) -> str:
    """A name for a picture's content, which copies, links and changes of metadata share."""
    digest = hashlib.sha256(str(rgb.shape).encode())
    digest.update(np.ascontiguousarray(rgb).data)
    return digest.hexdigest()[:32]


def image_numbers(
    queries: Templates, targets: Templates, path_keys: Callable[[Array], Array]
) -> ImageNumbers:
    """Number the images of two sets, which may be one.

    Images are known by their pixels. Templates stored without digests are known by their
    vectors and file names, and files that failed without a digest by their paths.

    Args:
        queries: One set.
        targets: The other.
        path_keys: Gives paths in one spelling.

    Raises:
        InputError: The sets cannot be compared.
    """
    length = common_length(queries, targets)
    sides = [queries] if targets is queries else [queries, targets]
    paths = path_keys(np.concatenate([side.paths for side in sides]))
    stored_digests = [side.digests for side in sides if side.digests is not None]
    if len(stored_digests) == len(sides):
        digests = np.concatenate(stored_digests)
        unlike_digests = np.char.add("/", paths)
        numbers = codes(np.where(digests == "", unlike_digests, digests))
    else:
        vectors = np.vstack([np.broadcast_to(side.vectors, (len(side), length)) for side in sides])
        numbers = _numbers_by_vector(vectors, paths, len(queries))
    return ImageNumbers(numbers[: len(queries)], numbers[-len(targets) :])


def _numbers_by_vector(vectors: Array, paths: Array, query_count: int) -> Array:
    enrolled = np.flatnonzero(np.isfinite(vectors).all(axis=1))
    links = np.empty((0, 2), int)
    if len(enrolled):
        is_query = enrolled < query_count
        links = enrolled[_same_image_links(vectors[enrolled], paths[enrolled], is_query)]
    groups = connected_groups(len(vectors), links[:, 0], links[:, 1])
    numbers = len(vectors) + codes(paths)  # beyond every group's number
    numbers[enrolled] = groups[enrolled]
    return codes(numbers)


def _same_image_links(vectors: Array, paths: Array, is_query: Array) -> Array:
    """Pairs of rows with equal vectors, or a query and a target of one name and close vectors."""
    from scipy.spatial import KDTree

    scaled = vectors / np.median(np.linalg.norm(vectors, axis=1))
    equal = KDTree(scaled).query_pairs(_ROUNDING, output_type="ndarray")

    # As a further coordinate, the name's number keeps files of other names out of reach.
    names = codes([PureWindowsPath(path).name for path in paths.tolist()])
    named = np.column_stack([names, scaled])
    queries = np.flatnonzero(is_query)
    targets = np.flatnonzero(~is_query)
    close = KDTree(named[queries]).sparse_distance_matrix(
        KDTree(named[targets]), _REALIGNMENT, output_type="ndarray"
    )
    return np.vstack([equal, np.column_stack([queries[close["i"]], targets[close["j"]]])])
