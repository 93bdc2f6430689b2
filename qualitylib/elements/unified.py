"""The one number that predicts false non-matches. A model computes it from the others."""

from qualitylib.elements.declaration import HIGHER, Element

UNIFIED = Element(
    name="UnifiedQualityScore",
    unit="mate score",
    best=HIGHER,
    meaning="Score expected against a good photo of the same person; the scalar is its percentile.",
    family="Overall",
    iso_id=0x41,
    own_scale=True,
)
