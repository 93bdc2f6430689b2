"""Cut every training face out once, with its landmarks, and collect views that hold no face."""

from dataclasses import dataclass

import numpy as np

from qualitylib import Assessor
from qualitylib.core.arrays import Array
from qualitylib.face.appearance import VIEW_SIZE, head_view
from qualitylib.face.landmarks import Landmarks
from qualitylib.face.mesh import Mesh
from qualitylib.images.sampling import scale_of, transform, view_matrix
from training.datasets import Row, parallel, remembered, rows

SIZE, MARGIN = 256, 2.5
# Every n-th image of each set. No pixels of a calibrate or measure-only set are used.
SETS = {
    "fairface_attributes": 1,
    "fairface": 1,
    "london": 1,
    "medical_masks": 1,
    "pointing04": 4,
    "lfw": 1,
    "cfp": 1,
    "expressions": 1,
}
ONE_PERSON = ("london", "pointing04", "cfp")


@dataclass(frozen=True)
class Crop:
    """A face in its crop. `inside` marks what the source image covers."""

    row: Row
    rgb: Array
    inside: Array
    mesh: Mesh
    marks: Landmarks
    yaw: float
    eye_distance: float  # in the source image
    source_mesh: Mesh


def cut(row: Row) -> tuple[Crop | None, list[Array]]:
    faces = Assessor(subject="central", min_confidence=0).faces(row["file"])
    sure = [face for face in faces if face.box.confidence > 0.2]
    if not sure:
        return None, []
    face, image = sure[0], sure[0].pyramid
    matrix = head_view(face.mesh, SIZE, MARGIN)
    points = face.mesh.points
    mesh = Mesh(np.c_[transform(matrix, points[:, :2]), points[:, 2] * scale_of(matrix)], 0)
    source = transform(np.linalg.inv([*matrix, [0, 0, 1]])[:2], np.indices((SIZE, SIZE)).T)
    inside = ((source > 0) & (source < [image.width - 1, image.height - 1])).all(axis=2)
    crop = Crop(
        row,
        image.view(matrix, (SIZE, SIZE)),
        inside,
        mesh,
        face.landmarks.transformed(matrix),
        face.level_yaw,
        face.frontal_eye_distance,
        face.mesh,
    )

    views = []
    if row["set"] in ONE_PERSON:  # whatever else the search saw there is a mirage
        views = [
            head_view(f.rough_mesh, VIEW_SIZE) for f in faces if f.box.area < face.box.area / 3
        ]
    if row["set"] in (*ONE_PERSON, "lfw"):
        random = np.random.default_rng(list(row["path"].encode()))
        centre = random.uniform(0.05, 0.95, 2) * [image.width, image.height]
        side = random.uniform(0.2, 0.9) * face.mesh.square[1]
        squares = [each.rough_mesh.square for each in faces]
        if all(np.linalg.norm(centre - c) > 0.45 * (size + side) for c, size, _ in squares):
            views.append(view_matrix(centre, 1.85 * side, random.normal(0, 0.4), VIEW_SIZE))
    return crop, [image.view(view, (VIEW_SIZE, VIEW_SIZE)) for view in views]


def load() -> tuple[list[Crop], list[Array]]:
    """Faces, and views without one."""

    def cut_all() -> tuple[list[Crop], list[Array]]:
        done = parallel(
            cut, [row for name, step in SETS.items() for row in rows(name, "fit")[::step]]
        )
        return [crop for crop, _ in done if crop], [view for _, views in done for view in views]

    return remembered("crops", cut_all)
