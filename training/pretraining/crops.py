"""The face crops that the matcher and the utility network learn from, and random views of them."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, interpolate, normalize

from training.pretraining.damage import uniform
from training.pretraining.formats import (
    ALIGNED_SIDE,
    CROP_MARGIN,
    CROP_SIDE,
    NEWS_NAME,
    STRANGER_NAME,
)
from training.pretraining.layers import from_levels
from training.pretraining.loop import Run
from training.pretraining.teacher import Teacher

# Named people count from 0, and these numbers stand for the unnamed.
NEWS = -1
STRANGER = -2

# From this cosine to a barred person, an unnamed face is dropped.
_BARRED_NEWS_SCORE = 0.45
_BARRED_STRANGER_SCORE = 0.6
_EMBEDDING_BATCH = 1024
_BEND_KNOTS = 6


@dataclass(frozen=True)
class Crops:
    """Aligned faces.

    Attributes:
        levels: 8-bit RGB, count × 128 × 128 × 3.
        embeddings: The teacher's, not normalised.
        people: Each crop's person: a number from 0, `NEWS` or `STRANGER`.
    """

    levels: Tensor
    embeddings: Tensor
    people: Tensor

    def odds(self) -> Tensor:
        """The weight of each crop in a draw. Strangers' count half, as they lack hair and ears."""
        return torch.where(self.people == STRANGER, 1.0, 2.0)


def allowed_crops(run: Run, teacher: Teacher) -> Crops:
    """The prepared crops, less the unnamed who look like a person who is kept for testing."""
    levels = run.load("crops")
    people = _numbered_people(run)
    inside = slice(CROP_MARGIN, -CROP_MARGIN)
    batches = levels[:, inside, inside].split(_EMBEDDING_BATCH)
    embeddings = torch.cat([teacher(from_levels(batch)) for batch in batches])
    barred = torch.tensor(np.load(run.corpus / "barred.npy"))
    barred_score = (normalize(embeddings) @ barred.T).amax(1)
    limit = torch.where(people == NEWS, _BARRED_NEWS_SCORE, _BARRED_STRANGER_SCORE)
    is_named = people >= 0
    kept = is_named | (barred_score < limit)
    named_count = len(people[is_named].unique())
    print(f"{int(kept.sum())} of {len(kept)} crops kept; {named_count} named people", flush=True)
    return Crops(levels=levels[kept], embeddings=embeddings[kept], people=people[kept])


def _numbered_people(run: Run) -> Tensor:
    names = np.load(run.work / "people.npy").tolist()
    numbers = {NEWS_NAME: NEWS, STRANGER_NAME: STRANGER}
    for number, name in enumerate(sorted(set(names) - set(numbers))):
        numbers[name] = number
    return torch.tensor([numbers[name] for name in names])


def random_views(levels: Tensor, jitter: float = 1, bend: float = 0) -> Tensor:
    """Views of crops: perhaps mirrored, moved a little, and perhaps bent into other faces.

    Args:
        levels: 8-bit crops, count × 128 × 128 × 3.
        jitter: Scales the errors of alignment.
        bend: The greatest deviation of a smooth warp, in half sides. Half the views get none.

    Returns:
        RGB in 0..1, count × 3 × 112 × 112.
    """
    count = len(levels)
    angle = 0.04 * jitter * torch.randn(count)
    scale = ALIGNED_SIDE / CROP_SIDE * (0.035 * jitter * torch.randn(count)).exp()
    mirror_sign = torch.randint(2, (count,)) * 2 - 1
    shift_x, shift_y = 0.022 * jitter * torch.randn(2, count)
    cosine = scale * angle.cos()
    sine = scale * angle.sin()
    to_x = torch.stack([mirror_sign * cosine, -sine, shift_x], 1)
    to_y = torch.stack([mirror_sign * sine, cosine, shift_y], 1)
    matrices = torch.stack([to_x, to_y], 1)
    grid = affine_grid(matrices, [count, 3, ALIGNED_SIDE, ALIGNED_SIDE], align_corners=False)
    if bend:
        grid = grid + _symmetric_warp(count, bend)
    return grid_sample(from_levels(levels), grid, "bicubic", align_corners=False).clamp(0, 1)


def _symmetric_warp(count: int, bend: float) -> Tensor:
    """Smooth shifts that are alike on both sides, as faces are: count × 112 × 112 × 2."""
    shifts = torch.randn(count, 2, _BEND_KNOTS, _BEND_KNOTS)
    shifts = shifts * uniform(count, -bend, bend).clamp(min=0)
    mirrored = shifts.flip(3) * torch.tensor([-1, 1]).view(1, 2, 1, 1)
    return interpolate(shifts + mirrored, ALIGNED_SIDE, mode="bicubic").permute(0, 2, 3, 1)
