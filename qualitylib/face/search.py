"""Find every face: which views to search, and how sure each find is."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from qualitylib.arrays import Array, sigmoid
from qualitylib.face.detector import FULL_RANGE, SHORT_RANGE, Candidate, Detector
from qualitylib.face.mesh import Mesh, fit_mesh
from qualitylib.images.sampling import Pyramid

DEFAULT_MIN_CONFIDENCE = 0.5

_MIN_LOGIT = -2.5  # small faces answer faintly; the close-up decides
_MIN_FACE_PIXELS = 14
_SURE_PRESENCE = 14.0  # upside-down faces and other mirages stay below this
_SURE_CLOSE_UP = 1.7
_HOPELESS = -2.0  # no mesh makes up for so faint a pair of detections
_FAINT_PRESENCE = 4.0
_HEAD_REACH = 0.45
_CLOSE_UP_MARGIN = 2.2
_MIN_TILE_PIXELS = 260
_TILE_SHRINK = 0.56
_SMALL_IN_TILE = 0.06
# Logistic weights for Sighting.evidence, from `python -m training.detection`.
_WEIGHTS = np.array([1.7, 2.57, 0.42, -0.25])
_PRIOR = -1.5  # faces are far rarer among candidates in use than in the fitted sample
_TURNED_PENALTY = 2.0  # most pictures are upright, and three more views give three more mirages


@dataclass(frozen=True, eq=False)
class Sighting:
    """A candidate after a closer look. `evidence` is what the networks said, and a constant."""

    mesh: Mesh
    evidence: tuple[float, float, float, float]
    logit: float
    sure: bool

    @property
    def confidence(self) -> float:
        return float(sigmoid(self.logit))

    @cached_property
    def corners(self) -> Array:
        """Top left and bottom right of the mesh."""
        flat = self.mesh.points[:, :2].T
        return np.array([flat.min(axis=1), flat.max(axis=1)])


def find_faces(image: Pyramid, min_confidence: float = DEFAULT_MIN_CONFIDENCE) -> list[Sighting]:
    """Faces in any of the four orientations, surest first."""
    scan = _Scan(image, 0.0)
    if not scan.settled:
        scans = [scan]
        for quarters in (1, -1, 2):
            scans.append(_Scan(image, quarters * math.pi / 2))
            if scans[-1].settled:
                break
        scan = max(scans, key=lambda each: (each.settled, each.best_logit))
        if scan.best_logit < 0:
            scan = scans[0]
    scan.search_tiles()
    return [face for face in scan.faces if face.confidence >= min_confidence]


class _Scan:
    """The faces seen with the image held one way up."""

    def __init__(self, image: Pyramid, turn: float) -> None:
        self._image, self._turn = image, turn
        self._size = np.array([image.width, image.height])
        self.faces: list[Sighting] = []
        # The second and third views pad the image, for tight crops.
        for detector, padding in ((FULL_RANGE, 1.15), (SHORT_RANGE, 1.3), (FULL_RANGE, 2.0)):
            self._search(detector, (self._size - 1) / 2, padding * self._size.max())
            if self.settled or (turn and detector is SHORT_RANGE):
                break

    @property
    def settled(self) -> bool:
        return any(face.sure for face in self.faces)

    @property
    def best_logit(self) -> float:
        return self.faces[0].logit if self.faces else -math.inf

    def search_tiles(self) -> None:
        """Search overlapping tiles, and smaller ones while the faces found are small."""
        side = float(self._size.max())
        while side > 1.25 * _MIN_TILE_PIXELS:
            side = max(_TILE_SHRINK * side, _MIN_TILE_PIXELS)
            for centre in _tile_centres(self._size, side):
                self._search(FULL_RANGE, centre, side)
            sides = [face.mesh.square[1] for face in self.faces if face.logit > 0]
            nothing_yet = not sides and side > 0.5 * self._size.max()
            if not nothing_yet and min(sides, default=side) > _SMALL_IN_TILE * side:
                break

    def _search(self, detector: Detector, centre: Array, side: float) -> None:
        for candidate in detector.detect(self._image, centre, side, self._turn, _MIN_LOGIT):
            corners = candidate.centre + np.array([[-0.5], [0.5]]) * candidate.side
            known = (face for face in self.faces if face.sure)
            if candidate.side < _MIN_FACE_PIXELS or _coincides(corners, known):
                continue
            if (face := _examine(self._image, candidate, self._turn)) is not None:
                self.faces = _distinct([*self.faces, face])


def _tile_centres(size: Array, side: float) -> Iterator[Array]:
    axes = []
    for length in size:
        count = math.ceil((length - side) / (0.85 * side)) + 1
        axes.append(np.linspace(side / 2, length - side / 2, count) if count > 1 else [length / 2])
    return (np.array([x, y]) - 0.5 for y in axes[1] for x in axes[0])


def _examine(image: Pyramid, candidate: Candidate, turn: float) -> Sighting | None:
    """Ask the mesh network and, unless it is sure, the short-range detector on a close-up."""
    mesh = None
    if candidate.logit > 0:
        mesh = fit_mesh(image, candidate.centre, candidate.side, candidate.angle)
    if mesh is not None and mesh.presence > _SURE_PRESENCE:
        close = replace(candidate, logit=_SURE_CLOSE_UP)
    else:
        if (seen := _close_up(image, candidate)) is None:
            return None
        close = seen
        if mesh is None and _WEIGHTS[:2] @ (candidate.logit, close.logit) < _HOPELESS:
            return None
        second = fit_mesh(image, close.centre, close.side, close.angle)
        mesh = second if mesh is None or second.presence > mesh.presence else mesh
    evidence = (candidate.logit, close.logit, mesh.presence, 1.0)
    tilt = abs(math.remainder(close.angle - turn, math.tau))
    sure = mesh.presence > _SURE_PRESENCE and tilt < math.radians(50)
    sure |= close.logit >= _SURE_CLOSE_UP and mesh.presence > 0 and tilt < math.radians(25)
    logit = float(_WEIGHTS @ evidence) + _PRIOR - (_TURNED_PENALTY if turn else 0)
    return Sighting(mesh, evidence, logit, sure and logit > 0)


def _close_up(image: Pyramid, candidate: Candidate) -> Candidate | None:
    side = _CLOSE_UP_MARGIN * candidate.side
    for seen in SHORT_RANGE.detect(image, candidate.centre, side, candidate.angle, -0.5):
        if np.linalg.norm(seen.centre - candidate.centre) < 0.5 * candidate.side:
            return seen
    return None


def _coincides(corners: Array, faces: Iterable[Sighting], reach: float = 0) -> bool:
    """Whether a box and a face, grown by `reach`, share over half of the smaller area."""
    for face in faces:
        other = face.corners + reach * (face.corners - face.corners[::-1])
        shared = np.minimum(corners[1], other[1]) - np.maximum(corners[0], other[0])
        smaller = min((corners[1] - corners[0]).prod(), (other[1] - other[0]).prod())
        if np.maximum(shared, 0).prod() > 0.5 * smaller:
            return True
    return False


def _distinct(faces: list[Sighting]) -> list[Sighting]:
    kept: list[Sighting] = []
    for face in sorted(faces, key=lambda each: -each.logit):
        # An ear passes for a faint profile, so a faint face must stand clear of the others.
        reach = 0 if face.mesh.presence > _FAINT_PRESENCE else _HEAD_REACH
        if not _coincides(face.corners, kept, reach):
            kept.append(face)
    return kept
