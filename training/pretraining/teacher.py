"""MobileFaceNet, which teaches the matcher and the utility network, as a PyTorch module."""

from pathlib import Path
from typing import NamedTuple

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from training.pretraining.loop import on_gpu

_MEAN = (0.485, 0.456, 0.406)
_DEVIATION = (0.229, 0.224, 0.225)
_OPERATORS = ("Conv", "Clip", "Relu", "Add")  # the graph's other nodes change no number


class _Step(NamedTuple):
    operator: str
    inputs: tuple[str, ...]
    output: str
    convolution: int  # the index of the latest convolution


class Teacher(nn.Module):
    """From 112 × 112 crops, RGB in 0..1, to embeddings that are not normalised.

    It runs the corpus's ONNX graph in PyTorch, so that batches stay on the GPU.
    """

    def __init__(self, corpus: Path) -> None:
        super().__init__()
        graph = onnx.load(corpus / "mobilefacenet.onnx").graph
        weights = {}
        for initializer in graph.initializer:
            weights[initializer.name] = torch.tensor(numpy_helper.to_array(initializer))
        self.steps: list[_Step] = []
        self.convolutions = nn.ModuleList()
        for node in graph.node:
            if node.op_type == "Conv":
                self.convolutions.append(_convolution(node, weights))
            if node.op_type in _OPERATORS:
                latest = len(self.convolutions) - 1
                self.steps.append(_Step(node.op_type, tuple(node.input), node.output[0], latest))
        self.register_buffer("mean", torch.tensor(_MEAN).view(3, 1, 1))
        self.register_buffer("deviation", torch.tensor(_DEVIATION).view(3, 1, 1))
        precision = torch.float16 if on_gpu() else torch.float32
        self.to(precision, memory_format=torch.channels_last)
        self.requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        normalised = (images - self.mean) / self.deviation
        maps = normalised.to(self.mean.dtype, memory_format=torch.channels_last)
        values = {self.steps[0].inputs[0]: maps}
        for step in self.steps:
            maps = values[step.inputs[0]]
            if step.operator == "Conv":
                maps = self.convolutions[step.convolution](maps)
            elif step.operator == "Add":
                maps = maps + values[step.inputs[1]]
            elif step.operator == "Clip":
                maps = maps.clamp(0, 6)
            else:
                maps = maps.relu()
            values[step.output] = maps
        return maps.flatten(1).float()


def _convolution(node: onnx.NodeProto, weights: dict[str, Tensor]) -> nn.Conv2d:
    options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    kernels = weights[node.input[1]]
    layer = nn.Conv2d(
        in_channels=kernels.shape[1] * options["group"],
        out_channels=len(kernels),
        kernel_size=kernels.shape[2],
        stride=options["strides"][0],
        padding=options["pads"][0],
        groups=options["group"],
    )
    has_bias = len(node.input) > 2
    layer.weight.data = kernels
    layer.bias.data = weights[node.input[2]] if has_bias else torch.zeros(len(kernels))
    return layer
