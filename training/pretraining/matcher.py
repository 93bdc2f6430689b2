"""Train the matcher from nothing but MobileFaceNet's answers.

Blends and bends make many more people than the corpus has. A part of each batch is damaged after
the teacher has seen it, so the student learns to see through blur, noise and cover.
"""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from training.pretraining.crops import allowed_crops, random_views
from training.pretraining.damage import damage, relight, sometimes, uniform
from training.pretraining.formats import ALIGNED_SIDE
from training.pretraining.loop import compiled, in_mixed_precision, on_gpu, start_run, train
from training.pretraining.teacher import Teacher

RATE = 4e-3
WEIGHT_DECAY = 0.04
GPU_BATCH = 768
CPU_BATCH = 16


def blend(images: Tensor) -> Tensor:
    """Mix each face with another: evenly, or the eyes of one with the mouth of the other."""
    count = len(images)
    height = torch.linspace(0, 1, ALIGNED_SIDE).view(-1, 1)
    seam = uniform(count, 0.4, 0.75)
    parted_share = torch.sigmoid((height - seam) * 14)
    is_parted = uniform(count, 0, 1) < 0.5
    even_share = uniform(count, 0.1, 0.5)
    share = torch.where(is_parted, parted_share, even_share)
    return torch.lerp(images, images.roll(1, 0), share)


def main() -> None:
    run = start_run("matcher", rate=RATE)
    teacher = Teacher(run.corpus)
    network = run.initial_network()
    occluders = run.load("layers")
    crops = allowed_crops(run, teacher)
    odds = crops.odds()
    batch = GPU_BATCH if on_gpu() else CPU_BATCH
    embed = compiled(teacher)
    student = compiled(network)

    def step() -> Tensor:
        with torch.no_grad():
            chosen = torch.multinomial(odds, batch, replacement=True)
            images = random_views(crops.levels[chosen], bend=0.02)
            images = sometimes(0.4, blend, images)
            images = sometimes(0.5, partial(relight, strength=0.5), images)
            target = normalize(embed(images) + embed(images.flip(3)))
            images = sometimes(0.25, partial(damage, strength=0.75, occluders=occluders), images)
        embeddings = in_mixed_precision(student, images)
        return 1 - cosine_similarity(embeddings, target).mean(0, keepdim=True)

    train(run, network, step, decay=WEIGHT_DECAY)


if __name__ == "__main__":
    main()
