"""Fit a KernelRegressor."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from qualitylib.core.arrays import Array
from qualitylib.models.kernel import KernelRegressor

_REWEIGHTINGS = 4


class Example(NamedTuple):
    """What a regressor is shown, and what it should answer."""

    features: Array
    targets: Array


def fit_kernel(
    features: Array,
    targets: Array,
    *,
    components: int,
    centres: int,
    gamma: float,
    ridge: float,
    outlier: float = np.inf,
    weights: Array | None = None,
) -> KernelRegressor:
    """Fit kernel ridge regression on partly whitened principal components.

    Args:
        features: One row for each example.
        targets: One row for each example.
        components: How many principal components are kept.
        centres: How many Gaussian kernels there are.
        gamma: The total variance of the projected features. More makes the kernels narrower.
        ridge: The strength of the penalty.
        outlier: Errors past this count linearly, and not by their square.
        weights: How much each example counts; by default all count alike.
    """
    pca = PCA(components, random_state=0).fit(features)
    centred = features - pca.mean_
    projection = pca.components_.T / pca.explained_variance_**0.35
    variance = (centred @ projection).var(axis=0).sum()
    projection *= np.sqrt(gamma / variance)
    # Cluster means, so that no one person's face shape is stored.
    clusters = KMeans(centres, n_init=1, random_state=0).fit(centred @ projection)
    model = KernelRegressor(
        mean=pca.mean_.astype(np.float32),
        projection=projection.astype(np.float32),
        centres=clusters.cluster_centers_.astype(np.float32),
        weights=np.empty(0),
    )
    basis = model.basis(features).astype(float)
    penalty = ridge * _penalty(clusters.cluster_centers_, basis.shape[1])
    if weights is None:
        weights = np.ones(len(targets))
    solution = _robust_solution(basis, targets, weights, penalty, outlier)
    return replace(model, weights=solution.astype(np.float32))


def _penalty(centres: Array, size: int) -> Array:
    """The kernel's own norm for the centres' weights, and a light one for the linear term."""
    count = len(centres)
    differences = centres[:, None] - centres
    kernel = np.exp(-(differences**2).sum(axis=2))
    penalty = np.eye(size) * 0.02
    penalty[:count, :count] = kernel + 1e-3 * np.eye(count)
    return penalty


def _robust_solution(
    basis: Array, targets: Array, weights: Array, penalty: Array, outlier: float
) -> Array:
    """Minimise Huber's loss by reweighted least squares."""
    trust = weights
    for _ in range(_REWEIGHTINGS):
        weighted = basis.T * trust
        solution = np.linalg.solve(weighted @ basis + penalty, weighted @ targets)
        errors = np.linalg.norm(basis @ solution - targets, axis=1)
        trust = weights * np.minimum(1, outlier / np.maximum(errors, 1e-9))
    return solution
