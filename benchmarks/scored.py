"""Vectors of the test images, computed once a run."""

from functools import cache

import numpy as np

from qualitylib import Assessor
from qualitylib.core.arrays import Array
from qualitylib.images.sources import ImageSource
from qualitylib.io.vectors import to_row
from training.datasets import Row, parallel, rows


def vector(image: ImageSource, subject: str = "largest") -> dict:
    return to_row("", Assessor(subject=subject).assess(image))


def _scored(row: Row) -> dict:
    central = row["set"] in ("lfw", "aflw2000", "medical_masks", "fairface", "fairface_attributes")
    return vector(row["file"], "central" if central else "largest") | row


@cache
def scored(name: str, split: str = "test") -> list[dict]:
    """A set's labels together with our vectors."""
    return parallel(_scored, rows(name, split))


def column(vectors: list[dict], name: str, missing: float = np.nan) -> Array:
    return np.array([missing if v[name] in (None, "") else float(v[name]) for v in vectors])


def people(vectors: list[dict]) -> list[str] | None:
    return [vector["subject"] for vector in vectors] if "subject" in vectors[0] else None
