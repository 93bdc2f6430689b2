"""What the recipes of our three networks share: the training loop and the export."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from training.datasets import WORK

Sample = Callable[[np.random.Generator], tuple]


def block(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def known_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy over what is known."""
    known = ~truth.isnan()
    losses = binary_cross_entropy_with_logits(logits, truth.nan_to_num(), reduction="none")
    return (losses * known).sum() / known.sum().clamp(min=1)


def train(
    name: str,
    network: nn.Module,
    sample: Sample,
    loss: Callable[..., Tensor],
    *,
    steps: int,
    batch: int,
    rate: float,
    groups: list[dict] | None = None,
) -> None:
    """AdamW with a cosine schedule on one core. It goes on from its checkpoint if there is one.

    `sample` draws (input, *targets); `loss` takes (output, *targets) and returns its terms.
    """
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    network.to(memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(groups or network.parameters(), rate, weight_decay=0.02)
    peaks = [group["lr"] for group in optimiser.param_groups]
    checkpoint, first = WORK / f"{name}.pt", 0
    if checkpoint.exists():
        first, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    # Several times as fast where the processor has it, and far slower where it does not.
    half = torch.cpu._is_avx512_bf16_supported()
    start, recent = time.time(), []
    for step in range(first, steps):
        share = min((step + 1) / 60, 0.5 + 0.5 * math.cos(math.pi * step / steps))
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * share
        random = np.random.default_rng(step)
        torch.manual_seed(step)
        drawn = zip(*(sample(random) for _ in range(batch)), strict=True)
        inputs, *targets = (torch.from_numpy(np.stack(column)) for column in drawn)
        with torch.autocast("cpu", torch.bfloat16, half):
            output = network(inputs)
        terms = loss(output, *targets)
        optimiser.zero_grad()
        terms.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        recent.append(terms.detach().numpy())
        if (step + 1) % 200 == 0 or step + 1 == steps:
            print(
                name,
                step + 1,
                f"{time.time() - start:.0f} s",
                np.mean(recent, 0).round(3),
                flush=True,
            )
            torch.save((step + 1, network.state_dict(), optimiser.state_dict()), checkpoint)
            recent = []
    network.eval()


def export(
    network: nn.Module, shape: tuple[int, ...], file: Path, *, any_size: bool = False
) -> None:
    """Save for any number of 8-bit images of this shape."""
    network.to(memory_format=torch.contiguous_format).eval()
    example = torch.zeros((1, *shape), dtype=torch.uint8)
    axes = {"images": {0: "count"} | ({1: "height", 2: "width"} if any_size else {})}
    torch.onnx.export(
        network,
        (example,),
        file,
        input_names=["images"],
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
