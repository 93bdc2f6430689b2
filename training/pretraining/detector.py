"""Train the detector, for faces at any roll, from YuNet's boxes and points."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import softplus

from training.pretraining.damage import damage, sometimes
from training.pretraining.formats import BOX_ONLY, EMPTY, FULL, IGNORED
from training.pretraining.loop import compiled, in_mixed_precision, on_gpu, start_run, train
from training.pretraining.mosaics import VIEW_SIDE, Faces, draw_views, point_grid, tiles

RATE = 4e-3
WEIGHT_DECAY = 0.05
MOSAICS = (1, 1, 2, 4)  # scenes to a side, for each group of a batch
GPU_GROUP = 64
CPU_GROUP = 2

# How the maps are read: see README.md.
STRIDE = 8
UNIT_SIDE = 32
OFFSETS_PER_SIDE = 4

# Cells within one radius of a face's centre must fire, and those beyond a few must not.
_RADIUS_PER_SIDE = 0.16
_MIN_RADIUS = 6
_FREE_RADII = 2
_FREE_RADII_IF_IGNORED = 3
_FAR_AWAY = 99
_LARGE_SIDE = 38


def loss(maps: Tensor, faces: Faces) -> Tensor:
    """Three terms: for finding the faces, for their boxes, and for their five points."""
    answers = maps.flatten(2).transpose(1, 2)  # views × cells × maps
    cells = point_grid((torch.arange(VIEW_SIDE // STRIDE) + 0.5) * STRIDE).flatten()
    distance, nearest = _nearest_faces(cells, faces)
    side = faces.sides.gather(1, nearest).clamp(min=1)
    kind = faces.kinds.gather(1, nearest)
    points = faces.points.take_along_dim(nearest[..., None], 1)

    is_face = (distance < 1) & (kind >= BOX_ONLY)
    is_background = distance > torch.where(kind == IGNORED, _FREE_RADII_IF_IGNORED, _FREE_RADII)
    # Large faces have more cells, and must not outweigh small ones.
    weight = torch.where(is_face, (_LARGE_SIDE / side).clamp(max=1) ** 1.5, 0)

    logit = answers[..., 0]
    misses = weight * _focal_loss(-logit)
    false_alarms = torch.where(is_background, _focal_loss(logit), 0)
    finding_term = misses.sum() + false_alarms.sum()

    offsets = (points - cells[:, None]) / side[..., None]
    true_offsets = OFFSETS_PER_SIDE * torch.view_as_real(offsets).flatten(2)
    offset_errors = (answers[..., 2:] - true_offsets).abs()
    centre_error = offset_errors[..., :2].mean(-1)
    side_error = (answers[..., 1] - (side / UNIT_SIDE).log()).abs()
    box_term = (weight * (centre_error + 2 * side_error)).sum()

    point_weight = torch.where(kind == FULL, weight, 0)
    point_term = (point_weight * offset_errors[..., 2:].mean(-1)).sum()
    return torch.stack([finding_term, box_term, point_term]) / weight.sum().clamp(min=1)


def _nearest_faces(cells: Tensor, faces: Faces) -> tuple[Tensor, Tensor]:
    """For each view and cell, the distance in radii to the nearest face, and that face's index."""
    radii = (_RADIUS_PER_SIDE * faces.sides).clamp(min=_MIN_RADIUS)
    centres = faces.points[:, None, :, 0]
    distances = (cells[None, :, None] - centres).abs() / radii[:, None]
    return torch.where(faces.kinds[:, None] > EMPTY, distances, _FAR_AWAY).min(2)


def _focal_loss(wrong_logit: Tensor) -> Tensor:
    """The cross-entropy, times the probability that is given to the wrong answer."""
    return softplus(wrong_logit) * torch.sigmoid(wrong_logit)


def draw_batch(tile_sets: dict[int, Tensor], labels: Tensor, group: int) -> tuple[Tensor, Faces]:
    """A group of views for each of the `MOSAICS`, some damaged and some grey, and their faces."""
    image_groups = []
    face_groups = []
    for across in MOSAICS:
        images, faces = draw_views(tile_sets[across], labels, group)
        image_groups.append(images)
        face_groups.append(faces)
    images = torch.cat(image_groups)
    images = sometimes(0.5, partial(damage, strength=0.6), images)
    images = sometimes(0.1, _grey, images)
    return images, Faces(
        points=torch.cat([faces.points for faces in face_groups]),
        sides=torch.cat([faces.sides for faces in face_groups]),
        kinds=torch.cat([faces.kinds for faces in face_groups]),
    )


def _grey(images: Tensor) -> Tensor:
    return images.mean(1, keepdim=True).expand_as(images)


def main() -> None:
    run = start_run("detector", rate=RATE)
    network = run.initial_network()
    scenes = run.load("scenes")
    labels = run.load("labels")
    tile_sets = {across: tiles(scenes, across) for across in set(MOSAICS)}
    group = GPU_GROUP if on_gpu() else CPU_GROUP
    student = compiled(network)

    def step() -> Tensor:
        with torch.no_grad():
            images, faces = draw_batch(tile_sets, labels, group)
        return loss(in_mixed_precision(student, images), faces)

    train(run, network, step, decay=WEIGHT_DECAY)


if __name__ == "__main__":
    main()
