"""Fit a KernelRegressor."""

from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from qualitylib.core.arrays import Array
from qualitylib.models.kernel import KernelRegressor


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
    """Kernel ridge on partly whitened components; errors past `outlier` count linearly."""
    pca = PCA(components, random_state=0).fit(features)
    projection = pca.components_.T / pca.explained_variance_**0.35
    projection *= np.sqrt(gamma / ((features - pca.mean_) @ projection).var(axis=0).sum())
    # Cluster means, so that no one person's face shape is stored.
    means = KMeans(centres, n_init=1, random_state=0).fit((features - pca.mean_) @ projection)
    model = KernelRegressor(
        pca.mean_.astype(np.float32),
        projection.astype(np.float32),
        means.cluster_centers_.astype(np.float32),
        np.empty(0),
    )
    basis = model.basis(features).astype(float)
    penalty = np.eye(basis.shape[1]) * 0.02
    gaps = means.cluster_centers_[:, None] - means.cluster_centers_
    penalty[:centres, :centres] = np.exp(-(gaps**2).sum(axis=2)) + 1e-3 * np.eye(centres)
    given = np.ones(len(targets)) if weights is None else weights
    trust = given
    for _ in range(4):
        weighted = basis.T * trust
        solution = np.linalg.solve(weighted @ basis + ridge * penalty, weighted @ targets)
        errors = np.linalg.norm(basis @ solution - targets, axis=1)
        trust = given * np.minimum(1, outlier / np.maximum(errors, 1e-9))
    return replace(model, weights=solution.astype(np.float32))
