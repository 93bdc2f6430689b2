"""One face in one picture: everything that elements share, each computed when first asked for."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from qualitylib.core.arrays import Array, frozen
from qualitylib.core.errors import UnmeasurableError
from qualitylib.core.geometry import Box
from qualitylib.face.aligned import AlignedFace, histogram
from qualitylib.face.appearance import Appearance, look
from qualitylib.face.detail import Detail, inspect
from qualitylib.face.eyes import Eyes, fit_eyes
from qualitylib.face.landmarks import Landmarks
from qualitylib.face.lips import lip_gap
from qualitylib.face.mesh import Mesh, refine_mesh
from qualitylib.face.pose import Pose, about, level_rotation
from qualitylib.face.search import DEFAULT_MIN_CONFIDENCE, Sighting, find_faces
from qualitylib.face.zones import ZONES, covered_share
from qualitylib.images.decode import Picture
from qualitylib.images.sampling import Pyramid

Subject: TypeAlias = Literal["largest", "central"]

_HIDDEN = 0.75  # covered share past which the networks would only be guessing
_PROFILE_DEGREES = (45, 60)
_EYES_PER_CHIN = 0.6  # the usual D / T


@dataclass(frozen=True, eq=False)
class Face:
    """A face with its landmarks, pose and masks. `boxes` holds every face in the picture."""

    picture: Picture
    pyramid: Pyramid
    rough_mesh: Mesh
    box: Box
    boxes: tuple[Box, ...]
    natives: dict[str, float] = field(default_factory=dict, repr=False)  # elements share them
    costs: dict[object, Array] = field(default_factory=dict, repr=False)  # by unified model

    @cached_property
    def mesh(self) -> Mesh:
        return refine_mesh(self.pyramid, self.rough_mesh)

    @cached_property
    def eyes(self) -> Eyes:
        return fit_eyes(self.pyramid, self.mesh)

    @cached_property
    def lip_gap(self) -> float:
        return lip_gap(self.pyramid, self.mesh)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks.from_mesh(self.mesh.points, self.eyes)

    @cached_property
    def level_rotation(self) -> Array:
        return frozen(level_rotation(self.mesh))

    @cached_property
    def pose(self) -> Pose:
        return Pose.from_rotation(about(2, -self.mesh.angle) @ self.level_rotation)

    @cached_property
    def level_yaw(self) -> float:
        """Degrees that the head is turned to the side, however the picture is held."""
        return Pose.from_rotation(self.level_rotation).yaw

    @cached_property
    def frontal_eye_distance(self) -> float:
        """D / cos(yaw). That fails once the far eye is hidden, so there it passes over to T."""
        turn, marks = abs(self.level_yaw), self.landmarks
        seen = marks.eye_distance / math.cos(math.radians(min(turn, _PROFILE_DEGREES[1])))
        inferred = _EYES_PER_CHIN * marks.eye_chin_distance
        return float(np.interp(turn, _PROFILE_DEGREES, (seen, inferred)))

    @cached_property
    def detail(self) -> Detail:
        return inspect(self.pyramid, self.landmarks, self.frontal_eye_distance)

    @cached_property
    def aligned(self) -> AlignedFace:
        return AlignedFace(self.picture.rgb, self.pyramid, self.landmarks)

    @cached_property
    def appearance(self) -> Appearance:
        return look(self.pyramid, self.mesh)

    @cached_property
    def visibility(self) -> Array:
        """The mask V in the aligned frame: from 255 (bare) to 0 (covered, or not in the image)."""
        return self.aligned.visibility(self.appearance.occluded, self.appearance.matrix)

    @cached_property
    def visible_region(self) -> Array:
        """Mask of R ∩ V, within `aligned.window`."""
        window = self.aligned.window
        return frozen(self.aligned.region[window] & (self.visibility[window] > 127))

    @cached_property
    def visible_histogram(self) -> Array:
        return histogram(self.aligned.window_luminance, self.visible_region)

    def covered(self, zone: str) -> float:
        """Covered share of one of the ZONES."""
        if zone not in self.natives:
            polygons = ZONES[zone](self.aligned, self.level_yaw)
            self.natives[zone] = covered_share(polygons, self.visibility)
        return self.natives[zone]

    def require_visible(self, zone: str, part: str) -> None:
        """Raises UnmeasurableError if the zone that holds this part is mostly covered."""
        if self.covered(zone) > _HIDDEN:
            raise UnmeasurableError(f"the {part} cannot be seen")


def analyse(
    picture: Picture, subject: Subject = "largest", min_confidence: float = DEFAULT_MIN_CONFIDENCE
) -> tuple[Face, ...]:
    """The picture's faces: the subject first, then the others from large to small."""
    pyramid = Pyramid(picture.rgb)
    found = [(_box(face, pyramid), face.mesh) for face in find_faces(pyramid, min_confidence)]
    found = sorted((each for each in found if each[0].area), key=lambda each: -each[0].area)
    if found and subject == "central":
        offsets = [_off_centre(box, pyramid) for box, _ in found]
        found.insert(0, found.pop(offsets.index(min(offsets))))
    boxes = tuple(box for box, _ in found)
    return tuple(Face(picture, pyramid, mesh, box, boxes) for box, mesh in found)


def _box(face: Sighting, image: Pyramid) -> Box:
    corners = np.clip(np.rint(face.corners + 0.5), 0, [image.width, image.height])
    (left, top), (right, bottom) = corners.astype(int).tolist()
    return Box(left, top, right - left, bottom - top, face.confidence)


def _off_centre(box: Box, image: Pyramid) -> float:
    return math.hypot(
        2 * box.left + box.width - image.width, 2 * box.top + box.height - image.height
    )
