"""Faults of the sitting that have a name of their own, and harmless things that resemble them."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from qualitylib.core.arrays import Array
from qualitylib.degradation import backdrops, overlays, pixels, warps
from qualitylib.degradation.stencil import Stencil, oval, paint
from qualitylib.images.sampling import invert, view_matrix
from training.composites import cutouts, occlude, pick, spread
from training.inspection.materials import SIZE, colour, pattern
from training.inspection.portraits import Portrait


def face_shadow(portrait: Portrait, random: Generator) -> Array:
    mask = overlays.shadow_shape(portrait.rgb, portrait.marks, random)
    if random.random() < 0.6:
        mask = cv2.min(mask, portrait.person)
    shaded = overlays.shade(portrait.rgb, mask, spread(random, 0.9, 3.2))
    # What light is left has another colour, and may be flat.
    return paint(shaded, mask, random.normal(55, 18, 3).clip(0), pick([0, 0.15, 0.5], random))


def wall_shadow(portrait: Portrait, random: Generator) -> Array:
    unit = portrait.marks.eye_distance
    sideways = random.choice([-1, 1]) * spread(random, 0.15, 1)
    offset = unit * np.array([sideways, random.normal(0.1, 0.15)])
    softness = unit * spread(random, 0.03, 0.6)
    stops = spread(random, 0.5, 2.5)
    return backdrops.wall_shadow(portrait.rgb, portrait.person, offset, softness, stops)


def wall_objects(portrait: Portrait, random: Generator) -> Array:
    """Wallpaper, a door's edge, or things, behind the person."""
    rgb = portrait.rgb
    kind = random.integers(4)
    if kind == 0:
        mask = pattern(random, spread(random, 8, 110))
        wall = paint(rgb, mask, colour(random), spread(random, 0.15, 1))
    elif kind == 1:
        centre = random.uniform([1.2, -2], [2, 1.2]) * [random.choice([-1, 1]), 1]
        radii = np.array([spread(random, 0.08, 1.5), spread(random, 0.08, 1.5)])
        radii[random.integers(2)] *= pick([1, 2, 20], random)
        shape = Stencil(rgb, portrait.marks).fill(oval(centre, radii, pick([2, 40, 40], random)))
        wall = paint(rgb, shape.soften(spread(random, 0.01, 0.15)).mask, colour(random))
    else:
        thing = pick(cutouts(pick(["object", "object", "cloth", "sunglasses"], random)), random)
        centre = random.uniform([0, 0.05], [0.15, 0.75]) * SIZE
        centre[0] = pick([centre[0], SIZE[0] - centre[0]], random)
        wall, _ = pixels.paste(rgb, thing, _placed(thing, centre, random.uniform(70, 220), random))
    return backdrops.recolour(rgb, portrait.person, wall)


def _placed(cutout: Array, centre: Array, length: float, random: Generator) -> Array:
    scale = length / max(cutout.shape)
    matrix = invert(view_matrix(centre, scale, random.normal(0, 0.6), 1))
    matrix[:, 2] -= matrix[:, :2] @ cutout.shape[1::-1] / 2
    return matrix


def hair_over_eyes(portrait: Portrait, random: Generator) -> Array:
    side = random.choice([-1, 1])
    tip = random.uniform([0.4, 0.12], [0.7, 0.9]) * [side, 1]
    width = spread(random, 0.15, 0.8)
    if random.random() < 0.25:  # a fringe
        tip = np.array([0, random.uniform(0, 0.15)])
        width = 2
    return overlays.lock_of_hair(portrait.rgb, portrait.marks, tip, width, random)


def frames_over_eyes(portrait: Portrait, random: Generator) -> Array:
    slipped = random.uniform(0.8, 1.15)
    return overlays.spectacles(portrait.rgb, portrait.marks, random, slipped=slipped)


def glare(portrait: Portrait, random: Generator) -> Array:
    return overlays.reflection(portrait.rgb, portrait.marks, random.uniform(0.35, 1), random)


def held_object(portrait: Portrait, random: Generator) -> Array:
    """A hand or a thing on the face, or at the chin."""
    marks = portrait.marks
    if random.random() < 0.6:  # as if the face lay lower, so that the thing does
        drop = np.array([[1, 0, 0], [0, 1, random.uniform(0.4, 0.7) * marks.eye_chin_distance]])
        marks = marks.transformed(drop)
    while True:
        pasted = occlude(portrait.rgb, marks, [portrait.rgb], random)
        if pasted.worn in ("", "hand", "object", "cloth") and pasted.opacity.any():
            return pasted.rgb


def warped(portrait: Portrait, random: Generator) -> Array:
    """A close or wide lens, or its opposite."""
    marks = portrait.marks
    if random.random() < 0.5:
        return warps.close_lens(portrait.rgb, marks, random.uniform(0.08, 0.2))
    radii = np.full(2, random.uniform(1.2, 2.6) * marks.eye_distance)
    factor = random.uniform(1.4, 1.9) ** pick([1, 1, -1], random)
    return warps.magnify(portrait.rgb, random.normal(marks.nose_tip, 12), radii, factor)


def with_glasses(portrait: Portrait, random: Generator) -> Portrait:
    """With drawn glasses that leave the eyes clear."""
    rgb = overlays.spectacles(portrait.rgb, portrait.marks, random, slipped=random.uniform(0, 0.1))
    return replace(portrait, rgb=rgb)


def with_harmless_hair(portrait: Portrait, random: Generator) -> Portrait:
    """With a fringe that ends above the eyes, or a lock beside the face."""
    fringe = (np.array([0, random.uniform(-0.6, -0.3)]), 1.8)
    lock = (np.array([random.choice([-1.35, 1.35]), random.uniform(0, 1.5)]), 0.2)
    tip, width = pick([fringe, lock], random)
    rgb = overlays.lock_of_hair(portrait.rgb, portrait.marks, tip, width, random)
    return replace(portrait, rgb=rgb)


def with_other_clothes(portrait: Portrait, random: Generator) -> Portrait:
    """In a coloured or patterned top, which is no fault."""
    marks = portrait.marks
    chin = marks.eye_chin_distance / marks.eye_distance
    collar = Stencil(portrait.rgb, marks).fill(oval((0, chin + 2.2), (4, 2.15), 6)).mask
    neck = Stencil(portrait.rgb, marks).fill(oval((0, chin), (0.8, random.uniform(0.4, 0.9)))).mask
    clothes = cv2.min(cv2.subtract(collar, neck), portrait.person)
    rgb = paint(portrait.rgb, clothes, colour(random), 0.8)
    if random.random() < 0.6:
        print_mask = cv2.min(pattern(random, spread(random, 6, 40)), clothes)
        rgb = paint(rgb, print_mask, colour(random), 0.8)
    return replace(portrait, rgb=rgb)
