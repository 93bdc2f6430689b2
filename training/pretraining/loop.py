"""The command line, the device and the training loop that the three recipes share."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from training.pretraining.export import shipped_network
from training.pretraining.networks import NETWORKS

Forward = Callable[[Tensor], Tensor]

_BETAS = (0.9, 0.98)
_MAX_GRADIENT_NORM = 2
_FIRST_SHARE_OF_RATE = 0.01
_WARM_UP_SHARE = 0.03
_COOL_DOWN_SHARE = 0.8
_PROGRESS_LINES = 20


@dataclass(frozen=True)
class Run:
    """One run of a recipe.

    Attributes:
        name: The network's name.
        corpus: The folder of photographs and teachers.
        work: Holds the prepared arrays, and receives NAME.pt.
        seconds: How long to train. The schedule follows the clock.
        rate: The peak learning rate.
        tune: Start from the shipped weights, and not from random ones.
    """

    name: str
    corpus: Path
    work: Path
    seconds: float
    rate: float
    tune: bool

    def load(self, array: str) -> Tensor:
        """One of the prepared arrays, on the device."""
        return torch.from_numpy(np.load(self.work / f"{array}.npy")).to(device())

    def initial_network(self) -> nn.Module:
        return shipped_network(self.name) if self.tune else NETWORKS[self.name]()


def start_run(name: str, *, rate: float) -> Run:
    """Read the command line, seed PyTorch, and make new tensors on the GPU if there is one."""
    parser = argparse.ArgumentParser(description=f"Train the {name} network into WORK/{name}.pt.")
    parser.add_argument("corpus", type=Path, help="the folder of photographs and teachers")
    parser.add_argument("work", type=Path, help="the folder of prepared arrays")
    parser.add_argument("seconds", type=float, help="how long to train")
    parser.add_argument("--rate", type=float, default=rate, help=f"peak learning rate ({rate})")
    parser.add_argument("--tune", action="store_true", help="start from the shipped weights")
    arguments = parser.parse_args()
    if arguments.seconds <= 0:
        parser.error("seconds must be positive")
    torch.manual_seed(0)
    torch.set_default_device(device())
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = True
    return Run(name=name, **vars(arguments))


def on_gpu() -> bool:
    return torch.cuda.is_available()


def device() -> str:
    return "cuda" if on_gpu() else "cpu"


def compiled(network: nn.Module) -> Forward:
    """The network, compiled where that pays: on a GPU."""
    return torch.compile(network, dynamic=False) if on_gpu() else network


def in_mixed_precision(network: Forward, images: Tensor) -> Tensor:
    """Run in bfloat16, and return float32 for the loss."""
    with torch.autocast(device(), torch.bfloat16):
        output = network(images)
    return output.float()


def train(run: Run, network: nn.Module, step: Callable[[], Tensor], *, decay: float) -> None:
    """Train with AdamW for the run's seconds, and write NAME.pt in half precision.

    Args:
        run: Gives the duration, the peak rate and the file.
        network: Is trained in place.
        step: Draws a batch and returns the terms whose sum is minimised.
        decay: The weight decay of kernels and matrices. Biases and gains have none.
    """
    network.to(memory_format=torch.channels_last)
    optimiser = _optimiser(network, decay)
    step().sum().backward()  # compiles before the clock starts
    start = time.monotonic()
    steps = 0
    lines_shown = 0
    recent_terms = []
    while (progress := (time.monotonic() - start) / run.seconds) < 1:
        for group in optimiser.param_groups:
            group["lr"] = run.rate * _share_of_peak_rate(progress)
        optimiser.zero_grad()
        terms = step()
        terms.sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
        optimiser.step()
        steps += 1
        recent_terms.append(terms.detach())
        if progress * _PROGRESS_LINES > lines_shown + 1:
            mean_terms = torch.stack(recent_terms).mean(0).cpu().numpy()
            print(f"{run.name} {progress:.2f} step {steps}", mean_terms.round(4), flush=True)
            lines_shown += 1
            recent_terms.clear()
    _save(network, run.work / f"{run.name}.pt")
    print(f"{run.name}: {steps} steps", flush=True)


def _optimiser(network: nn.Module, decay: float) -> torch.optim.Optimizer:
    kernels = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    vectors = [parameter for parameter in network.parameters() if parameter.ndim <= 1]
    groups = [{"params": kernels, "weight_decay": decay}, {"params": vectors, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, betas=_BETAS, fused=True)


def _share_of_peak_rate(progress: float) -> float:
    warm_up = progress / _WARM_UP_SHARE + _FIRST_SHARE_OF_RATE
    cool_down = (1 - progress) / _COOL_DOWN_SHARE
    return min(warm_up, cool_down, 1)


def _save(network: nn.Module, file: Path) -> None:
    state = {}
    for key, tensor in network.state_dict().items():
        state[key] = tensor.cpu().half() if tensor.is_floating_point() else tensor.cpu()
    torch.save(state, file)
