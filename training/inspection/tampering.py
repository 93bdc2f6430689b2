"""Families of edits to a part of the picture, or to its layout. Each draws its own settings."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from qualitylib.core.arrays import Array
from qualitylib.degradation import overlays, pixels, warps
from qualitylib.degradation.stencil import Stencil, oval, paint
from training.composites import pick, spread
from training.inspection import filters
from training.inspection.materials import (
    SIZE,
    X,
    Y,
    colour,
    field,
    lettering,
    pattern,
    place,
    region,
    to_mask,
)
from training.inspection.portraits import HEIGHT, WIDTH, Portrait


def _anywhere(random: Generator) -> Array:
    return random.uniform(0.05, 0.95, 2) * SIZE


def written_on(portrait: Portrait, random: Generator) -> Array:
    """Captions, date stamps and watermarks, once or repeated."""
    if random.random() < 0.15:
        return overlays.watermark(portrait.rgb, random.uniform(0.25, 1), random)
    letters = lettering(random)
    is_repeated = random.random() < 0.25
    scale = min(spread(random, 0.3, 1.5), 1.1 * WIDTH / letters.shape[1])
    letters = cv2.resize(letters, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    middle = np.array(letters.shape[::-1]) / 2
    centre = _anywhere(random)
    if random.random() < 0.4:
        centre[1] = pick([0.05, 0.95, 0.92], random) * HEIGHT
    centre[0] = np.clip(centre[0], 0.8 * middle[0], WIDTH - 0.8 * middle[0])
    angle = pick([0, 0, 0, random.uniform(-50, 50), 90], random)
    matrix = cv2.getRotationMatrix2D(middle.tolist(), angle, 1)
    matrix[:, 2] += centre - middle
    if is_repeated:
        letters = cv2.copyMakeBorder(
            letters, 0, random.integers(10, 90), 0, 30, cv2.BORDER_CONSTANT
        )
    border = cv2.BORDER_WRAP if is_repeated else cv2.BORDER_CONSTANT
    mask = cv2.warpAffine(letters, matrix, SIZE, borderMode=border)
    rgb = portrait.rgb
    if random.random() < 0.15:
        rgb = paint(rgb, cv2.dilate(mask, np.ones((15, 25), np.uint8)), colour(random))
    return paint(rgb, mask, colour(random), pick([1, random.uniform(0.25, 0.8)], random))


def blotted(portrait: Portrait, random: Generator) -> Array:
    """Bars, stains and face paint."""
    opacity = pick([1, random.uniform(0.35, 0.9)], random)
    return paint(portrait.rgb, region(portrait, random), colour(random), opacity)


def stickered(portrait: Portrait, random: Generator) -> Array:
    """Flat shapes on top of each other, as emoji and logos have."""
    rgb = portrait.rgb
    for _ in range(random.integers(1, 4)):
        centre = place(portrait, random)
        radius = spread(random, 0.13, 0.6)
        for shrink in (1, 0.6, 0.3)[: random.integers(1, 4)]:
            middle = centre + random.normal(0, 0.3 * radius * (1 - shrink), 2)
            outline = oval(
                middle, shrink * radius * random.uniform(0.7, 1.3, 2), spread(random, 0.6, 8)
            )
            rgb = paint(rgb, Stencil(rgb, portrait.marks).fill(outline).mask, colour(random))
    return rgb


def scribbled(portrait: Portrait, random: Generator) -> Array:
    stencil = Stencil(portrait.rgb, portrait.marks)
    for _ in range(random.integers(1, 4)):
        turns = np.cumsum(random.normal(0, spread(random, 0.1, 1.5), random.integers(6, 30)))
        steps = random.uniform(0.08, 0.3) * np.column_stack([np.cos(turns), np.sin(turns)])
        stencil.stroke(place(portrait, random) + steps.cumsum(axis=0), spread(random, 0.015, 0.08))
    return paint(portrait.rgb, stencil.mask, colour(random), random.uniform(0.7, 1))


def scratched(portrait: Portrait, random: Generator) -> Array:
    """Creases, scratches and a scanner's streaks."""
    stencil = Stencil(portrait.rgb, portrait.marks)
    angle = pick([0, math.pi / 2, None], random)
    for _ in range(pick([1, 1, 2, 5, 12], random)):
        turn = random.uniform(0, math.pi) if angle is None else angle
        direction = np.array([math.cos(turn), math.sin(turn)])
        line = place(portrait, random) + np.linspace(-4, 4, 20)[:, None] * direction
        stencil.stroke(random.normal(line, pick([0, 0.015], random)), spread(random, 0.012, 0.07))
    shade = pick([(255, 255, 255), (0, 0, 0), colour(random)], random)
    return paint(portrait.rgb, stencil.mask, shade, random.uniform(0.45, 1))


def filtered_in_part(portrait: Portrait, random: Generator) -> Array:
    edit = pick(filters.FILTERS, random)
    return paint(portrait.rgb, region(portrait, random), edit(portrait.rgb, random))


def censored(portrait: Portrait, random: Generator) -> Array:
    """A part blurred or in blocks."""
    enlargement = pick([cv2.INTER_NEAREST, cv2.INTER_CUBIC], random)
    hidden = pixels.lose_resolution(portrait.rgb, random.uniform(9, 28), enlargement)
    return paint(portrait.rgb, region(portrait, random), hidden)


def cloned(portrait: Portrait, random: Generator) -> Array:
    """A part copied to another place."""
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, random.uniform(0.8, 1.4))
    matrix[:, 2] += random.normal(0, 45, 2)
    moved = cv2.warpAffine(portrait.rgb, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)
    return paint(portrait.rgb, region(portrait, random), moved)


def patched(portrait: Portrait, random: Generator) -> Array:
    """A part filled with a pattern."""
    ground = np.full_like(portrait.rgb, colour(random))
    cloth = paint(ground, pattern(random, spread(random, 5, 40)), colour(random))
    return paint(portrait.rgb, region(portrait, random), cloth)


def sliced(portrait: Portrait, random: Generator) -> Array:
    """Bands shifted sideways, as in a damaged file."""
    rgb = portrait.rgb.copy()
    for _ in range(random.integers(1, 9)):
        top = random.integers(HEIGHT)
        band = rgb[top : top + round(spread(random, 5, 150))]
        band[:] = np.roll(band, random.choice([-1, 1]) * random.integers(8, 50), 1)
        if random.random() < 0.3:
            band[:] = cv2.add(band, (*random.normal(0, 35, 3), 0))
    return rgb


def bordered(portrait: Portrait, random: Generator) -> Array:
    """A frame, bars, or the table that a print lies on."""
    width = spread(random, 6, 40)
    left, top = width * np.array(pick([(1, 1), (1, 1), (1, -1), (-1, 1)], random))
    outline = oval((0, 0), (WIDTH / 2 - left, HEIGHT / 2 - top), pick([3, 8, 99, 99], random))
    turn = cv2.getRotationMatrix2D((0, 0), pick([0, random.normal(0, 4)], random), 1)[:, :2]
    corners = np.rint(outline @ turn + np.array(SIZE) / 2).astype(np.int32)
    frame = cv2.fillPoly(np.full((HEIGHT, WIDTH), 255, np.uint8), [corners], 0, cv2.LINE_AA)
    return paint(portrait.rgb, frame, colour(random))


def cut_short(portrait: Portrait, random: Generator) -> Array:
    """One side lost, as when a download stops."""
    position = pick([Y / HEIGHT, Y / HEIGHT, 1 - Y / HEIGHT, X / WIDTH, 1 - X / WIDTH], random)
    lost = to_mask(position > random.uniform(0.65, 0.93))
    return paint(portrait.rgb, lost, pick([(128, 128, 128), colour(random)], random))


def rippled(portrait: Portrait, random: Generator) -> Array:
    cells = round(spread(random, 4, 30))
    shifts = random.uniform(25, 55) / cells**0.8 * field(random, cells, 2)
    if random.random() < 0.4:
        period = spread(random, 20, 120)
        shifts[..., 0] = random.uniform(0.06, 0.12) * period * np.sin(Y * math.tau / period)
        shifts[..., 1] = 0
    return warps.warp(portrait.rgb, lambda x, y: _shifted(x, y, shifts))


def _shifted(x: Array, y: Array, shifts: Array) -> tuple[Array, Array]:
    rows = slice(int(y[0, 0]), int(y[-1, 0]) + 1)
    return x + shifts[rows, :, 0], y + shifts[rows, :, 1]


def twisted(portrait: Portrait, random: Generator) -> Array:
    centre_x, centre_y = random.normal(portrait.marks.nose_tip, 20).tolist()
    radius = random.uniform(0.5, 1.4) * portrait.marks.eye_distance
    turn = random.choice([-1, 1]).item() * random.uniform(0.5, 1.6)

    def sources(x: Array, y: Array) -> tuple[Array, Array]:
        distance, angle = cv2.cartToPolar(x - centre_x, y - centre_y)
        angle += turn * np.exp(-np.square(distance / radius))
        return centre_x + distance * np.cos(angle), centre_y + distance * np.sin(angle)

    return warps.warp(portrait.rgb, sources)


def reshaped(portrait: Portrait, random: Generator) -> Array:
    """Eyes, nose, mouth or jaw made larger or smaller."""
    marks = portrait.marks
    parts = [marks.eye_centres, [marks.nose_tip], [marks.outer_lips.mean(axis=0)], [marks.chin]]
    radii = np.full(2, random.uniform(0.35, 0.6) * marks.eye_distance)
    factor = random.uniform(1.6, 2.4) ** pick([1, 1, -0.8], random)
    rgb = portrait.rgb
    for centre in pick([marks.eye_centres, *parts], random):
        rgb = warps.magnify(rgb, centre, radii, factor)
    return rgb


TAMPERING = (
    *[written_on] * 4,
    *[blotted] * 2,
    stickered,
    scribbled,
    scratched,
    *[filtered_in_part] * 2,
    censored,
    cloned,
    patched,
    sliced,
    bordered,
    cut_short,
    rippled,
    twisted,
    reshaped,
)
