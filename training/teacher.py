"""Label every training face with a small network on DINOv2's features.

It learns from pasted occluders, whose masks are exact, and from what a set's labels imply for
each part of a real face. A second round adds the faces that the first was sure about.
"""

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle

from qualitylib.core.arrays import Array, sigmoid
from qualitylib.face.appearance import MAP_SIZE
from training import composites, crops
from training.networks import known_loss, train
from training.teacher_features import faces, pasted, remembered

LAYERS = ("thing", "covering", "hair")
FLAGS = ("glasses", "sunglasses", "covering", "held", "mask")
STUDIO = ("london", "pointing04")
UNKNOWN = np.nan


class Zones:
    """Parts of a face as masks in the plain view."""

    def __init__(self, crop: crops.Crop) -> None:
        matrix = composites.framing(MAP_SIZE)
        marks, size = crop.marks.transformed(matrix), (MAP_SIZE, MAP_SIZE)
        y, x = np.indices(size)
        self.inside = cv2.warpAffine(crop.inside.astype(np.float32), matrix, size) > 0.9
        self.face = composites.region(marks, MAP_SIZE) > 0
        self.core = cv2.erode(self.face.astype(np.uint8), np.ones((3, 3))) > 0
        self.above_eyes = y < marks.eye_midpoint[1]
        self.below_nose = y > marks.nose_tip[1]
        self.beard = (y > marks.eye_midpoint[1] + 2) & (cv2.blur(self.face * 1.0, (5, 5)) > 0)
        reach = np.min([np.hypot(x - ex, 1.3 * (y - ey)) for ex, ey in marks.eye_centres], axis=0)
        self.lenses = (reach < 0.2 * marks.eye_chin_distance) & self.face
        self.near_eyes = reach < 0.45 * marks.eye_chin_distance
        self.places = np.stack([self.face, self.above_eyes]) & self.inside


def known_flags(row: dict[str, str]) -> Array:
    studio, mask = row["set"] in STUDIO, row.get("face_mask")
    glasses = "none" if row["set"] == "london" else row.get("glasses")
    flags = [
        {"none": 0, "clear": 1, "sun": 1}.get(glasses, UNKNOWN),
        {"none": 0, "clear": 0, "sun": 1}.get(glasses, 0 if studio else UNKNOWN),
        {"none": 0, "hat": 1, "scarf": 1}.get(row.get("head_covering"), 0 if studio else UNKNOWN),
        {"none": 0, "hand": 1, "object": 1}.get(row.get("occluder"), 0 if studio else UNKNOWN),
        {"worn": 1, "incorrect": UNKNOWN}.get(
            mask, UNKNOWN if row.get("occluder") == "object" else 0
        ),
    ]
    return np.float32(flags)


def implied_maps(zones: Zones, flags: Array, parsing: Array) -> Array:
    """What the flags and the parsing network settle about each layer; NaN elsewhere."""
    (_, sunglasses, covered, held, mask), (skin, clothes, hair, person) = flags, parsing
    thing, covering, hairy = maps = np.full((len(LAYERS), MAP_SIZE, MAP_SIZE), UNKNOWN, np.float32)
    if held == 0 and mask == 0:
        thing[zones.face & ~zones.near_eyes] = 0
    if sunglasses == 0 and (held == 0 or mask == 1):
        thing[zones.face & zones.near_eyes & ((skin > 0.5) | zones.lenses | (mask == 0))] = 0
    if sunglasses == 1:
        thing[zones.face & zones.near_eyes & (skin > 0.9)] = 0
        thing[zones.lenses] = 1
    if mask == 1:
        thing[zones.core & zones.below_nose] = 1
    if held == 1:
        thing[zones.core & zones.above_eyes & (skin > 0.8) & (sunglasses != 1)] = 0

    covering[zones.core & ~zones.above_eyes] = 0
    tight = zones.inside.mean() < 0.6  # the parsing networks need to see the whole head
    if not tight:
        covering[(person < 0.05) & (clothes < 0.3)] = 0
    if covered == 0:
        covering[zones.above_eyes | zones.face] = 0
    elif covered == 1:
        covering[
            (skin > 0.9) & (zones.face if tight else cv2.blur(zones.face * 1.0, (5, 7)) > 0)
        ] = 0
        worn = (clothes > 0.5) & (person > 0.3) | (person > 0.9) & (skin < 0.1) & (hair < 0.3)
        if tight:
            worn = (
                (skin < 0.3)
                & (hair < 0.7)
                & (cv2.blur(zones.face * 1.0, (3, 13)) > 0)
                & ~zones.face
            )
        covering[worn & zones.above_eyes & ~zones.core & ~zones.lenses] = 1

    # The parsing network takes brows, beards and dark glasses for hair.
    broad = cv2.morphologyEx(np.uint8((hair > 0.7) & (skin < 0.3)), cv2.MORPH_OPEN, np.ones((3, 3)))
    hairy[(hair < 0.2) | zones.core & zones.below_nose] = 0
    hairy[(broad > 0) & ~zones.beard & ((flags[0] == 0) | ~zones.near_eyes) & (covered != 1)] = 1
    maps[:, ~zones.inside] = UNKNOWN
    return maps


class Probe(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Dropout(0.15), nn.Conv2d(384, 96, 1), nn.GELU())
        self.context = nn.Sequential(nn.Conv2d(96, 48, 3, padding=1), nn.GELU())
        self.maps = nn.Conv2d(144, 4 * len(LAYERS), 1)
        self.flags = nn.Conv2d(144, 2 * len(FLAGS), 1)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        near = self.body(tokens.permute(0, 3, 1, 2).float())
        features = torch.cat([near, self.context(near)], 1)
        maps = interpolate(pixel_shuffle(self.maps(features).float(), 2), MAP_SIZE, mode="bilinear")
        votes, attention = self.flags(features).float().flatten(2).chunk(2, 1)
        return maps, (votes * attention.softmax(2)).sum(2)


def loss(output: tuple[Tensor, Tensor], maps: Tensor, flags: Tensor, places: Tensor) -> Tensor:
    layers, scores = output
    # Where a hand or a covering is known to be somewhere, the likeliest cells must show it.
    likeliest = layers[:, :2].masked_fill(~places, -20).flatten(2).topk(14).values.mean(2)
    somewhere = known_loss(likeliest, torch.where(flags[:, [3, 2]] == 1, 1.0, UNKNOWN))
    terms = [known_loss(layers[:, layer], maps[:, layer]) for layer in range(len(LAYERS))]
    return torch.stack([*terms, 0.3 * known_loss(scores, flags), 0.1 * somewhere])


def fit(name: str, examples: list[tuple], groups: list[Array]) -> Probe:
    def sample(random: np.random.Generator) -> tuple:
        return examples[random.choice(groups[random.integers(len(groups))])]

    torch.manual_seed(0)
    probe = Probe()
    train(name, probe, sample, loss, steps=800, batch=24, rate=2e-3)
    return probe


def teach() -> tuple[Array, Array]:
    """For each face, probabilities of the LAYERS and of the FLAGS."""
    every = faces()
    tokens, parsing, composite_tokens = (
        remembered(name, None) for name in ("tokens", "parsing", "pasted_tokens")
    )
    zones = [Zones(crop) for crop in every]
    given = np.stack([known_flags(crop.row) for crop in every])
    flags, sets = given, np.array([crop.row["set"] for crop in every])
    for round_ in range(2):
        examples = [
            (tokens[i], implied_maps(zone, flags[i], parsing[i]), flags[i], zone.places)
            for i, zone in enumerate(zones)
        ]
        for seen, (index, each) in zip(composite_tokens, remembered("pasted", pasted), strict=True):
            opacity = cv2.resize(each.opacity, (MAP_SIZE, MAP_SIZE), interpolation=cv2.INTER_AREA)
            _, maps, _, places = examples[index]
            maps = np.where(opacity > 0.05, UNKNOWN, maps)
            maps[0] = np.where(places[0] & (opacity > 0.05), opacity, maps[0])
            examples.append((seen, maps, np.full(len(FLAGS), UNKNOWN, np.float32), places))
        groups = [np.arange(len(every), len(examples)), np.arange(len(every))] * 2
        groups += [np.flatnonzero(sets == "fairface_attributes"), np.flatnonzero(sets == "london")]
        groups += [np.flatnonzero(column == 1) for column in flags.T[1:]]
        probe = fit(f"teacher{round_}", examples, groups)
        with torch.no_grad():
            outputs = [probe(batch) for batch in torch.from_numpy(tokens).split(64)]
        layers, scores = (sigmoid(torch.cat(part).numpy()) for part in zip(*outputs, strict=True))
        sure = np.where((scores < 0.03) | (scores > 0.97), scores.round(), UNKNOWN)
        flags = np.where(np.isnan(given), sure, given)
    return layers, np.where(np.isnan(given), scores, given)


def labels() -> tuple[Array, Array]:
    return remembered("teacher", teach)
