"""dlib's ResNet as a matcher, on our landmarks. Neither dlib nor its weights are dependencies."""

import importlib.util
import re
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError, Setting
from qualitylib.face.analysis import Face
from qualitylib.images.sampling import transform, view_matrix
from qualitylib.matching.protocol import Metric, Threshold
from qualitylib.matching.weights import DIGITS_IN_A_NAME, sha256_of

_WEIGHTS = "dlib_face_recognition_resnet_model_v1.dat"
_POINTS = [263, 362, 33, 133, 2]  # mesh indices: the corners of each eye, and the nose's base
_VIEW = 300  # pixels a side
_FACE_IN_VIEW = (75, 75, 225, 225)  # left, top, right, bottom
_THRESHOLD = Threshold(0.4, "the model maker's distance of 0.6")


@dataclass(frozen=True)
class DlibMatcher:
    """The network in `file`. Scores are 1 − the Euclidean distance."""

    file: Path
    name: str
    threshold: Threshold = _THRESHOLD
    metric: Metric = "euclidean"

    def template(self, face: Face) -> Array:
        """dlib's descriptor of 128 numbers."""
        import dlib

        mesh = face.located.mesh
        centre, side, angle = mesh.square
        matrix = view_matrix(centre, 2 * side, angle, _VIEW)
        view = face.pyramid.view(matrix, (_VIEW, _VIEW))
        points = np.rint(transform(matrix, mesh.points[_POINTS, :2])).astype(int)
        parts = dlib.points([dlib.point(x, y) for x, y in points.tolist()])
        shape = dlib.full_object_detection(dlib.rectangle(*_FACE_IN_VIEW), parts)
        network, lock = _network_with_lock(self.file)
        with lock:
            return np.array(network.compute_face_descriptor(view, shape), np.float32)


def is_dlib(name: str) -> bool:
    """Whether templates of this matcher's name were made by a `DlibMatcher`."""
    return re.fullmatch(rf"dlib [0-9a-f]{{{DIGITS_IN_A_NAME}}}", name) is not None


def load_dlib(folder: Path | None = None) -> DlibMatcher:
    """The matcher whose weights are in `folder`, or else in `face_recognition_models`.

    Raises:
        InputError: dlib or its weights are missing or damaged.
    """
    if importlib.util.find_spec("dlib") is None:
        raise InputError("the dlib matcher needs the dlib package, which is not installed")
    file = (folder or _installed_folder()).resolve() / _WEIGHTS
    digest = sha256_of(file)
    try:
        _network_with_lock(file)
    except RuntimeError as error:
        raise InputError(f"dlib cannot load {file}: {error}") from error
    return DlibMatcher(file, f"dlib {digest[:DIGITS_IN_A_NAME]}")


def _installed_folder() -> Path:
    # Found without importing it: the package needs a setuptools module that no longer exists.
    package = importlib.util.find_spec("face_recognition_models")
    if package is None:
        raise InputError(
            f"install face_recognition_models, or name the folder of {_WEIGHTS} with ",
            Setting("dlib_models"),
        )
    return Path(package.origin or "").parent / "models"


@cache
def _network_with_lock(file: Path) -> tuple[Any, threading.Lock]:
    import dlib

    return dlib.face_recognition_model_v1(str(file)), threading.Lock()
