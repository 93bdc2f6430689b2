"""Turn the corpus's photographs into the arrays that the three recipes read."""

import argparse
import json
from dataclasses import dataclass, field
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from training.pretraining import formats, yunet
from training.pretraining.occluders import aligned_layer, occlude

_SURE_CONFIDENCE = 0.75  # a scene's weaker detections are ignored
_MAIN_FACE_CONFIDENCE = 0.6
_NEWS_CROP_CONFIDENCE = 0.85
_NEWS_CROP_WIDTH = 40
_ALIASING_SCALE = 0.7
_REFLECTED_SHARE = 0.7
_OCCLUDED_SHARE = 0.18
_BOXED_REPEATS = 3
# FairFace's and LFW's portraits are so many and so alike that only a few become scenes.
_PLENTIFUL_PREFIXES = ("ff_", "lfw_")
_PLENTIFUL_SCENE_SHARE = 0.08
_MAX_LAYERS = 4000


class Scene(NamedTuple):
    """A picture centred in a black square, and the labels of its faces."""

    rgb: Array
    labels: Array


@dataclass
class Examples:
    """What photographs give: aligned crops, the person of each, and scenes."""

    crops: list[Array] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    scenes: list[Scene] = field(default_factory=list)


def examples_of(corpus: Path, numbered_file: tuple[int, Path]) -> Examples:
    """One photograph's examples, seeded by its number. An unreadable one gives none."""
    seed, file = numbered_file
    random = np.random.default_rng(seed)
    folder = file.relative_to(corpus).parts[0]
    bgr = cv2.imread(str(file))
    if bgr is None:
        return Examples()
    if folder == "boxed":
        return Examples(scenes=_boxed_scenes(file, bgr))
    if folder == "scenes":
        detections, cropped = _news_faces(corpus, bgr)
        person = formats.NEWS_NAME
    else:
        detections, cropped = _portrait_faces(corpus, bgr)
        person = file.parent.name if folder == "people" else formats.STRANGER_NAME
        if not cropped:
            return Examples()

    examples = Examples()
    for detection in cropped:
        examples.crops.append(_crop(bgr, detection, random))
        examples.people.append(person)
    is_plentiful = file.name.startswith(_PLENTIFUL_PREFIXES)
    is_skipped = is_plentiful and random.random() > _PLENTIFUL_SCENE_SHARE
    if not is_skipped and len(detections) <= formats.MAX_SCENE_FACES:
        examples.scenes.append(_taught_scene(corpus, bgr, detections, random))
    return examples


def _news_faces(corpus: Path, bgr: Array) -> tuple[Array, list[Array]]:
    """All detections, and those that are clear enough to be cropped."""
    large = yunet.detect(corpus, bgr, longest_side=320, border=16)
    small = yunet.detect(corpus, bgr, longest_side=720)
    detections = yunet.merged(large, small)
    is_confident = detections[:, yunet.CONFIDENCE] > _NEWS_CROP_CONFIDENCE
    is_wide = detections[:, yunet.WIDTH] > _NEWS_CROP_WIDTH
    return detections, list(detections[is_confident & is_wide])


def _portrait_faces(corpus: Path, bgr: Array) -> tuple[Array, list[Array]]:
    """All detections, and the one nearest the middle unless it is weak."""
    detections = yunet.detect(corpus, bgr, longest_side=192, border=32)
    if len(detections) == 0:
        return detections, []
    height, width = bgr.shape[:2]
    offsets = yunet.centres(detections) - np.array([width, height]) / 2
    main_face = np.hypot(offsets[:, 0], offsets[:, 1]).argmin()
    if detections[main_face, yunet.CONFIDENCE] < _MAIN_FACE_CONFIDENCE:
        return detections, []
    detections[main_face, yunet.CONFIDENCE] = 1  # a portrait is known to show a face
    return detections, [detections[main_face]]


def _crop(bgr: Array, detection: Array, random: np.random.Generator) -> Array:
    matrix = yunet.alignment(detection, formats.CROP_MARGIN)
    scale = float(np.hypot(matrix[0, 0], matrix[1, 0]))
    if scale < _ALIASING_SCALE:
        bgr = cv2.GaussianBlur(bgr, (0, 0), 0.35 / scale)
    border = cv2.BORDER_REFLECT if random.random() < _REFLECTED_SHARE else cv2.BORDER_CONSTANT
    crop = cv2.warpAffine(bgr, matrix, (formats.CROP_SIDE, formats.CROP_SIDE), borderMode=border)
    return crop[..., ::-1]


def _boxed_scenes(file: Path, bgr: Array) -> list[Scene]:
    """Copies of a scene whose boxes are given, so that it is drawn more often."""
    boxes = json.loads((file.parent / "boxes.json").read_text(encoding="utf-8"))[file.name]
    if len(boxes) > formats.MAX_SCENE_FACES:
        return []
    corners = np.array(boxes, np.float32).reshape(-1, 4)
    detections = np.zeros((len(corners), yunet.COLUMNS), np.float32)
    detections[:, yunet.CORNER] = corners[:, :2]
    detections[:, yunet.EXTENT] = corners[:, 2:] - corners[:, :2]
    kinds = np.full(len(detections), formats.BOX_ONLY)
    return [_scene(bgr, detections, kinds)] * _BOXED_REPEATS


def _taught_scene(
    corpus: Path, bgr: Array, detections: Array, random: np.random.Generator
) -> Scene:
    """A scene with YuNet's labels. Some faces are covered after it has seen them."""
    is_sure = detections[:, yunet.CONFIDENCE] > _SURE_CONFIDENCE
    for detection in detections[is_sure]:
        if random.random() < _OCCLUDED_SHARE:
            bgr = occlude(corpus, bgr, detection, random)
    return _scene(bgr, detections, np.where(is_sure, formats.FULL, formats.IGNORED))


def _scene(bgr: Array, detections: Array, kinds: Array) -> Scene:
    side = formats.SCENE_SIDE
    scale = side / max(bgr.shape)
    view = yunet.resized(bgr, scale)
    height, width = view.shape[:2]
    top = (side - height) // 2
    left = (side - width) // 2
    square = np.zeros((side, side, 3), np.uint8)
    square[top : top + height, left : left + width] = view[..., ::-1]

    points = np.column_stack([yunet.centres(detections), detections[:, yunet.FIVE_POINTS]])
    points = points * scale + np.tile([left, top], formats.POINT_COUNT)
    sides = np.sqrt(detections[:, yunet.WIDTH] * detections[:, yunet.HEIGHT]) * scale
    labels = np.zeros((formats.MAX_SCENE_FACES, formats.LABEL_COLUMNS), np.float32)
    labels[: len(detections)] = np.column_stack([points, sides, kinds])
    return Scene(rgb=square, labels=labels)


def prepare(corpus: Path, work: Path) -> None:
    """Write the arrays that `formats` describes into `work`, using all cores."""
    files = sorted(corpus.glob("*/**/*.jpg"))
    examples = Examples()
    with Pool() as pool:
        for more in pool.imap(partial(examples_of, corpus), enumerate(files), chunksize=32):
            examples.crops += more.crops
            examples.people += more.people
            examples.scenes += more.scenes
    random = np.random.default_rng(0)
    layers = [aligned_layer(corpus, random) for _ in range(min(len(files), _MAX_LAYERS))]
    work.mkdir(parents=True, exist_ok=True)
    np.save(work / "crops.npy", examples.crops)
    np.save(work / "people.npy", examples.people)
    np.save(work / "scenes.npy", [scene.rgb for scene in examples.scenes])
    np.save(work / "labels.npy", [scene.labels for scene in examples.scenes])
    np.save(work / "layers.npy", layers)
    print(f"{len(files)} photographs, {len(examples.crops)} crops, {len(examples.scenes)} scenes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of photographs and teachers")
    parser.add_argument("work", type=Path, help="receives the arrays")
    arguments = parser.parse_args()
    if not (arguments.corpus / "yunet.onnx").exists():
        parser.error(f"{arguments.corpus} holds no yunet.onnx; README.md gives the layout")
    prepare(arguments.corpus, arguments.work)


if __name__ == "__main__":
    main()
