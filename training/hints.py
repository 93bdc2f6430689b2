"""Train the hint network on whole pictures, shrunk until their faces are small."""

import numpy as np
import torch
from skimage import data
from torch import Tensor, nn

from qualitylib.core.arrays import Array
from qualitylib.face.hints import FACE_PIXELS, STRIDE
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import Pyramid, transform, view_matrix
from qualitylib.models import FOLDER
from training import composites, crops
from training.networks import block, export, known_loss, train

SIZE = 64
SCENES = ("coffee", "rocket", "chelsea", "brick", "grass", "gravel", "text", "page", "coins")


def draw(image: Pyramid, square: tuple | None, random: np.random.Generator) -> tuple[Array, Array]:
    """A view with a small face, or with anything else: scenery, clothes, parts of a large face."""
    truth = np.zeros((SIZE // STRIDE,) * 2, np.float32)
    centre, side, _ = square or (np.zeros(2), 100, 0)
    small = square is not None and random.random() < 0.4
    scale = composites.spread(random, *(FACE_PIXELS if small else (60, 260))) / side
    middle = (
        centre + random.uniform(-26, 26, 2) / scale
        if small
        else random.random(2) * [image.width, image.height]
    )
    matrix = view_matrix(
        middle, SIZE / scale, random.normal(0, 0.2), SIZE, mirror=random.random() < 0.5
    )
    rgb = image.view(matrix, (SIZE, SIZE), extend=random.random() < 0.7)
    if small:
        offsets = (np.indices(truth.shape)[::-1].T + 0.5) * STRIDE - 0.5 - transform(matrix, centre)
        distance = np.linalg.norm(offsets, axis=2).T
        truth[distance < STRIDE + 0.4 * scale * side] = np.nan
        truth[distance == distance.min()] = 1
    rgb = composites.relit(rgb, random)
    if random.random() < 0.2:
        rgb = composites.pixels.defocus(rgb, random.uniform(0.4, 1.2))
    return rgb, truth


class HintNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            block(3, 16, 2, 4),
            block(16, 16, 2),
            block(16, 32, 2, 4),
            block(32, 32),
            block(32, 32),
            nn.Conv2d(32, 1, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        # In logarithms, dark skin has the contrast of light skin.
        return self.body((images.permute(0, 3, 1, 2).float() + 12).log() - 4.5)[:, 0].float() - 3


def loss(logits: Tensor, truth: Tensor) -> Tensor:
    faces, rest = (
        known_loss(logits, truth.masked_fill(truth == other, np.nan)) for other in (0, 1)
    )
    return torch.stack([faces, 25 * rest])


def main() -> None:
    torch.manual_seed(0)
    chosen = [crop for crop in crops.load()[0] if crop.row["set"] != "expressions"]
    groups = [
        [
            (Pyramid(load_image(c.row["file"]).rgb), c.source_mesh.square)
            for c in chosen
            if c.row["set"] in names
        ]
        for names in (
            ["lfw"],
            ["fairface", "fairface_attributes", "cfp"],
            ["london", "pointing04", "medical_masks"],
        )
    ]
    groups.append([(Pyramid(load_image(getattr(data, name)()).rgb), None) for name in SCENES])

    def sample(random: np.random.Generator) -> tuple[Array, Array]:
        group = groups[random.choice(4, p=[0.42, 0.3, 0.22, 0.06])]
        return draw(*group[random.integers(len(group))], random)

    network = HintNetwork()
    train("hints", network, sample, loss, steps=16000, batch=64, rate=4e-3)
    export(network, (SIZE, SIZE, 3), FOLDER / "hints.onnx", any_size=True)


if __name__ == "__main__":
    main()
