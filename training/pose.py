"""Fit the mesh's left-right order, and the regressor from mesh to head rotation."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from qualitylib.core.arrays import Array
from qualitylib.face.mesh import Mesh, fit_mesh, mirror_order, refine_mesh
from qualitylib.face.pose import Pose, about
from qualitylib.face.search import find_faces
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import Pyramid
from qualitylib.models import FOLDER
from qualitylib.models.kernel import KernelRegressor
from training.datasets import Row, parallel, rows
from training.kernel import fit_kernel

MIRROR = np.array([-1, 1, 1])
JITTERS = 4
POSED_WEIGHT = 4


def central_mesh(row: Row) -> tuple[Pyramid, Mesh | None]:
    image = Pyramid(load_image(row["file"]).rgb)
    middle = np.array([image.width, image.height]) / 2
    faces = sorted(find_faces(image), key=lambda f: np.linalg.norm(f.corners.mean(0) - middle))
    return image, faces[0].mesh if faces else None


def twin_distances(row: Row) -> Array:
    """Distances between the points of a plain fit and those of a mirrored fit."""
    image, mesh = central_mesh(row)
    plain, mirrored = (fit_mesh(image, *mesh.square, mirror=m).points for m in (False, True))
    return cdist(plain, mirrored, "sqeuclidean") / mesh.square[1] ** 2


def examples(row: Row) -> list[tuple[Array, Array]]:
    image, mesh = central_mesh(row)
    if mesh is None:
        return []
    # The set's signs are the opposite of ours.
    truth = Pose(*(-float(row[angle]) for angle in ("yaw", "pitch", "roll"))).rotation
    random = np.random.default_rng(list(row["path"].encode()))
    centre, side, angle = mesh.square
    pairs = []
    for jitter in range(JITTERS):
        if jitter:
            x, y, zoom, turn = random.normal(0, [0.05, 0.05, 0.06, 0.1])
            mesh = fit_mesh(
                image, centre + side * np.array([x, y]), side * (1 + zoom), angle + turn
            )
        fitted = refine_mesh(image, mesh)
        pairs += both_sides(fitted, about(2, fitted.angle) @ truth)
    return pairs


def both_sides(mesh: Mesh, level: Array) -> list[tuple[Array, Array]]:
    mirrored = mesh.shape()[mirror_order()] * MIRROR, level * np.outer(MIRROR, MIRROR)
    return [(shape.ravel(), turn.ravel()) for shape, turn in ((mesh.shape(), level), mirrored)]


def fit(pairs: list[tuple[Array, Array]], weights: Array) -> KernelRegressor:
    features, targets = map(np.array, zip(*pairs, strict=True))
    return fit_kernel(
        features,
        targets,
        components=96,
        centres=400,
        gamma=0.2,
        ridge=0.3,
        outlier=0.08,
        weights=weights,
    )


def main() -> None:
    frontal = rows("london", "fit", view="front", expression="smiling")
    order = linear_sum_assignment(sum(parallel(twin_distances, frontal)))[1]
    if not np.array_equal(order[order], np.arange(len(order))):
        raise RuntimeError("the mesh's points do not pair up")
    np.save(FOLDER / "mirror_order.npy", order.astype(np.int16))

    pairs = [pair for each in parallel(examples, rows("aflw2000", "fit")) for pair in each]
    model = fit(pairs, np.ones(len(pairs)))
    # Sitters who face a level camera differ in pitch mostly by the shape of their faces.
    posed = []
    for row in rows("london", "fit", view="front"):
        mesh = refine_mesh(*central_mesh(row))
        seen = Pose.from_rotation(model.predict(mesh.shape().reshape(1, -1)).reshape(3, 3))
        posed += both_sides(mesh, Pose(seen.yaw, 0, seen.roll).rotation)
    weights = np.repeat([1, POSED_WEIGHT], [len(pairs), len(posed)])
    fit(pairs + posed, weights).save(FOLDER / "pose.npz")


if __name__ == "__main__":
    main()
