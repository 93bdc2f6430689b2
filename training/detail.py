"""Train the detail network on sharp faces with known blur, noise and compression."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from qualitylib.core.arrays import Array
from qualitylib.degradation import pixels
from qualitylib.face.detail import OFFSETS, OUTPUTS, PATCH, PIXEL_BLUR
from qualitylib.face.mesh import EYE_CORNERS, INNER_LIPS
from qualitylib.images.decode import load_image
from qualitylib.models import FOLDER
from training import crops
from training.composites import spread
from training.networks import block, export, train

CANVAS = PATCH + 32
SCALES = 2 ** -np.arange(0, 3.1, 0.25)


@dataclass(frozen=True)
class Source:
    """A face at one size, with the blur, noise and quantisation that it is taken to have."""

    rgb: Array
    centres: Array
    blur: float
    noise: float
    quantisation: float


def table_scale(quality: float) -> float:
    """Per cent of the standard tables that a JPEG quality stands for."""
    return 5000 / quality if quality < 50 else 200 - 2 * quality


def crispness(rgb: Array) -> float:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 2.5))
    return float((grey - fine).std() / (fine - coarse).std())


def sizes_of(crop: crops.Crop, random: np.random.Generator) -> list[Source]:
    """Studio portraits at every size; web photos shrunk until their own faults are gone."""
    studio, front = crop.row["set"] == "london", crop.row.get("view") == "front"
    points = crop.source_mesh.points[:, :2]
    centres = np.vstack([points[EYE_CORNERS].mean(axis=1), points[INNER_LIPS].mean(axis=(0, 1))])
    left, top = np.maximum(centres.mean(axis=0) - 4 * crop.eye_distance, 0).astype(int)
    side = int(8 * crop.eye_distance)
    image = Image.fromarray(load_image(crop.row["file"]).rgb[top : top + side, left : left + side])
    own_blur = 0.65 if front else 0.45 if studio else 0.75
    scales = [*SCALES, 1, 1, 1, 1] if front else SCALES[2:8] if studio else SCALES[4:7]
    sources = []
    for scale in (scale for scale in scales if scale * crop.eye_distance >= 18):
        method = random.choice(
            [Image.Resampling.LANCZOS, Image.Resampling.BICUBIC, Image.Resampling.BOX]
        )
        size = [round(scale * length) for length in image.size]
        rgb = np.asarray(image.resize(size, Image.Resampling(method)))
        blur, placed = math.hypot(PIXEL_BLUR, own_blur * scale), (centres - [left, top]) * scale
        sources.append(Source(rgb, placed, blur, 0.4 + 0.6 * scale, table_scale(88) * (scale == 1)))
    return sources


def gather() -> tuple[list[Source], list[Source]]:
    """Studio sources, and the crisper half of the others."""
    faces, random = crops.load()[0], np.random.default_rng(0)
    groups = []
    for name in ("london", "cfp", "fairface"):
        chosen = [crop for crop in faces if crop.row["set"] == name and abs(crop.yaw) < 60]
        found = [sizes for crop in chosen if (sizes := sizes_of(crop, random))]
        if name != "london":
            found.sort(key=lambda sizes: -crispness(canvas(sizes[0], random)[40:-40, 40:-40]))
            found = found[: len(found) // (2 if name == "cfp" else 4)]
        groups.append([source for sizes in found for source in sizes])
    return groups[0], groups[1] + groups[2]


def canvas(source: Source, random: np.random.Generator) -> Array:
    small = np.linalg.norm(source.centres[2] - source.centres[:2].mean(axis=0)) < 0.62 * PATCH
    centre = source.centres.mean(axis=0) if small else source.centres[random.integers(3)]
    corner = np.rint(centre + random.normal(0, 7, 2) - CANVAS / 2)
    shift = np.column_stack([np.eye(2), -corner])
    flags, border = cv2.INTER_NEAREST, cv2.BORDER_REFLECT
    return cv2.warpAffine(source.rgb, shift, (CANVAS, CANVAS), flags=flags, borderMode=border)


def retouched(rgb: Array, random: np.random.Generator) -> Array:
    """Changes that must not move the answer: tone, colour, direction and smoothed skin."""
    if random.random() < 0.12:
        rgb = cv2.bilateralFilter(rgb, 7, random.uniform(8, 22), 4)
    if random.random() < 0.7:
        levels = (np.arange(256)[:, None] / 255) ** spread(random, 0.7, 1.5)
        levels = levels * spread(random, 0.4, 1.3) * random.uniform(0.88, 1.12, 3)
        rgb = cv2.LUT(rgb, pixels.to_bytes(255 * levels + random.uniform(-5, 15))[:, None])
    return np.ascontiguousarray(
        np.rot90(rgb, random.choice([0, 0, 0, 0, 1, 2, 3]))[:, :: random.choice([1, -1])]
    )


def equal_jpeg(clean: Array, coded: Array) -> float:
    """The table scale at which JPEG errs as much as another codec did."""
    qualities = (96, 75, 25, 4)
    errors = [math.log(cv2.norm(clean, pixels.jpeg(clean, q)) + 1) for q in qualities]
    scales = np.log([table_scale(q) for q in qualities])
    return math.exp(np.interp(math.log(cv2.norm(clean, coded) + 1), np.sort(errors), scales))


def draw(source: Source, random: np.random.Generator) -> tuple[Array, ...]:
    """A damaged patch, the truth, and how far each part of the truth is to be trusted."""
    rgb, trust = retouched(canvas(source, random), random), np.ones(len(OUTPUTS), np.float32)
    defocus, motion, noise, quantisation = source.blur, 0.0, source.noise, source.quantisation
    grey = random.random() < 0.08
    if grey:
        rgb = pixels.grey(rgb)
    if random.random() < 0.22:
        sigma = spread(random, 0.4, 10)
        rgb = pixels.defocus(rgb, sigma, disc=random.random() < 0.4)
        defocus = math.hypot(defocus, sigma)
    angle = 0.0
    if random.random() < 0.36:
        straight = random.random() < 0.3
        angle = random.integers(4) * math.pi / 4 if straight else random.uniform(0, math.pi)
        motion = spread(random, 2.5, 48)
        rgb = pixels.motion_blur(rgb, motion, angle)
    if motion or defocus > source.blur:
        noise, quantisation = 0.3, 0.0
    if random.random() < 0.13:
        factor = spread(random, 1.3, 10)
        method = int(
            random.choice(
                [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4, 0], p=[0.35, 0.35, 0.2, 0.1]
            )
        )
        rgb = pixels.lose_resolution(rgb, factor, method)
        defocus, noise, quantisation = (
            math.hypot(defocus, PIXEL_BLUR * math.sqrt(factor**2 - 1)),
            0.3,
            0.0,
        )
    if random.random() < 0.3:
        sigma = spread(random, 0.7, 45)
        noisy = pixels.noise(rgb, sigma, random, colourless=grey or random.random() < 0.25)
        if random.random() < 0.25:  # demosaicing joins neighbours' noise
            grain = cv2.GaussianBlur(
                noisy.astype(np.float32) - rgb, (3, 3), random.uniform(0.4, 0.8)
            )
            noisy = pixels.to_bytes(rgb + grain * sigma / (grain.std() + 1e-6))
        rgb, noise, quantisation = noisy, math.hypot(noise, sigma), quantisation * (sigma < 2)
    codec = random.random()
    if codec < 0.38:
        quality = random.integers(3, 99) if random.random() < 0.75 else random.integers(3, 25)
        rgb = pixels.jpeg(rgb, quality, "4:2:0" if random.random() < 0.8 else "4:4:4")
        quantisation = max(quantisation, table_scale(quality))
        trust[3] = 1 if quality > 70 or noise < 1.5 else 0.3
    elif codec < (0.42 if motion or defocus > source.blur else 0.6):
        coded = pixels.jpeg2000(rgb, spread(random, 12, 280), irreversible=random.random() < 0.6)
        rgb, quantisation = coded, max(quantisation, equal_jpeg(rgb, coded))
        trust[:4] = 0.3
    left, top = random.integers(12, 21, 2)  # so that the codec's grid lies anywhere
    blur = math.sqrt(defocus**2 + motion**2 / 18)
    truth = np.log(np.float32([blur, defocus, motion, noise, quantisation]) + OFFSETS)
    # Asking for the direction too makes the network find the smear much sooner.
    direction = math.log1p(motion / 2) * np.float32([math.cos(2 * angle), math.sin(2 * angle)])
    return rgb[top : top + PATCH, left : left + PATCH], truth, trust, direction


class DetailNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            block(4, 32, 2, 4), block(32, 48, 2), block(48, 48), block(48, 64, 2), block(64, 64),
            block(64, 80, 2), block(80, 96),
        )  # fmt: skip
        self.head = nn.Sequential(
            nn.Linear(96 * 2 + 1, 128), nn.ReLU(), nn.Linear(128, 2 * len(OUTPUTS) + 2)
        )
        self.register_buffer(
            "typical", torch.tensor([0.3, 0.2, 1.2, 1.0, 3.5, -1, -1, -1, -1, -1, 0, 0])
        )
        mixing = [[0.3, 0.59, 0.11], [0.5, -0.42, -0.08], [-0.17, -0.33, 0.5]]
        self.register_buffer("opponent", torch.tensor(mixing)[..., None, None])

    def forward(self, images: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            planes = nn.functional.conv2d(images.permute(0, 3, 1, 2).float(), self.opponent)
            grey = planes[:, :1]
            # Contrast relative to brightness, so that dark skin does not look soft.
            mean = grey.mean((2, 3), keepdim=True) + 12
            fine = (
                planes - nn.functional.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)
            ) / mean
            # The soft limit lifts faint grain and block edges beside strong edges.
            planes = torch.cat([grey / mean - 1, fine / (fine.abs() + 0.03) * 2], 1)
        features = self.body(planes.contiguous(memory_format=torch.channels_last)).float()
        with torch.autocast("cpu", enabled=False):
            pooled = [features.mean((2, 3)), features.amax((2, 3)) / 3, mean.flatten(1).log() - 4.7]
            return self.head(torch.cat(pooled, 1)) + self.typical


def loss(output: Tensor, truth: Tensor, trust: Tensor, direction: Tensor) -> Tensor:
    """Absolute error for the values; Laplace likelihood for the error that they expect."""
    values, log_errors, directions = output.split(len(OUTPUTS), 1)
    errors = nn.functional.smooth_l1_loss(values, truth, reduction="none", beta=0.06)
    expected = errors.detach() * (-log_errors).exp() + log_errors
    aim = nn.functional.smooth_l1_loss(directions, direction, beta=0.2)
    return torch.cat([(trust * errors).mean(0), 0.1 * expected.mean()[None], aim[None]])


def main() -> None:
    torch.manual_seed(0)
    studio, others = gather()

    def sample(random: np.random.Generator) -> tuple[Array, ...]:
        sources = studio if random.random() < 0.6 else others
        return draw(sources[random.integers(len(sources))], random)

    network = DetailNetwork()
    train("detail", network, sample, loss, steps=12000, batch=32, rate=3e-3)
    export(network, (PATCH, PATCH, 3), FOLDER / "detail.onnx")


if __name__ == "__main__":
    main()
