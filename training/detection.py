"""Fit the weights that turn the networks' answers into a face's confidence."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from qualitylib.face.search import examine_candidates
from qualitylib.images.decode import load_image
from qualitylib.images.sampling import Pyramid
from training.datasets import Row, parallel, rows

# Sets with one known face, thinned so that none outweighs the rest.
SINGLE = {"cfp": 3, "aflw2000": 2, "medical_masks": 1, "fairface": 4, "london": 2, "yale_b": 2}


def examples(row: Row) -> list[tuple[float, ...]]:
    """Evidence for each sighting whose truth is known, followed by that truth."""
    rgb = load_image(row["file"]).rgb
    if row["set"] in SINGLE:
        middle = np.array(rgb.shape[1::-1]) / 2
        best = examine_candidates(Pyramid(rgb))[:1]
        return [(*f.evidence, 1) for f in best if (np.diff(f.corners > middle, axis=0)).all()]
    if row["set"] == "no_face":
        # Mirrored and zoomed copies give more mirages from few pictures.
        height, width = rgb.shape[0] // 3, rgb.shape[1] // 3
        crops = [rgb[y:, x:][: 2 * height, : 2 * width] for y in (0, height) for x in (0, width)]
        views = [Pyramid(v[:, ::step].copy()) for v in (rgb, *crops) for step in (1, -1)]
        return [(*face.evidence, 0) for view in views for face in examine_candidates(view)]
    boxes = np.array([box.split() for box in row["boxes"].split(";")], float)
    found = []
    for face in examine_candidates(Pyramid(rgb)):
        offset = face.corners.mean(axis=0) - boxes[:, :2]
        found.append((*face.evidence, ((offset > 0) & (offset < boxes[:, 2:])).all(axis=1).any()))
    return found


def main() -> None:
    chosen = [row for name, step in SINGLE.items() for row in rows(name, "fit")[::step]]
    chosen += rows("fddb", "fit") + rows("no_face", "fit")
    found = [example for each in parallel(examples, chosen) for example in each]
    table = np.array([example for example in found if len(example) > 1])  # not the sure ones
    model = LogisticRegression(fit_intercept=False).fit(table[:, :-1], table[:, -1])
    print("faces", int(table[:, -1].sum()), "of", len(table), "weights", model.coef_[0].round(2))


if __name__ == "__main__":
    main()
