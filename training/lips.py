"""Fit the regressor that says which rows across a mouth lie between the lips."""

import numpy as np

from qualitylib import Assessor
from qualitylib.core.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.face.lips import ROWS, mouth_view, row_features
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import transform
from qualitylib.models import FOLDER
from qualitylib.models.kernel import KernelRegressor
from training.datasets import Row, named_point, parallel, rows
from training.kernel import fit_kernel


def examples(row: Row) -> list[tuple[Array, Array]]:
    """Row features and the share of each row that is open: plain, with less detail, and grey."""
    marked = np.array([named_point(row, name) for name in ("upper_lip_bottom", "lower_lip_top")])
    if np.isnan(marked).any():
        return []
    rgb, pairs = load_image(row["file"]).rgb, []
    for version in (rgb, pixels.lose_resolution(rgb, rgb.shape[1] / 220), pixels.grey(rgb)):
        face = Assessor().faces(version)[0]
        upper, lower = transform(mouth_view(face.mesh), marked)[:, 1]
        share = np.clip(np.minimum(ROWS + 0.5, lower) - np.maximum(ROWS - 0.5, upper), 0, 1)
        pairs.append((row_features(face.pyramid, face.mesh), share))
    return pairs


def marked_rows() -> list[Row]:
    return rows("muct", "fit") + rows("london", "fit", view="front", expression="neutral")


def fit(pairs: list[tuple[Array, Array]]) -> KernelRegressor:
    features, shares = (np.concatenate(part) for part in zip(*pairs, strict=True))
    return fit_kernel(features, shares[:, None], components=28, centres=300, gamma=0.7, ridge=1.0)


def main() -> None:
    pairs = [pair for each in parallel(examples, marked_rows()) for pair in each]
    fit(pairs).save(FOLDER / "lips.npz")


if __name__ == "__main__":
    main()
