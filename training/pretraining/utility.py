"""Train the utility network to tell how well MobileFaceNet will match a face."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate, normalize, smooth_l1_loss

from training.pretraining.crops import NEWS, STRANGER, Crops, allowed_crops, random_views
from training.pretraining.damage import damage, relight, sometimes
from training.pretraining.formats import ALIGNED_SIDE
from training.pretraining.loop import compiled, in_mixed_precision, on_gpu, start_run, train
from training.pretraining.networks import UTILITY_ESTIMATES
from training.pretraining.teacher import Teacher

RATE = 3e-3
WEIGHT_DECAY = 0.1
GPU_BATCH = 1024
CPU_BATCH = 16

LENGTH_UNIT = 20
# For the length, and the scores against mates, the undamaged crop and an unrecognisable face.
ESTIMATE_WEIGHTS = (3, 1, 1, 0.5)
MATE_SCORE_COLUMN = 1

_POOR_SHARE = 0.3  # the crops with the shortest embeddings are nobody's mates
_NEWS_MATE_SCORE = 0.5
_NEAR_COPY_SCORE = 0.9
_COMPARISON_BATCH = 2048
_RUINED_CROPS = 512
_RUINING_FACTOR = 16


class Mates(NamedTuple):
    """For each crop, the mean unit embedding of its good mates (or zeros), and their number."""

    centres: Tensor
    counts: Tensor


def good_mates(crops: Crops) -> Mates:
    """Find each crop's good mates: by name, or for news faces by score. Near copies are none."""
    units = normalize(crops.embeddings)
    lengths = crops.embeddings.norm(dim=1)
    may_recur = crops.people != STRANGER
    is_good = may_recur & (lengths > lengths[may_recur].quantile(_POOR_SHARE))
    good_units = units[is_good]
    good_people = crops.people[is_good]
    centres = []
    counts = []
    for start in range(0, len(units), _COMPARISON_BATCH):
        batch = slice(start, start + _COMPARISON_BATCH)
        people = crops.people[batch, None]
        scores = units[batch] @ good_units.T
        same_name = (people >= 0) & (people == good_people)
        same_look = (people == NEWS) & (scores > _NEWS_MATE_SCORE)
        is_mate = (same_name | same_look) & (scores < _NEAR_COPY_SCORE)
        count = is_mate.sum(1)
        centres.append(is_mate.float() @ good_units / count[:, None].clamp(min=1))
        counts.append(count)
    return Mates(centres=torch.cat(centres), counts=torch.cat(counts))


def unrecognisable_embedding(crops: Crops, teacher: Teacher) -> Tensor:
    """The unit embedding that faces tend to when nothing is left of them."""
    shrunk = avg_pool2d(random_views(crops.levels[:_RUINED_CROPS]), _RUINING_FACTOR)
    ruined = interpolate(shrunk, ALIGNED_SIDE, mode="bicubic").clamp(0, 1)
    return normalize(normalize(teacher(ruined)).mean(0), dim=0)


def loss(output: Tensor, targets: Tensor, mate_counts: Tensor) -> Tensor:
    """One term for each estimate. A mate score counts for more, the more mates it rests on."""
    weights = torch.tensor(ESTIMATE_WEIGHTS).repeat(len(output), 1)
    weights[:, MATE_SCORE_COLUMN] *= mate_counts / (mate_counts + 2)
    errors = smooth_l1_loss(output[:, :UTILITY_ESTIMATES], targets, reduction="none", beta=0.1)
    return 10 * (weights * errors).mean(0)


def main() -> None:
    run = start_run("utility", rate=RATE)
    teacher = Teacher(run.corpus)
    network = run.initial_network()
    occluders = run.load("layers")
    crops = allowed_crops(run, teacher)
    mates = good_mates(crops)
    print(f"{int(mates.counts.count_nonzero())} crops have mates", flush=True)
    undamaged = normalize(crops.embeddings)
    unrecognisable = unrecognisable_embedding(crops, teacher)
    odds = crops.odds()
    batch = GPU_BATCH if on_gpu() else CPU_BATCH
    embed = compiled(teacher)
    student = compiled(network)

    def step() -> Tensor:
        with torch.no_grad():
            chosen = torch.multinomial(odds, batch, replacement=True)
            images = random_views(crops.levels[chosen], jitter=0.6, bend=0.006)
            images = sometimes(0.5, partial(relight, strength=0.4), images)
            images = sometimes(0.45, partial(damage, strength=1.1, occluders=occluders), images)
            embeddings = embed(images)
            units = normalize(embeddings)
            targets = [embeddings.norm(dim=1) / LENGTH_UNIT]
            for references in (mates.centres[chosen], undamaged[chosen], unrecognisable):
                targets.append((units * references).sum(1))
        output = in_mixed_precision(student, images)
        return loss(output, torch.stack(targets, 1), mates.counts[chosen])

    train(run, network, step, decay=WEIGHT_DECAY)


if __name__ == "__main__":
    main()
