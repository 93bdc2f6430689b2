"""Agreement with OFIQ.

Mean distance from the scalars that the BSI published for the frontal London portraits, shrunk to
the 512 px that OFIQ saw. A value that we do not measure counts as 0. The four model-bound outputs
are on our own scale and are left out.
"""

import numpy as np
from PIL import Image

from benchmarks.figures import estimate, figure_table
from benchmarks.scored import column, people, vector
from qualitylib import ELEMENTS
from training.datasets import Row, parallel, rows

MODEL_BOUND = ("UnifiedQualityScore", "Sharpness", "CompressionArtifacts", "ExpressionNeutrality")
# The published table has a later OFIQ's names.
RENAMED = {
    "LeftwardCropOfTheFaceImage": "LeftwardCropOfFace",
    "RightwardCropOfTheFaceImage": "RightwardCropOfFace",
    "MarginAboveOfTheFaceImage": "MarginAboveTheFace",
    "MarginBelowOfTheFaceImage": "MarginBelowTheFace",
} | {f"HeadPose{angle}": f"HeadPose{angle}Frontal" for angle in ("Yaw", "Pitch", "Roll")}
LOOSER = ("MarginBelowOfTheFaceImage", "BackgroundUniformity")


def _shrunk(row: Row) -> dict:
    return vector(Image.open(row["file"]).resize((512, 512), Image.Resampling.LANCZOS))


def run() -> str:
    published = rows("london", "test", "ofiq.csv", view="front")
    ours = parallel(_shrunk, published)
    return figure_table(
        estimate(
            f"{name}, distance from OFIQ",
            np.mean,
            abs(column(ours, f"{name}.scalar", 0) - column(published, RENAMED.get(name, name))),
            people=people(published),
            at_most=4 if name in LOOSER else 3,
            digits=2,
        )
        for name, element in ELEMENTS.items()
        if element.iso_id and name not in MODEL_BOUND
    )
