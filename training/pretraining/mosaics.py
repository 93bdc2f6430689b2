"""The detector's examples: turned, scaled and mirrored views of mosaics of scenes.

A point is a complex number x + iy, so that one product turns and scales it.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, pad

from training.pretraining.damage import uniform
from training.pretraining.formats import (
    BOX_ONLY,
    EMPTY,
    IGNORED,
    KIND_COLUMN,
    SCENE_SIDE,
    SIDE_COLUMN,
)
from training.pretraining.layers import from_levels

VIEW_SIDE = 256

_MAX_VIEW_FACES = 48
_MIN_FACE_SIDE = 9
_MIN_SCALE = 0.42
_SCALE_RANGE_OF_SCENES = 4.5
_SCALE_RANGE_OF_MOSAICS = 3.2
_CLOSE_SCALE = 0.62  # a closer view shows only a part, and so is aimed at a face
_MIRRORED_POINT_ORDER = [0, 2, 1, 3, 5, 4]
_SHRINKING_BATCH = 256


class Faces(NamedTuple):
    """The faces of a batch of pictures.

    Attributes:
        points: Complex, pictures × faces × 6. The first is the box's centre.
        sides: The root of each box's area in pixels, pictures × faces.
        kinds: What each face teaches, from `EMPTY` to `FULL`, pictures × faces.
    """

    points: Tensor
    sides: Tensor
    kinds: Tensor


class _Cameras(NamedTuple):
    """How each view is taken of its mosaic. Each tensor is views × 1."""

    scale: Tensor
    turn: Tensor  # complex: the scale and the angle
    centre: Tensor  # complex, from the mosaic's middle
    mirrored: Tensor


def point_grid(line: Tensor) -> Tensor:
    """The square of points whose x and y each run through `line`, rows × columns."""
    columns = line.expand(len(line), -1)
    return torch.complex(columns, columns.T)


def tiles(scenes: Tensor, across: int) -> Tensor:
    """8-bit scenes, shrunk so that `across` of them fill a scene's side."""
    if across == 1:
        return scenes
    parts = []
    for batch in scenes.split(_SHRINKING_BATCH):
        shrunk = avg_pool2d(from_levels(batch), across)
        parts.append((255 * shrunk).round().byte().permute(0, 2, 3, 1))
    return torch.cat(parts)


def draw_views(tile_levels: Tensor, labels: Tensor, count: int) -> tuple[Tensor, Faces]:
    """Draw views of random mosaics.

    Args:
        tile_levels: All scenes, as `tiles` gives them. Their size sets how many make a mosaic.
        labels: The scenes' labels, at the scenes' full size.
        count: How many views are drawn.

    Returns:
        RGB in 0..1, count × 3 × 256 × 256, and 48 faces for each view, in its pixels.
    """
    across = SCENE_SIDE // tile_levels.shape[1]
    chosen = torch.randint(len(tile_levels), (count, across, across))
    mosaics = tile_levels[chosen].transpose(2, 3).reshape(count, SCENE_SIDE, SCENE_SIDE, 3)
    faces = _mosaic_faces(labels[chosen], across)
    cameras = _draw_cameras(faces, across)
    images = _photograph(from_levels(mosaics), cameras)
    return images, _most_telling(_viewed_faces(faces, cameras))


def _mosaic_faces(labels: Tensor, across: int) -> Faces:
    """The faces of all tiles, with points measured from the mosaic's middle."""
    corners = point_grid(torch.arange(across).float() * (SCENE_SIDE // across))
    points = torch.complex(labels[..., 0:SIDE_COLUMN:2], labels[..., 1:SIDE_COLUMN:2])
    points = points / across + corners[..., None, None]
    return Faces(
        points=points.flatten(1, 3) - SCENE_SIDE / 2 * (1 + 1j),
        sides=labels[..., SIDE_COLUMN].flatten(1) / across,
        kinds=labels[..., KIND_COLUMN].flatten(1),
    )


def _draw_cameras(faces: Faces, across: int) -> _Cameras:
    count = len(faces.points)
    quarter_draw, free_draw, angle_draw, scale_draw = torch.rand(4, count)
    quarter_turns = torch.where(quarter_draw < 0.35, torch.randint(4, (count,)), 0)
    tilt = torch.where(angle_draw < 0.6, 0.2 * torch.randn(count), 0)
    angle = torch.where(free_draw < 0.12, angle_draw * math.tau, quarter_turns * math.pi / 2 + tilt)
    scale_range = _SCALE_RANGE_OF_MOSAICS if across > 1 else _SCALE_RANGE_OF_SCENES
    scale = (math.log(_MIN_SCALE) + scale_draw**1.5 * math.log(scale_range)).exp()[:, None]
    turn = torch.polar(scale, angle[:, None])
    mirrored = torch.rand(count, 1) < 0.5

    lots = torch.where(faces.kinds >= BOX_ONLY, torch.rand_like(faces.sides), 0)
    aim = faces.points[torch.arange(count), lots.argmax(1), :1]
    wander_x, wander_y = torch.rand(2, count, 1) - 0.5
    wander = torch.complex(wander_x, wander_y) * VIEW_SIDE
    centre = torch.where(scale > _CLOSE_SCALE, aim + 0.9 * wander / turn, 0.15 * wander)
    return _Cameras(scale=scale, turn=turn, centre=centre, mirrored=mirrored)


def _photograph(mosaics: Tensor, cameras: _Cameras) -> Tensor:
    count = len(mosaics)
    pixels = point_grid(torch.arange(VIEW_SIDE) + 0.5 - VIEW_SIDE / 2).flatten()
    pixels = torch.where(cameras.mirrored, -pixels.conj(), pixels)
    sources = pixels / cameras.turn + cameras.centre
    grid = torch.view_as_real(sources).view(count, VIEW_SIDE, VIEW_SIDE, 2) / (SCENE_SIDE / 2)

    # Views that shrink would alias.
    softness = ((0.9 - cameras.scale) * 2).clamp(0, 1).view(-1, 1, 1, 1)
    softened = torch.lerp(mosaics, avg_pool2d(mosaics, 3, stride=1, padding=1), softness)
    images = grid_sample(softened, grid, align_corners=False)

    is_border = images.amax(1, keepdim=True) == 0
    is_painted = uniform(count, 0, 1) < 0.4
    paint = uniform(count, 0, 1, channels=3)
    return torch.where(is_border & is_painted, paint, images)


def _viewed_faces(faces: Faces, cameras: _Cameras) -> Faces:
    """The faces in the views' pixels. Those that are tiny or mostly cut off are ignored."""
    points = (faces.points - cameras.centre[..., None]) * cameras.turn[..., None]
    mirrored_points = -points.conj()[..., _MIRRORED_POINT_ORDER]
    points = torch.where(cameras.mirrored[..., None], mirrored_points, points)
    sides = faces.sides * cameras.scale
    from_middle = torch.view_as_real(points[..., 0]).abs().amax(-1)
    is_doubtful = (sides < _MIN_FACE_SIDE) | (from_middle > VIEW_SIDE / 2)
    is_visible = from_middle < VIEW_SIDE / 2 + sides / 2
    kinds = torch.where(is_doubtful, faces.kinds.clamp(max=IGNORED), faces.kinds)
    kinds = torch.where(is_visible, kinds, EMPTY)
    return Faces(points=points + VIEW_SIDE / 2 * (1 + 1j), sides=sides, kinds=kinds)


def _most_telling(faces: Faces) -> Faces:
    """The same number of faces for each view: by kind, then by size, and then empty ones."""
    padding = (0, _MAX_VIEW_FACES)
    priority = torch.where(faces.kinds > EMPTY, faces.kinds * 1000 + faces.sides, 0)
    kept = pad(priority, padding).topk(_MAX_VIEW_FACES).indices
    return Faces(
        points=pad(faces.points, (0, 0, *padding)).take_along_dim(kept[..., None], 1),
        sides=pad(faces.sides, padding).gather(1, kept),
        kinds=pad(faces.kinds, padding).gather(1, kept),
    )
