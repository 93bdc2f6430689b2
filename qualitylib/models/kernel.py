"""Small kernel regressors on landmark coordinates, stored as plain arrays."""

from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.models import FOLDER


@dataclass(frozen=True, eq=False)
class KernelRegressor:
    """A projection, then a linear term plus Gaussian bumps around `centres`."""

    mean: Array
    projection: Array
    centres: Array
    weights: Array

    @cached_property
    def _centre_lengths(self) -> Array:
        return np.asarray(np.square(self.centres).sum(axis=1))

    def basis(self, features: Array) -> Array:
        """Bumps, projected features and a constant, for each row of `features`."""
        projected = (features - self.mean).astype(np.float32) @ self.projection
        lengths = np.einsum("nd,nd->n", projected, projected)[:, None]
        bumps = np.exp(2 * projected @ self.centres.T - lengths - self._centre_lengths)
        return np.hstack([bumps, projected, np.ones_like(lengths)])

    def predict(self, features: Array) -> Array:
        return np.asarray(self.basis(features) @ self.weights)

    def save(self, path: Path) -> None:
        np.savez(path, **asdict(self))


@cache
def shipped(name: str) -> KernelRegressor:
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return KernelRegressor(**arrays)
