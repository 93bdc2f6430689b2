"""The matchers that `--matcher` names, behind one small protocol."""

import hashlib
import importlib.util
import logging
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.face.analysis import Face
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import transform, view_matrix
from qualitylib.matching.alignment import SIZE, arcface_matrix
from qualitylib.models import FOLDER
from qualitylib.models.runtime import onnx_session

Metric: TypeAlias = Literal["cosine", "euclidean"]
Preprocess: TypeAlias = Literal["arcface", "imagenet", "raw"]

# Mean and deviation in 8-bit levels.
SCALING: dict[str, tuple[Any, Any]] = {
    "arcface": (127.5, 127.5),
    "imagenet": (255 * np.array([0.485, 0.456, 0.406]), 255 * np.array([0.229, 0.224, 0.225])),
    "raw": (0, 1),
}
_SFACE = ("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx")
_SFACE_SHA256 = "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
_MOBILEFACENET_SHA256 = "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507"
_DLIB_FILE = "dlib_face_recognition_resnet_model_v1.dat"
_DLIB_POINTS = [263, 362, 33, 133, 2]  # mesh indices: the corners of each eye, and the nose's base


@dataclass(frozen=True)
class Threshold:
    value: float
    source: str


class Matcher(Protocol):
    """`name` identifies the weights and their input: only templates of one name can be compared."""

    @property
    def name(self) -> str: ...
    @property
    def metric(self) -> Metric: ...
    @property
    def threshold(self) -> Threshold | None: ...
    def template(self, face: Face) -> Array: ...


_KNOWN: dict[str, tuple[Preprocess, Threshold]] = {
    _SFACE_SHA256: ("raw", Threshold(0.363, "the model maker's")),
    _MOBILEFACENET_SHA256: (
        "imagenet",
        Threshold(0.4, "measured by us at an FMR of 0.0001 on LFW"),
    ),
}
_BLIND_LIKENESS = 0.96


@dataclass(frozen=True)
class OnnxMatcher:
    file: Path
    preprocess: Preprocess
    name: str
    threshold: Threshold | None
    metric: Metric = "cosine"
    bgr: bool = False

    def template(self, face: Face) -> Array:
        return self.embed(face.pyramid.view(arcface_matrix(face.landmarks.five_points), SIZE))

    def embed(self, aligned: Array) -> Array:
        network, (mean, deviation) = onnx_session(self.file), SCALING[self.preprocess]
        first = network.get_inputs()[0]
        levels = ((aligned - mean) / deviation).astype(np.float32)[None]
        levels = levels[..., ::-1] if self.bgr else levels
        levels = levels if first.shape[-1] == 3 else levels.transpose(0, 3, 1, 2)
        return np.asarray(network.run(None, {first.name: levels})[0].ravel(), np.float32)


@dataclass(frozen=True)
class DlibMatcher:
    file: Path
    name: str
    threshold: Threshold | None = Threshold(0.4, "the model maker's distance of 0.6")
    metric: Metric = "euclidean"

    def template(self, face: Face) -> Array:
        import dlib

        centre, side, angle = face.mesh.square
        matrix = view_matrix(centre, 2 * side, angle, 300)
        points = np.rint(transform(matrix, face.mesh.points[_DLIB_POINTS, :2])).astype(int)
        parts = dlib.points([dlib.point(x, y) for x, y in points.tolist()])
        shape = dlib.full_object_detection(dlib.rectangle(75, 75, 225, 225), parts)
        network, lock = _dlib_network(self.file)
        with lock:
            view = face.pyramid.view(matrix, (300, 300))
            return np.array(network.compute_face_descriptor(view, shape), np.float32)


@cache
def _dlib_network(file: Path) -> tuple[Any, threading.Lock]:
    import dlib

    return dlib.face_recognition_model_v1(str(file)), threading.Lock()


def load_matcher(
    choice: str | Path = "sface",
    preprocess: Preprocess | None = None,
    dlib_models: Path | None = None,
    bgr: bool = False,
) -> Matcher:
    """`sface` (fetched on first use), `dlib`, or the path of a 112 × 112 ONNX network."""
    if choice == "dlib":
        return _load_dlib(dlib_models)
    if choice != "sface" and Path(choice).suffix.lower() != ".onnx":
        raise InputError(f"no matcher is called {str(choice)!r}: choose sface, dlib or FILE.onnx")
    file = _fetch_sface() if choice == "sface" else Path(choice).resolve()
    digest = _sha256(file)
    if choice == "sface" and digest != _SFACE_SHA256:
        raise InputError(f"{file} does not have SFace's SHA-256: delete it and try again")
    try:
        usual, threshold = _KNOWN.get(digest) or (_usual_scaling(file), None)
        preprocess = preprocess or usual
        name = f"onnx {digest[:12]} {preprocess}{' bgr' if bgr else ''}"
        as_measured = preprocess == usual and not bgr
        matcher = OnnxMatcher(file, preprocess, name, threshold if as_measured else None, bgr=bgr)
        likeness = _likeness_of_strangers(matcher)
    except Exception as error:  # ONNX Runtime's errors share no base
        raise InputError(
            f"{choice} is not an ONNX network for one 112 × 112 face: {error}"
        ) from error
    if not likeness < _BLIND_LIKENESS:
        raise InputError(
            f"{choice} cannot tell unlike pictures apart (they score {likeness:.3f}) with the "
            f"preprocessing {preprocess!r}: it may need another of {', '.join(SCALING)}"
        )
    return matcher


def _usual_scaling(file: Path) -> Preprocess:
    """insightface's older networks begin by subtracting and multiplying, and take raw levels."""
    import onnx

    steps = set()
    for node in onnx.load(file, load_external_data=False).graph.node:
        if node.op_type in ("Conv", "Gemm", "MatMul"):
            break
        steps.add(node.op_type)
    return "raw" if "Sub" in steps and steps & {"Mul", "Div"} else "arcface"


def _likeness_of_strangers(matcher: OnnxMatcher) -> float:
    """The cosine of two unrelated faces; NaN if a template has no direction."""
    faces = np.split(load_image(FOLDER / "strangers.jpg").rgb, 2)
    first, second = (matcher.embed(face) for face in faces)
    with np.errstate(invalid="ignore"):
        return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))


def _sha256(file: Path) -> str:
    try:
        with file.open("rb") as weights:
            return hashlib.file_digest(weights, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error


def _fetch_sface() -> Path:
    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(*_SFACE), str):
        return Path(cached)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(huggingface_hub.hf_hub_download(*_SFACE, token=False))
    except Exception as error:  # refusals, timeouts and proxies raise unrelated types
        raise InputError(
            f"SFace could not be fetched from huggingface.co ({type(error).__name__}). Choose "
            "--matcher FILE.onnx (a copy of SFace, or any ArcFace-style network) or --matcher "
            "dlib, "
            "or bring your own matcher's scores to `facequal evaluate`"
        ) from error


def _load_dlib(folder: Path | None) -> DlibMatcher:
    if importlib.util.find_spec("dlib") is None:
        raise InputError("the dlib matcher needs the dlib package, which is not installed")
    # Found without importing it: the package needs a setuptools module that no longer exists.
    if folder is None and (package := importlib.util.find_spec("face_recognition_models")):
        folder = Path(package.origin or "").parent / "models"
    if folder is None:
        raise InputError(f"install face_recognition_models, or name the folder of {_DLIB_FILE}")
    file = folder.resolve() / _DLIB_FILE
    matcher = DlibMatcher(file, f"dlib {_sha256(file)[:12]}")
    try:
        _dlib_network(file)
    except RuntimeError as error:
        raise InputError(f"dlib cannot load {file}: {error}") from error
    return matcher
