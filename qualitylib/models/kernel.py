"""Small kernel regressors on measured numbers, stored as plain arrays."""

from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.models import FOLDER


@dataclass(frozen=True, eq=False)
class KernelRegressor:
    """A projection, then a linear term plus Gaussian kernels around `centres`.

    Attributes:
        mean: What is subtracted from the features.
        projection: Features × components.
        centres: Kernels × components.
        weights: One row for each column of `basis`, and one column for each target.
    """

    mean: Array
    projection: Array
    centres: Array
    weights: Array

    @cached_property
    def _squared_centre_norms(self) -> Array:
        return np.asarray(np.square(self.centres).sum(axis=1))

    def basis(self, features: Array) -> Array:
        """Kernel values, projected features and a constant, for each row of `features`."""
        projected = (features - self.mean).astype(np.float32) @ self.projection
        squared_norms = np.einsum("nd,nd->n", projected, projected)[:, None]
        # exp(-|a - b|²), expanded so that one matrix product serves all centres.
        kernels = np.exp(
            2 * projected @ self.centres.T - squared_norms - self._squared_centre_norms
        )
        return np.hstack([kernels, projected, np.ones_like(squared_norms)])

    def predict(self, features: Array) -> Array:
        """One row of targets for each row of `features`."""
        return np.asarray(self.basis(features) @ self.weights)

    def save(self, path: Path) -> None:
        """Write the arrays to an `.npz` file."""
        np.savez(path, **asdict(self))


@cache
def shipped_regressor(name: str) -> KernelRegressor:
    """The regressor in this folder's `NAME.npz`."""
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return KernelRegressor(**arrays)
