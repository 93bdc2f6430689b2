"""Training views of a face crop: framing, pasted occluders, light and damage."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.degradation.occluders import load_cutout, place, random_cutout
from qualitylib.face.aligned import filled, hull
from qualitylib.face.appearance import VIEW_MARGIN
from qualitylib.face.landmarks import Landmarks
from qualitylib.images.sampling import view_matrix
from training import crops
from training.datasets import rows

KINDS = {"hand": 0.27, "face_mask": 0.13, "sunglasses": 0.13, "eyeglasses": 0.07, "cloth": 0.07}
KINDS |= {"object": 0.11, "shape": 0.22}


@dataclass(frozen=True)
class Pasted:
    rgb: Array
    opacity: Array
    worn: str  # the kind, if it lies where that kind is worn


def spread(random: np.random.Generator, low: float, high: float) -> float:
    """A draw that is uniform in its logarithm."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


@cache
def cutouts(kind: str) -> list[Array]:
    return [load_cutout(Path(row["file"])) for row in rows("occluders", "fit", kind=kind)]


def framing(size: int, random: np.random.Generator | None = None) -> Array:
    """From a crop to the network's view, with the errors of a mesh if `random` is given."""
    side, middle = crops.SIZE * VIEW_MARGIN / crops.MARGIN, np.full(2, (crops.SIZE - 1) / 2)
    if random is None:
        return view_matrix(middle, side, 0, size)
    x, y, zoom, turn = random.normal(0, [5, 5, 0.07, 0.09]) * (2 if random.random() < 0.15 else 1)
    centre, mirror = middle + np.array([x, y]), random.random() < 0.5
    return view_matrix(centre, side * math.exp(zoom), turn, size, mirror=mirror)


def region(marks: Landmarks, size: int) -> Array:
    return filled(hull(np.vstack([marks.outline, marks.nose_tip, marks.chin])), (size, size))


def occlude(
    rgb: Array, marks: Landmarks, textures: list[Array], random: np.random.Generator
) -> Pasted:
    kind = str(random.choice(list(KINDS), p=list(KINDS.values())))
    if kind == "shape":
        texture = textures[random.integers(len(textures))] if random.random() < 0.6 else None
        cutout = random_cutout(random, None if texture is None else texture[40:120, 40:120])
    else:
        cutout = _restyled(
            cutouts(kind)[random.integers(len(cutouts(kind)))], kind, rgb, marks, random
        )
    worn = kind if kind == "eyeglasses" or random.random() < 0.85 else ""
    size = random.uniform(0.9, 2.6) if kind in ("hand", "cloth") else random.uniform(0.45, 1.7)
    mixed, opacity = pixels.paste(rgb, *place(cutout, worn, marks, random, size))
    if random.random() < 0.5:  # real things cast a shadow, and have no razor edge
        shadow = np.roll(cv2.GaussianBlur(opacity, (0, 0), 2.5), random.integers(-2, 4, 2), (0, 1))
        mixed = pixels.to_bytes(
            mixed * (1 - random.uniform(0, 0.5) * shadow * (1 - opacity))[..., None]
        )
        mixed = cv2.GaussianBlur(mixed, (3, 3), random.uniform(0.3, 0.8))
    return Pasted(mixed, np.minimum(1.3 * opacity, 1) * (kind != "eyeglasses"), worn)


def _restyled(
    cutout: Array, kind: str, rgb: Array, marks: Landmarks, random: np.random.Generator
) -> Array:
    colour, alpha = cutout[..., :3], cutout[..., 3]
    if kind == "hand" and random.random() < 0.7:  # people's hands have their own skin's colour
        skin = np.array(cv2.mean(rgb, region(marks, len(rgb)))[:3]) * spread(random, 0.8, 1.3)
        colour = cv2.multiply(colour, (*(skin / cv2.mean(colour, alpha)[:3]).tolist(), 0))
    elif kind != "hand" and random.random() < 0.6:
        gains = spread(random, 0.2, 1.2) * random.uniform(0.6, 1.2, 3)
        colour = cv2.multiply(colour[..., random.permutation(3)].copy(), (*gains.tolist(), 0))
    return np.dstack([colour, alpha])[:, :: random.choice([1, -1])].copy()


def relit(rgb: Array, random: np.random.Generator) -> Array:
    """Exposure, colour and shadows, none of which covers anything."""
    size = len(rgb)
    if random.random() < 0.25:
        corners = random.uniform(-0.3 * size, 1.3 * size, (4, 2))
        shadow = cv2.blur(
            filled(hull(corners), (size, size)).astype(np.float32),
            (int(spread(random, 4, 50)),) * 2,
        )
        rgb = pixels.to_bytes(rgb * (1 - random.uniform(0.2, 0.7) * shadow)[..., None])
    if random.random() < 0.75:
        wild = 2.2 if random.random() < 0.2 else 1
        levels = (np.arange(256)[:, None] / 255) ** math.exp(random.normal(0, 0.15 * wild))
        gains = np.exp(random.normal(-0.05, 0.2 * wild) + random.normal(0, 0.05 * wild, 3))
        rgb = cv2.LUT(rgb, pixels.to_bytes(255 * levels * gains)[:, None])
    if random.random() < 0.1:
        rgb = pixels.grey(rgb)
    return rgb


def damaged(rgb: Array, random: np.random.Generator) -> Array:
    choice = random.random()
    if choice < 0.12:
        rgb = pixels.defocus(rgb, spread(random, 0.5, 3.5))
    elif choice < 0.18:
        rgb = pixels.motion_blur(rgb, spread(random, 3, 14), random.uniform(0, math.pi))
    elif choice < 0.32:
        rgb = pixels.lose_resolution(rgb, spread(random, 1.4, 6))
    if random.random() < 0.12:
        rgb = pixels.noise(rgb, spread(random, 2, 25), random)
    return pixels.jpeg(rgb, spread(random, 6, 90)) if random.random() < 0.2 else rgb
