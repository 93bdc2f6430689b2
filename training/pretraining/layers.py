"""The layers that the three networks are built from."""

import torch
from torch import Tensor, nn

_EXPANSION = 2
_INITIAL_RESIDUAL_GAIN = 0.2


class Residual(nn.Sequential):
    """Layers whose output is added to their input."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    """A padded convolution, batch normalisation and, unless `relu` is false, ReLU."""
    layers = nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )
    if relu:
        layers.append(nn.ReLU())
    return layers


def inverted_residual(width: int) -> Residual:
    """MobileNetV2's block: widen, filter each channel alone, and narrow again."""
    inner = width * _EXPANSION
    widen = convolution(width, inner, kernel=1)
    depthwise = convolution(inner, inner, groups=inner)
    narrow = convolution(inner, width, kernel=1, relu=False)
    nn.init.constant_(narrow[1].weight, _INITIAL_RESIDUAL_GAIN)
    return Residual(widen, depthwise, narrow)


def stage(inputs: int, outputs: int, blocks: int) -> list[nn.Module]:
    """A convolution that halves the sides, and then inverted residual blocks."""
    layers: list[nn.Module] = [convolution(inputs, outputs, stride=2)]
    for _ in range(blocks):
        layers.append(inverted_residual(outputs))
    return layers


def global_depthwise(inputs: int, outputs: int) -> list[nn.Module]:
    """From 7 × 7 maps to a vector, with a learnt weight for each place, as in MobileFaceNet."""
    return [
        convolution(inputs, outputs, kernel=1),
        nn.Conv2d(outputs, outputs, 7, groups=outputs, bias=False),
        nn.BatchNorm2d(outputs),
        nn.Flatten(),
    ]


def from_levels(levels: Tensor) -> Tensor:
    """From 8-bit count × height × width × channels to 0..1, count × channels × height × width."""
    return levels.permute(0, 3, 1, 2).float() / 255


def signed(images: Tensor) -> Tensor:
    """From 0..1 to −1..1, in the memory order that convolutions are quickest with."""
    return (2 * images - 1).contiguous(memory_format=torch.channels_last)
