"""YuNet, which teaches the detector and aligns the crops. A detection is a row of 15 numbers."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.face.arcface import arcface_matrix

# A detection's columns.
BOX = slice(0, 4)
CORNER = slice(0, 2)
WIDTH = 2
HEIGHT = 3
EXTENT = slice(2, 4)
FIVE_POINTS = slice(4, 14)
CONFIDENCE = 14
COLUMNS = 15

_MIN_CONFIDENCE = 0.4
_MAX_OVERLAP = 0.3


@cache
def _yunet(corpus: Path) -> cv2.FaceDetectorYN:
    cv2.setNumThreads(1)
    file = str(corpus / "yunet.onnx")
    return cv2.FaceDetectorYN.create(file, "", (320, 320), _MIN_CONFIDENCE, _MAX_OVERLAP)


def resized(bgr: Array, scale: float) -> Array:
    """The picture at another scale, averaged over areas if it shrinks."""
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(bgr, None, fx=scale, fy=scale, interpolation=method)


def detect(corpus: Path, bgr: Array, longest_side: int, border: int = 0) -> Array:
    """Detections in the picture's own pixels, found at this size and within a black border."""
    scale = longest_side / max(bgr.shape)
    view = resized(bgr, scale)
    view = cv2.copyMakeBorder(view, border, border, border, border, cv2.BORDER_CONSTANT)
    height, width = view.shape[:2]
    network = _yunet(corpus)
    network.setInputSize((width, height))
    _, detections = network.detect(view)
    if detections is None:
        return np.zeros((0, COLUMNS), np.float32)
    detections[:, CORNER] -= border
    detections[:, FIVE_POINTS] -= border
    detections[:, :CONFIDENCE] /= scale
    return detections


def merged(first: Array, second: Array) -> Array:
    """The detections of two passes, with only the most confident of those that overlap."""
    detections = np.concatenate([first, second])
    boxes = detections[:, BOX].tolist()
    confidences = detections[:, CONFIDENCE].tolist()
    kept = cv2.dnn.NMSBoxes(boxes, confidences, _MIN_CONFIDENCE, _MAX_OVERLAP)
    return detections[np.array(kept, int).ravel()]


def centres(detections: Array) -> Array:
    """The middle of each box, count × 2."""
    return detections[:, CORNER] + detections[:, EXTENT] / 2


def alignment(detection: Array, margin: int) -> Array:
    """The 2 × 3 matrix from the picture to the ArcFace frame with a margin on each side."""
    matrix = arcface_matrix(detection[FIVE_POINTS].reshape(5, 2))
    matrix[:, 2] += margin
    return matrix
