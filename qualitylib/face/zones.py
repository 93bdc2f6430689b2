"""The parts of the aligned face whose cover is measured."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.face.aligned import AlignedFace, bounds, hull

Zone = Callable[[AlignedFace, float], list[Array]]


def _eye_boxes(face: AlignedFace, margin: float, above: float = 0) -> list[Array]:
    boxes = []
    for lid in face.landmarks.lids:
        (left, top), (right, bottom) = lid.min(axis=0) - margin, lid.max(axis=0) + margin
        boxes.append(
            np.array([[left, top - above], [right, top - above], [right, bottom], [left, bottom]])
        )
    return boxes


def eyes(face: AlignedFace, yaw: float) -> list[Array]:
    frontal = face.landmarks.eye_distance / max(math.cos(math.radians(yaw)), 0.2)
    return _eye_boxes(face, math.floor(frontal / 20))


def periocular(face: AlignedFace, yaw: float) -> list[Array]:
    """Each eye with its brow and the skin around it."""
    length = face.landmarks.eye_chin_distance
    return _eye_boxes(face, 0.1 * length, 0.08 * length)


def nose_and_mouth(face: AlignedFace, yaw: float) -> list[Array]:
    marks = face.landmarks
    return [hull(np.vstack([marks.outer_lips, marks.nose]))]


ZONES: dict[str, Zone] = {
    "EyesVisible": eyes,
    "MouthOcclusionPrevention": lambda face, _: [face.landmarks.outer_lips],
    "FaceOcclusionPrevention": lambda face, _: [face.region_outline],
    "PeriocularOcclusion": periocular,
    "NoseMouthOcclusion": nose_and_mouth,
}


def covered_share(polygons: list[Array], visibility: Array) -> float:
    """Of the polygons' union. `visibility` is aligned, and either boolean or 0..255."""
    rows, columns = bounds(np.concatenate(polygons))
    part = visibility[rows, columns].view(np.uint8)
    mask = np.zeros_like(part)
    for polygon in polygons:
        cv2.fillPoly(mask, [np.rint(polygon - [columns.start, rows.start]).astype(np.int32)], 1)
    return 1 - cv2.mean(part, mask)[0] / (1 if visibility.dtype == bool else 255)


def covered_shares(face: AlignedFace, yaw: float, visibility: Array) -> dict[str, float]:
    return {name: covered_share(zone(face, yaw), visibility) for name, zone in ZONES.items()}
