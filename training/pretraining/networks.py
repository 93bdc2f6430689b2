"""The three networks. All take RGB in 0..1, count × 3 × height × width.

The names and order of the layers are the keys of the shipped weights. README.md says how to read
the outputs.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from training.pretraining.layers import (
    Residual,
    convolution,
    global_depthwise,
    inverted_residual,
    signed,
    stage,
)

DETECTOR_MAPS = 14
EMBEDDING_SIZE = 128
UTILITY_ESTIMATES = 4
UTILITY_FEATURES = 64

_INITIAL_FACE_LOGIT = -4  # nearly all cells hold no face


class Detector(nn.Module):
    """From images whose sides are multiples of 32 to 14 maps at stride 8."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            convolution(3, 16, stride=2),
            convolution(16, 32, stride=2),
            convolution(32, 48, stride=2),
            Residual(convolution(48, 48)),
            inverted_residual(48),
        )
        self.middle = nn.Sequential(*stage(48, 96, blocks=3))
        self.coarse = nn.Sequential(*stage(96, 128, blocks=4))
        self.from_coarse = convolution(128, 96, kernel=1, relu=False)
        self.from_middle = nn.Sequential(
            inverted_residual(96), convolution(96, 48, kernel=1, relu=False)
        )
        self.head = nn.Sequential(
            inverted_residual(48), convolution(48, 48), nn.Conv2d(48, DETECTOR_MAPS, 1)
        )
        self.head[-1].bias.data[0] = _INITIAL_FACE_LOGIT

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine(signed(images))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = middle + interpolate(self.from_coarse(coarse), scale_factor=2.0)
        fine = fine + interpolate(self.from_middle(middle), scale_factor=2.0)
        return self.head(fine)


class Matcher(nn.Sequential):
    """From 112 × 112 crops in the ArcFace alignment to embeddings of 128 numbers."""

    def __init__(self) -> None:
        super().__init__(
            convolution(3, 32, stride=2),
            convolution(32, 64, stride=2),
            Residual(convolution(64, 64)),
            Residual(convolution(64, 64)),
            Residual(convolution(64, 64)),
            *stage(64, 128, blocks=8),
            *stage(128, 256, blocks=4),
            *global_depthwise(256, 512),
            nn.Linear(512, EMBEDDING_SIZE),
        )

    def forward(self, images: Tensor) -> Tensor:
        return super().forward(signed(images))


class Utility(nn.Module):
    """From 112 × 112 crops in the ArcFace alignment to 4 estimates and their 64 features."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            convolution(3, 16, stride=2),
            convolution(16, 32, stride=2),
            Residual(convolution(32, 32)),
            *stage(32, 64, blocks=5),
            *stage(64, 128, blocks=4),
            *global_depthwise(128, 256),
        )
        self.features = nn.Sequential(nn.Linear(256, UTILITY_FEATURES), nn.ReLU())
        self.estimates = nn.Linear(UTILITY_FEATURES, UTILITY_ESTIMATES)

    def forward(self, images: Tensor) -> Tensor:
        features = self.features(self.trunk(signed(images)))
        return torch.cat([self.estimates(features), features], 1)


NETWORKS: dict[str, type[nn.Module]] = {
    "detector": Detector,
    "matcher": Matcher,
    "utility": Utility,
}
