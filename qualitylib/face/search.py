"""Find every face: which views to search, and how sure each find is."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qualitylib.core.arrays import Array, sigmoid
from qualitylib.core.geometry import Box
from qualitylib.face.appearance import estimate_attributes
from qualitylib.face.blazeface import FULL_RANGE, SHORT_RANGE, BlazeFace, Candidate
from qualitylib.face.detection import Detection
from qualitylib.face.hints import face_hints
from qualitylib.face.mesh import Mesh, fit_mesh
from qualitylib.images.sampling import Pyramid

_MIN_LOGIT, _MIN_TILE_LOGIT = -2.0, -2.7  # small faces answer faintly; the close-up decides
_MIN_CLOSE_UP = -0.5
_MIN_FACE_PIXELS = 14
_SURE_PRESENCE = 14.0  # upside-down faces and other false finds stay below this
_SURE_CLOSE_UP = 1.7
_MOST_LIKENESS = 6.0  # past this, the appearance network is as sure of false finds as of faces
_SURE_LOGIT = 4.0
_HOPELESS = -1.5  # no mesh makes up for so faint a pair of detections
_FAINT_LOGIT = 3.0
_HEAD_REACH = 0.45
_CLOSE_UP_MARGIN = 2.2
_MIN_TILE_PIXELS = 260
_TILE_SHRINK = 0.56
_SMALL_IN_TILE = 0.06
# Logistic weights for ExaminedCandidate.evidence, from `python -m training.detection`.
_WEIGHTS = np.array([1.27, 0.97, 0.22, 0.44, -1.55])
_PRIOR = -1.6  # faces are far rarer among candidates in use than in the fitted sample
_EXTRA_VIEW_PENALTY = 2.0  # turned views, and tiles of a faceless picture, multiply false finds


@dataclass(frozen=True, eq=False)
class ExaminedCandidate:
    """A candidate after a closer look. `evidence` is empty if the mesh network was sure."""

    mesh: Mesh
    evidence: tuple[float, ...]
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


class BlazeFaceSearch:
    """Our detector: two BlazeFace networks, over four orientations and tiles."""

    def detect(self, image: Pyramid) -> list[Detection]:
        """Every face, with its first mesh."""
        detections = []
        for face in examine_candidates(image):
            corners = np.clip(np.rint(face.corners + 0.5), 0, [image.width, image.height])
            (left, top), (right, bottom) = corners.astype(int).tolist()
            box = Box(left, top, right - left, bottom - top, face.confidence)
            detections.append(Detection(box, -math.degrees(face.mesh.angle), face.mesh))
        return detections


def examine_candidates(image: Pyramid) -> list[ExaminedCandidate]:
    """Faces in any of the four orientations, surest first."""
    if min(image.width, image.height) < _MIN_FACE_PIXELS:
        return []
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
    return scan.faces


class _Scan:
    """The faces seen with the image held one way up."""

    def __init__(self, image: Pyramid, turn: float) -> None:
        self._image, self._turn = image, turn
        self._size = np.array([image.width, image.height])
        self.faces: list[ExaminedCandidate] = []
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
            self._search_hinted(side)
            sides = [face.mesh.square[1] for face in self.faces if face.logit > 0]
            nothing_yet = not sides and side > 0.5 * self._size.max()
            if not nothing_yet and min(sides, default=side) > _SMALL_IN_TILE * side:
                break

    def _search_hinted(self, side: float) -> None:
        """Only the tiles with a hint of an unknown face. Hints need an upright picture."""
        centres = np.array(list(_tile_centres(self._size, side)))
        if self.settled and not self._turn:
            hints = face_hints(self._image, side)
            for low, high in (face.corners for face in self.faces if face.sure):
                hints = hints[((hints < low) | (hints > high)).any(axis=1)]
            centres = centres[np.unique(abs(hints[:, None] - centres).max(axis=2).argmin(axis=1))]
        for centre in centres:
            self._search(FULL_RANGE, centre, side, tile=True)

    def _search(
        self, detector: BlazeFace, centre: Array, side: float, *, tile: bool = False
    ) -> None:
        least = _MIN_TILE_LOGIT if tile else _MIN_LOGIT
        doubt = _EXTRA_VIEW_PENALTY if self._turn or (tile and not self.settled) else 0
        for candidate in detector.detect(self._image, centre, side, self._turn, least):
            corners = candidate.centre + np.array([[-0.5], [0.5]]) * candidate.side
            known = (face for face in self.faces if face.sure)
            if candidate.side < _MIN_FACE_PIXELS or _coincides(corners, known):
                continue
            if (face := _examine(self._image, candidate, self._turn, doubt)) is not None:
                self.faces = _distinct([*self.faces, face])


def _tile_centres(size: Array, side: float) -> Iterator[Array]:
    axes = []
    for length in size:
        count = math.ceil((length - side) / (0.85 * side)) + 1
        axes.append(np.linspace(side / 2, length - side / 2, count) if count > 1 else [length / 2])
    return (np.array([x, y]) - 0.5 for y in axes[1] for x in axes[0])


def _examine(
    image: Pyramid, candidate: Candidate, turn: float, doubt: float
) -> ExaminedCandidate | None:
    """Ask the mesh network; unless it is sure, also a close-up and the appearance network."""

    def tilt(seen: Candidate) -> float:
        return abs(math.degrees(math.remainder(seen.angle - turn, math.tau)))

    meshes = []
    if candidate.logit > 0:
        meshes.append(fit_mesh(image, candidate.centre, candidate.side, candidate.angle))
        if meshes[0].presence > _SURE_PRESENCE:
            return ExaminedCandidate(
                meshes[0], (), _sure_logit(meshes[0]) - doubt, tilt(candidate) < 50
            )
    close = _close_up(image, candidate)
    if close is None or candidate.logit + 1.5 * close.logit < _HOPELESS:
        return None
    meshes.append(fit_mesh(image, close.centre, close.side, close.angle))
    mesh = max(meshes, key=lambda each: each.presence)
    if mesh.presence > _SURE_PRESENCE:
        return ExaminedCandidate(mesh, (), _sure_logit(mesh) - doubt, tilt(close) < 50)

    def weighed(likeness: float) -> tuple[tuple[float, ...], float]:
        evidence = (candidate.logit, close.logit, mesh.presence, likeness, 1.0)
        return evidence, float(_WEIGHTS @ evidence) + _PRIOR - doubt

    # The slowest network is only asked where its best answer would make this a face.
    worth_asking = weighed(_MOST_LIKENESS)[1] >= 0
    evidence, logit = weighed(
        min(estimate_attributes(image, mesh).score("face"), _MOST_LIKENESS) if worth_asking else 0
    )
    sure = close.logit >= _SURE_CLOSE_UP and logit > _SURE_LOGIT and tilt(close) < 25
    return ExaminedCandidate(mesh, evidence, logit, sure)


def _sure_logit(mesh: Mesh) -> float:
    return 6 + 0.45 * mesh.presence


def _close_up(image: Pyramid, candidate: Candidate) -> Candidate | None:
    side = _CLOSE_UP_MARGIN * candidate.side
    for seen in SHORT_RANGE.detect(image, candidate.centre, side, candidate.angle, _MIN_CLOSE_UP):
        if np.linalg.norm(seen.centre - candidate.centre) < 0.5 * candidate.side:
            return seen
    return None


def _coincides(corners: Array, faces: Iterable[ExaminedCandidate], reach: float = 0) -> bool:
    """Whether a box and a face, grown by `reach`, share over half of the smaller area."""
    for face in faces:
        other = face.corners + reach * (face.corners - face.corners[::-1])
        shared = np.minimum(corners[1], other[1]) - np.maximum(corners[0], other[0])
        smaller = min((corners[1] - corners[0]).prod(), (other[1] - other[0]).prod())
        if np.maximum(shared, 0).prod() > 0.5 * smaller:
            return True
    return False


def _distinct(faces: list[ExaminedCandidate]) -> list[ExaminedCandidate]:
    kept: list[ExaminedCandidate] = []
    for face in sorted(faces, key=lambda each: -each.logit):
        # An ear passes for a faint profile, so a faint face must stand clear of the others.
        reach = 0 if face.logit > _FAINT_LOGIT else _HEAD_REACH
        if not _coincides(face.corners, kept, reach):
            kept.append(face)
    return kept
