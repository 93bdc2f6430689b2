"""Train the eye network.

MediaPipe's iris network, which is six times as slow, gives the outlines. Its lids close poorly,
so a logistic regression on its numbers says which eyes are shut, and more are shut by warping.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from qualitylib import Assessor
from qualitylib.core.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.face.eyes import LOWER_LID, UPPER_LID, VIEW_SIZE, eye_view
from qualitylib.face.mesh import Mesh
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import Pyramid, transform, view_matrix
from qualitylib.models import FOLDER, litert
from training import composites, crops
from training.datasets import remembered, rows
from training.networks import block, export, known_loss, train

SIZE = 64  # of the iris network's view, at our own scale
OUTLINE_AND_PUPIL = [0, 1, 2, 3, 4, 5, 6, 7, 8, 15, 14, 13, 12, 11, 10, 9, 71]


@dataclass(frozen=True)
class Eye:
    rgb: Array
    points: Array  # all 76 of the iris network's
    studio: bool = False


def read_eyes(file: str, mesh: Mesh, studio: bool = False) -> list[Eye]:
    image, found = Pyramid(load_image(file).rgb), []
    for side in (0, 1):
        view = image.view(eye_view(mesh, side, (SIZE, SIZE)), (SIZE, SIZE), extend=True)
        points = np.concatenate(litert.run("iris_landmark", view)).reshape(-1, 3)[:, :2] - 0.5
        found.append(Eye(view, points, studio))
    return found


def gather() -> tuple[list[Eye], Array]:
    """Eyes of the training faces, and the log odds that each is open."""
    features, truth = [], []
    for row in rows("eye_state", "fit"):
        for face in Assessor().faces(row["file"])[:1]:
            features += [eye.points.ravel() for eye in read_eyes(row["file"], face.mesh)]
            truth += [int(row["eyes_open"])] * 2
    judge = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    judge.fit(features, truth)
    eyes = [
        eye
        for crop in crops.load()[0]
        if abs(crop.yaw) < 65 and crop.eye_distance > 30 and crop.row.get("glasses") != "sun"
        for eye in read_eyes(crop.row["file"], crop.source_mesh, crop.row["set"] == "london")
    ]
    return eyes, judge.decision_function([eye.points.ravel() for eye in eyes])


def lowered(
    rgb: Array, points: Array, share: float, random: np.random.Generator
) -> tuple[Array, Array]:
    """Draw the upper lid down over this share of the opening, lashes and all."""
    x, y = np.arange(SIZE), np.arange(SIZE)[:, None]
    ends = points[[0]], points[[8]]
    upper, lower = (
        np.interp(x, *np.vstack([ends[0], points[lid], ends[1]]).T)
        for lid in (UPPER_LID, LOWER_LID)
    )
    drop = np.maximum(lower - upper, 0) * share
    lashes, fold = upper - random.uniform(0.5, 2.5), upper - random.uniform(5, 11)
    skin = fold + (y - fold) * (lashes - fold) / (lashes + drop - fold)
    source = np.where((y > fold) & (y < upper + drop + 0.5), np.maximum(skin, y - drop), y)
    warped = cv2.remap(rgb, np.float32(np.tile(x, (SIZE, 1))), np.float32(source), cv2.INTER_LINEAR)
    moved = points.copy()
    moved[UPPER_LID, 1] += np.interp(points[UPPER_LID, 0], x, drop)
    return warped, moved


def draw(eye: Eye, logit: float, random: np.random.Generator) -> tuple[Array, Array, Array]:
    rgb, points = eye.rgb, eye.points[OUTLINE_AND_PUPIL]
    is_open = 1 / (1 + np.exp(-logit))
    if logit > 3 and random.random() < 0.2:
        shut = random.random() < 0.7
        rgb, points = lowered(rgb, points, 1.05 if shut else random.uniform(0.1, 0.5), random)
        is_open = 0.0 if shut else is_open
    x, y, zoom, turn = random.normal(0, [1.5, 1.5, 0.07, 0.08])
    matrix = view_matrix(((SIZE - 1) / 2 + x, (SIZE - 1) / 2 + y), np.exp(zoom), turn, 1)
    matrix[:, 2] += (np.array(VIEW_SIZE) - 1) / 2
    rgb = composites.relit(rgb, random)
    if random.random() < 0.25:
        rgb = pixels.lose_resolution(rgb, composites.spread(random, 1.3, 3))
    if random.random() < 0.1:
        rgb = pixels.noise(rgb, composites.spread(random, 2, 14), random)
    view = cv2.warpAffine(rgb, matrix, VIEW_SIZE, borderMode=cv2.BORDER_REPLICATE)
    return view, np.float32(transform(matrix, points)), np.float32(is_open)


class EyeNetwork(nn.Module):
    def __init__(self, typical: Array) -> None:
        super().__init__()
        self.body = nn.Sequential(
            block(3, 32, 2, 4), block(32, 32), block(32, 48, 2), block(48, 48), block(48, 64, 2),
            nn.Flatten(), nn.Linear(64 * 6 * 4, 96), nn.ReLU(),
        )  # fmt: skip
        self.head = nn.Linear(96, 35)
        self.register_buffer("typical", torch.tensor(typical, dtype=torch.float32))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        levels = images.permute(0, 3, 1, 2).float()
        levels = levels - levels.mean((2, 3), keepdim=True)
        # Equal contrast for every skin tone and exposure.
        features = self.body(levels / (levels.abs().mean((1, 2, 3), keepdim=True) + 2)).float()
        with torch.autocast("cpu", enabled=False):
            output = self.head(features)
            return self.typical + output[:, :34].reshape(-1, 17, 2), output[:, 34]


def loss(output: tuple[Tensor, Tensor], points: Tensor, is_open: Tensor) -> Tensor:
    return torch.stack(
        [smooth_l1_loss(output[0], points, beta=0.3), known_loss(output[1], is_open)]
    )


def main() -> None:
    torch.manual_seed(0)
    eyes, logits = remembered("eyes", gather)
    # One eye of a pair is seldom shut alone, so each borrows from the other.
    logits = 0.7 * logits + 0.3 * logits.reshape(-1, 2)[:, ::-1].ravel() + 1
    groups = [np.arange(len(eyes))] * 7 + [np.flatnonzero(logits < -1.5)] * 2
    groups.append(np.flatnonzero([eye.studio for eye in eyes]))

    def sample(random: np.random.Generator) -> tuple[Array, Array, Array]:
        group = groups[random.integers(len(groups))]
        index = group[random.integers(len(group))]
        return draw(eyes[index], logits[index], random)

    typical = np.mean([eye.points[OUTLINE_AND_PUPIL] for eye in eyes], axis=0)
    network = EyeNetwork(typical - (SIZE - np.array(VIEW_SIZE)) / 2)
    train("eyes", network, sample, loss, steps=7000, batch=64, rate=2.5e-3)
    export(network, (*VIEW_SIZE[::-1], 3), FOLDER / "eyes.onnx")


if __name__ == "__main__":
    main()
