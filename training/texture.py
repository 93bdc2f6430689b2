"""Make the common layout of skin textures: the mean mesh of neutral studio portraits."""

import numpy as np

from qualitylib import Assessor
from qualitylib.face.mesh import EYE_CORNERS, mirror_order
from qualitylib.matching.texture import EYE_DISTANCE, SIZE
from qualitylib.models import FOLDER
from training.datasets import rows


def main() -> None:
    portraits = rows("london", "fit", view="front", expression="neutral")
    mean = np.mean([Assessor().faces(row["file"])[0].mesh.shape()[:, :2] for row in portraits], 0)
    mean = (mean + mean[mirror_order()] * [-1, 1]) / 2
    mean *= EYE_DISTANCE / np.ptp(mean[EYE_CORNERS, 0].mean(axis=1))
    mean += (np.array(SIZE) - mean.max(axis=0) - mean.min(axis=0)) / 2
    np.save(FOLDER / "texture_layout.npy", mean.astype(np.float32))


if __name__ == "__main__":
    main()
