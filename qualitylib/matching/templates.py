"""Templates of many images: compare them, save them, load them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.core.files import replacing
from qualitylib.core.text import label
from qualitylib.io.matrices import load_arrays
from qualitylib.matching.matchers import Matcher, Metric
from qualitylib.matching.second_stage import Skin

FORMAT = 1
_STORED = ("matcher", "metric", "paths", "subjects", "vectors", "failures")


@dataclass(frozen=True, eq=False)
class Enrolled:
    """One image's template, or why it has none."""

    path: str
    subject: str
    vector: Array | None
    failure: str = ""
    skin: Skin | None = None
    digest: str = ""


@dataclass(frozen=True, eq=False)
class Templates:
    """A row for each image. A failure to enrol has a reason, and NaN for its vector and scores."""

    matcher: str
    metric: Metric
    paths: Array
    subjects: Array
    vectors: Array
    failures: Array
    threshold: float | None = None
    skins: tuple[Skin, ...] | None = None
    digests: Array | None = None  # of the pixels; empty for an unreadable file

    @classmethod
    def gather(cls, matcher: Matcher, enrolled: Iterable[Enrolled]) -> "Templates":
        every = list(enrolled)
        length = next((len(each.vector) for each in every if each.vector is not None), 1)
        vectors = [
            np.full(length, np.nan) if each.vector is None else each.vector for each in every
        ]
        paths, subjects, failures = map(
            np.array, zip(*((e.path, e.subject, e.failure) for e in every), strict=True)
        )
        threshold = matcher.threshold.value if matcher.threshold else None
        skins = tuple(each.skin for each in every if each.skin) or None
        return cls(
            matcher.name,
            matcher.metric,
            paths,
            subjects,
            np.array(vectors, np.float32),
            failures,
            threshold,
            skins,
            np.array([each.digest for each in every]),
        )

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def _points(self) -> Array:
        vectors = self.vectors.astype(np.float64)  # so that rounding does not depend on the block
        if self.metric == "cosine":
            with np.errstate(invalid="ignore"):
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def scores(self, rows: slice | Array, targets: "Templates") -> Array:
        """These rows against every target: the cosine, or 1 − the Euclidean distance."""
        own, other = self._with(targets)
        own = own[rows]
        return self._similarity(own @ other.T, own[:, None], other)

    def pair_scores(self, rows: Array, targets: "Templates", target_rows: Array) -> Array:
        own, other = self._with(targets)
        own, other = own[rows], other[target_rows]
        return self._similarity(np.einsum("nd,nd->n", own, other), own, other)

    def _with(self, targets: "Templates") -> tuple[Array, Array]:
        check_same_matcher(self.matcher, targets.matcher)
        own, other = self._points, targets._points
        # A side where every image failed has a single column of NaN.
        width = max(own.shape[1], other.shape[1])
        return np.broadcast_to(own, (len(own), width)), np.broadcast_to(other, (len(other), width))

    def _similarity(self, products: Array, own: Array, other: Array) -> Array:
        if self.metric == "euclidean":
            squares = np.square(own).sum(axis=-1) + np.square(other).sum(axis=-1) - 2 * products
            products = 1 - np.sqrt(np.maximum(squares, 0))
        return np.asarray(products.round(6), np.float32)

    def save(self, target: Path) -> None:
        arrays = {name: getattr(self, name) for name in _STORED}
        if self.threshold is not None:
            arrays["threshold"] = self.threshold
        if self.skins:
            arrays["textures"] = [skin.texture for skin in self.skins if skin.texture is not None]
            arrays["rotations"] = [skin.rotation for skin in self.skins]
            arrays["faults"] = [skin.fault for skin in self.skins]
        if self.digests is not None:
            arrays["digests"] = self.digests
        # No backup: deleting a person from the gallery must leave no copy of their template.
        with replacing(target, private=True, backup=False) as scratch, scratch.open("wb") as file:
            np.savez(file, format=FORMAT, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Templates":
        arrays = load_arrays(path, FORMAT)
        if not set(_STORED) <= set(arrays):
            raise InputError(f"{path} does not hold templates from `facequal match`")
        textures = iter(arrays.get("textures", ()))  # one for each image without a fault
        described = zip(arrays.get("rotations", ()), arrays.get("faults", ()), strict=True)
        skins = tuple(
            Skin(None if fault else next(textures), turn, str(fault)) for turn, fault in described
        )
        names = ("matcher", "metric", "threshold")
        fields: dict[str, Any] = {name: arrays[name] for name in _STORED}
        fields |= {name: arrays[name].item() for name in names if name in arrays}
        fields["subjects"] = np.array([label(subject) for subject in fields["subjects"]])
        return cls(**fields, skins=skins or None, digests=arrays.get("digests"))


def check_same_matcher(first: str, second: str) -> None:
    if first != second:
        raise InputError(
            f"templates of different matchers cannot be compared: {first} and {second}"
        )
