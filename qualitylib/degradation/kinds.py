"""The degradations by name, each with the unit of its level and the truth that it gives."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from qualitylib.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.degradation.occluders import place, random_cutout
from qualitylib.errors import ImageError, InputError
from qualitylib.face.analysis import Face, analyse
from qualitylib.face.zones import covered_shares
from qualitylib.images.decode import Picture


@dataclass(frozen=True, eq=False)
class Degraded:
    """The damaged image, and the native values that follow from the damage, by element."""

    rgb: Array
    truth: Mapping[str, float] = field(default_factory=dict)


class Original:
    """An image to damage. `cutouts` are RGBA occluders, and `worn` says where they belong."""

    def __init__(self, picture: Picture, cutouts: Sequence[Array] = (), worn: str = "") -> None:
        self.picture, self.rgb, self.cutouts, self.worn = picture, picture.rgb, cutouts, worn

    @cached_property
    def face(self) -> Face:
        if not (faces := analyse(self.picture)):
            raise ImageError("no face was found, and this degradation needs one")
        return faces[0]


@dataclass(frozen=True)
class Kind:
    unit: str
    limits: tuple[float, float]
    levels: tuple[float, ...]
    apply: Callable[[Original, float, np.random.Generator], Array | Degraded]
    element: str | None = None  # whose native value the level is


def _side_light(original: Original, stops: float, random: np.random.Generator) -> Array:
    left, right = original.face.landmarks.eye_centres[:: random.choice([1, -1])]
    return pixels.side_light(original.rgb, stops, left, right)


def _occlusion(original: Original, size: float, random: np.random.Generator) -> Degraded:
    given, face = original.cutouts, original.face
    cutout = given[int(random.integers(len(given)))] if given else random_cutout(random)
    if not size:
        rgb, opacity = original.rgb, np.zeros(original.rgb.shape[:2], np.float32)
    else:
        rgb, opacity = pixels.paste(
            original.rgb, *place(cutout, original.worn, face.landmarks, random, size)
        )
    covered = cv2.warpAffine(opacity, face.aligned.matrix, face.aligned.region.shape) > 0.5
    return Degraded(rgb, covered_shares(face.aligned, face.level_yaw, ~covered))


KINDS: Mapping[str, Kind] = {
    "defocus": Kind(
        "Gaussian deviation in pixels", (0, 100), (0, 1, 2, 3, 5, 8),
        lambda o, sigma, _: pixels.defocus(o.rgb, sigma), "Defocus",
    ),
    "motion": Kind(
        "length in pixels", (0, 300), (0, 5, 9, 15, 23, 35),
        lambda o, length, r: pixels.motion_blur(o.rgb, length, r.uniform(0, math.pi)), "MotionBlur",
    ),
    "noise": Kind(
        "deviation in 8-bit levels", (0, 255), (0, 2, 4, 8, 16, 32),
        lambda o, sigma, r: pixels.noise(o.rgb, sigma, r), "Noise",
    ),
    "resolution": Kind(
        "shrinking factor", (1, 100), (1, 2, 3, 4, 6, 10),
        lambda o, factor, _: pixels.lose_resolution(o.rgb, factor),
    ),
    "jpeg": Kind(
        "quality", (1, 100), (90, 70, 50, 30, 15, 5), lambda o, q, _: pixels.jpeg(o.rgb, q)
    ),
    "jpeg2000": Kind(
        "compression ratio", (1, 10_000), (20, 50, 100, 200, 400, 800),
        lambda o, ratio, _: pixels.jpeg2000(o.rgb, ratio),
    ),
    "exposure": Kind(
        "stops", (-12, 12), (-3, -2, -1, 0, 1, 2), lambda o, stops, _: pixels.relight(o.rgb, stops)
    ),
    "side-light": Kind("stops across the face", (0, 12), (0, 0.5, 1, 2, 3), _side_light),
    "colour-cast": Kind(
        "stops", (0, 4), (0, 0.2, 0.4, 0.8),
        lambda o, stops, r: pixels.colour_cast(o.rgb, stops, r.uniform(0, math.tau)),
    ),
    "occlusion": Kind("size in eye-to-chin distances", (0, 5), (0, 0.5, 1, 1.5), _occlusion),
}  # fmt: skip


def checked_kind(name: str, levels: Sequence[float] = ()) -> Kind:
    if name not in KINDS:
        raise InputError(f"no degradation is called {name!r}; there are {', '.join(KINDS)}")
    low, high = KINDS[name].limits
    if outside := [level for level in levels if not low <= level <= high]:
        raise InputError(f"a level of {name} lies between {low} and {high}, not {outside[0]:g}")
    return KINDS[name]


def degrade(original: Original, name: str, level: float, seed: int | Sequence[int] = 0) -> Degraded:
    """One seed gives one direction, hue or occluder at every level."""
    kind = checked_kind(name, [level])
    result = kind.apply(original, level, np.random.default_rng(seed))
    if isinstance(result, Degraded):
        return result
    return Degraded(result, {kind.element: level} if kind.element else {})
