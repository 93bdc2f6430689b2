"""Train the appearance network: MobileNetV3 with a mask decoder and a few scores."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, smooth_l1_loss

from qualitylib.core.arrays import Array
from qualitylib.face.aligned import filled
from qualitylib.face.appearance import MAP_SIZE, MAPS, SCORES, VIEW_SIZE
from qualitylib.face.landmarks import Landmarks
from qualitylib.images.sampling import compose, invert, transform
from qualitylib.matching.alignment import arcface_matrix
from qualitylib.models import FOLDER
from training import composites, crops, teacher
from training.datasets import mobilefacenet
from training.networks import block, export, known_loss, train
from training.teacher import UNKNOWN
from training.teacher_features import DEVIATION, MEAN, faces

VIEW, CELLS = (VIEW_SIZE, VIEW_SIZE), (MAP_SIZE, MAP_SIZE)
FLAG_COUNT = 5  # the first SCORES are yes or no; the rest are numbers
# The matcher teaches on open sets only, so the identity sets stay a fair test of the unified score.
MATCHER_SETS = ("fairface", "fairface_attributes", "london", "pointing04", "medical_masks")


@dataclass
class Example:
    crop: crops.Crop
    maps: Array  # in the plain view, cells × cells × MAPS
    flags: Array  # as teacher.FLAGS
    neutral: float
    template: Array | None = None
    group_strength: float = 0.0


def embed(rgb: Array, marks: Landmarks, mirrored: bool = False) -> Array:
    points = marks.five_points[[1, 0, 2, 4, 3]] if mirrored else marks.five_points
    return mobilefacenet().embed(cv2.warpAffine(rgb, arcface_matrix(points), (112, 112)))


def neutral_label(row: dict[str, str]) -> float:
    if row["set"] == "expressions":  # its "neutral" takes in slight smiles
        return 0.85 if row["neutral"] == "1" else 0.0
    return {"neutral": 1, "smiling": 0, "smile": 0, "other": 0}.get(row.get("expression"), UNKNOWN)


def examples() -> list[Example]:
    made = []
    for crop, (thing, covering, hair), flags in zip(faces(), *teacher.labels(), strict=True):
        zones, (_, sunglasses, covered, held, mask) = teacher.Zones(crop), flags
        # A layer counts only as far as the whole face is judged to show such a thing.
        thing = thing * np.maximum(
            max(held, mask, crop.row.get("face_mask") == "incorrect"), sunglasses * zones.near_eyes
        )
        covering = covering * covered
        hair = hair * ~(zones.core & zones.below_nose)
        maps = np.dstack([np.max([thing, covering, hair], axis=0), covering]).astype(np.float32)
        made.append(Example(crop, maps, flags, neutral_label(crop.row)))
    for crop in crops.load()[0]:
        if crop.row["set"] == "expressions":
            maps, flags = np.full((*CELLS, 2), UNKNOWN, np.float32), np.full(5, UNKNOWN)
            made.append(Example(crop, maps, flags, neutral_label(crop.row)))
    taught = [each for each in made if each.crop.row["set"] in MATCHER_SETS]
    for each in taught:
        each.template = embed(each.crop.rgb, each.crop.marks)
    # The matcher's templates are longer for some groups; the network must not learn that.
    races = np.array([each.crop.row.get("race", "") for each in taught])
    lengths = np.log([np.linalg.norm(each.template) for each in taught])
    for each, race in zip(taught, races, strict=True):
        each.group_strength = lengths[races == race if race else races != ""].mean()
    return made


def draw(example: Example, textures: list[Array], random: np.random.Generator) -> tuple:
    crop, matrix = example.crop, composites.framing(VIEW_SIZE, random)
    rgb, marks = cv2.warpAffine(crop.rgb, matrix, VIEW), crop.marks.transformed(matrix)
    inside = cv2.warpAffine(crop.inside.view(np.uint8), matrix, VIEW)
    if random.random() < 0.15 and inside.mean() > 0.6:  # tight crops must not give a set away
        (left, top), (right, bottom) = marks.outline.min(0), marks.outline.max(0)
        left, top, right, bottom = [left, top, right, bottom] + random.uniform(0, 30, 4) * [
            -1,
            -1.5,
            1,
            1,
        ]
        inside &= filled(
            np.array([[left, top], [right, top], [right, bottom], [left, bottom]]), VIEW
        )
    to_cells = np.array([[0.25, 0, -0.375], [0, 0.25, -0.375]])
    plain_to_cells = compose(compose(to_cells, matrix), invert(composites.framing(MAP_SIZE)))
    maps = cv2.warpAffine(example.maps, plain_to_cells, CELLS, borderMode=cv2.BORDER_REPLICATE)
    glasses, sunglasses, covered = example.flags[:3]
    neutral, untouched = example.neutral, True

    if random.random() < (0.4 if np.isnan(neutral) else 0.25) and not np.isnan(glasses):
        pasted = composites.occlude(rgb, marks, textures, random)
        rgb, opacity, untouched = pasted.rgb, _cells(pasted.opacity), False
        maps[..., 0] += (1 - maps[..., 0]) * opacity
        maps[..., 1] *= np.where(opacity > 0.3, UNKNOWN, 1)
        eyes, mouth = (_cover(pasted.opacity, p) for p in (marks.eye_centres, marks.outer_lips))
        if pasted.worn in ("sunglasses", "eyeglasses"):
            glasses, sunglasses = 1, 1 if pasted.worn == "sunglasses" else sunglasses
        elif eyes > 0.2:
            glasses, sunglasses = (0 if flag < 0.1 else UNKNOWN for flag in (glasses, sunglasses))
        neutral = UNKNOWN if mouth > 0.2 else neutral
    rgb = composites.damaged(composites.relit(rgb, random), random) * inside[..., None]

    near = cv2.dilate(_cells(np.float32(composites.region(marks, VIEW_SIZE))), np.ones((3, 3)))
    maps[near == 0, 0] = UNKNOWN
    maps[int(transform(to_cells, marks.eye_midpoint)[1]) + 2 :, :, 1] = UNKNOWN
    maps[_cells(np.float32(inside)) < 0.7] = UNKNOWN
    strength = stability = UNKNOWN
    if example.template is not None and (untouched or random.random() < 0.6):
        template = embed(rgb, marks, np.linalg.det(matrix[:, :2]) < 0)
        length, own = np.linalg.norm(template), np.linalg.norm(example.template)
        strength = 4 * (np.log(length) - example.group_strength)
        stability = 4 * (template @ example.template / (length * own) - 0.8)
    scores = [1, glasses, sunglasses, covered, neutral, strength, stability]
    return rgb, maps.transpose(2, 0, 1), np.float32(scores)


def draw_faceless(view: Array, random: np.random.Generator) -> tuple:
    if random.random() < 0.3:  # a hand or an object alone is no face either
        kind = random.choice(["hand", "hand", "object", "cloth"])
        cutout = composites.cutouts(kind)[random.integers(len(composites.cutouts(kind)))]
        centre, scale = (
            np.array(cutout.shape[1::-1]) / 2,
            random.uniform(100, 260) / max(cutout.shape),
        )
        matrix = cv2.getRotationMatrix2D(centre.tolist(), random.uniform(0, 360), scale)
        matrix[:, 2] += VIEW_SIZE / 2 - centre
        view = composites.pixels.paste(view, cutout, matrix)[0]
    view = np.ascontiguousarray(view[:, :: random.choice([1, -1])])
    scores = np.float32([0] + [UNKNOWN] * (len(SCORES) - 1))
    maps = np.full((len(MAPS), *CELLS), UNKNOWN, np.float32)
    return composites.damaged(composites.relit(view, random), random), maps, scores


def _cells(image: Array) -> Array:
    return cv2.resize(image, CELLS, interpolation=cv2.INTER_AREA)


def _cover(opacity: Array, points: Array) -> float:
    x, y = np.clip(points, 0, VIEW_SIZE - 1).astype(int).T
    return float(opacity[y, x].mean())


class AppearanceNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        base = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=True)
        self.fixed = nn.Sequential(base.conv_stem, base.bn1, *base.blocks[:2]).requires_grad_(False)
        self.stages = nn.ModuleList([base.blocks[2], base.blocks[3:5], base.blocks[5]])
        for layer in self.stages.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False).forward = partial(_in_full_precision, layer)
        self.sides = nn.ModuleList(
            block(*widths, kernel=1) for widths in ((24, 16), (40, 48), (112, 48), (160, 48))
        )
        self.middle = block(48, 16)
        self.maps = nn.Conv2d(16, len(MAPS), 3, padding=1)
        self.wide = block(160, 256, kernel=1)
        # Averaging forgets where things are, so eyes and mouth are also read in place.
        self.local = nn.Sequential(
            block(112, 12, kernel=1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(1200, 64), nn.ReLU()
        )
        self.scores = nn.Sequential(nn.Dropout(0.1), nn.Linear(320, len(SCORES)))
        self.register_buffer("mean", torch.tensor(255 * MEAN)[:, None, None])
        self.register_buffer("gain", torch.tensor(1 / (255 * DEVIATION))[:, None, None])

    def train(self, mode: bool = True) -> "AppearanceNetwork":
        super().train(mode).fixed.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        levels = [self.fixed((images.permute(0, 3, 1, 2).float() - self.mean) * self.gain)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        fine, medium, coarse, coarsest = (s(x) for s, x in zip(self.sides, levels, strict=True))
        merged = self.middle(medium + _doubled(coarse + _doubled(coarsest)))
        features = torch.cat([self.wide(levels[3]).mean((2, 3)), self.local(levels[2])], 1)
        return self.maps(fine + _doubled(merged)).float(), self.scores(features).float(), features


def _in_full_precision(layer: nn.Conv2d, maps: Tensor) -> Tensor:
    """Depthwise layers stay fixed and in float32, or their gradients take most of the time."""
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(layer, maps.float()).to(maps.dtype)


def _doubled(maps: Tensor) -> Tensor:
    return interpolate(maps, scale_factor=2, mode="bilinear")


def loss(output: tuple[Tensor, ...], maps: Tensor, scores: Tensor) -> Tensor:
    layers, answers, _ = output
    terms = [w * known_loss(layers[:, i], maps[:, i]) for i, w in enumerate((4, 3))]
    terms += [0.4 * known_loss(answers[:, i], scores[:, i]) for i in range(FLAG_COUNT)]
    known = ~scores[:, FLAG_COUNT:].isnan()
    errors = smooth_l1_loss(
        answers[:, FLAG_COUNT:], scores[:, FLAG_COUNT:].nan_to_num(), reduction="none", beta=0.3
    )
    return torch.cat(
        [torch.stack(terms), 0.7 * (errors * known).sum(0) / known.sum(0).clamp(min=1)]
    )


def main() -> None:
    torch.manual_seed(0)
    every, faceless = examples(), crops.load()[1]
    sets = np.array([each.crop.row["set"] for each in every])
    glasses, sunglasses, covered, held, mask = np.array([each.flags for each in every]).T > 0.8
    shares = [
        (sets == "fairface", 0.2), (sets == "fairface_attributes", 0.12), (sets == "lfw", 0.15),
        (sets == "cfp", 0.07), (sets == "london", 0.09), (sets == "expressions", 0.08),
        (np.isin(sets, ["pointing04", "medical_masks"]), 0.04), (glasses & ~sunglasses, 0.05),
        (sunglasses, 0.03), (covered, 0.07), (held & ~mask, 0.08), (mask, 0.02),
    ]  # fmt: skip
    chances = np.cumsum(sum(share * members / members.sum() for members, share in shares))

    def sample(random: np.random.Generator) -> tuple:
        if random.random() < 0.08:
            return draw_faceless(faceless[random.integers(len(faceless))], random)
        return draw(
            every[np.searchsorted(chances, random.random() * chances[-1])], faceless, random
        )

    network = AppearanceNetwork()
    learning = {name: p for name, p in network.named_parameters() if p.requires_grad}
    groups = [
        {"params": [p for name, p in learning.items() if name.startswith("stages")], "lr": 8e-4},
        {"params": [p for name, p in learning.items() if not name.startswith("stages")]},
    ]
    train("appearance", network, sample, loss, steps=4400, batch=32, rate=2.5e-3, groups=groups)
    export(network, (*VIEW, 3), FOLDER / "appearance.onnx")


if __name__ == "__main__":
    main()
