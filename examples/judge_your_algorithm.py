"""Judge your own quality algorithm beside ours.

    python examples/judge_your_algorithm.py people/ results/

`people/` has a folder for each person. `results/` gets a table, its LaTeX and a figure.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import qualitylib


def my_quality(crop):
    """Put your algorithm here. This one likes sharp edges."""
    return cv2.Laplacian(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), cv2.CV_32F).std()


def main(people, results):
    photos = sorted(people.glob("*/*.jpg"))
    assessed = {photo: qualitylib.assess(photo, subject="central") for photo in photos}
    found = {photo: result for photo, result in assessed.items() if result.face}
    faces = [result.face for result in found.values()]

    # Put your own network's embeddings here.
    matcher = qualitylib.load_matcher()
    embeddings = np.array([matcher.template(face) for face in faces])
    scores = qualitylib.score_embeddings(embeddings, subjects=[each.parent.name for each in found])

    algorithms = {
        "Mine": [my_quality(qualitylib.arcface_crop(face)) for face in faces],
        "Unified score": [result["UnifiedQualityScore"].native for result in found.values()],
    }
    ranking = qualitylib.rank_quality(
        {people.name: {matcher.name: scores}}, {people.name: algorithms}, starting_error=0.1
    )
    print(ranking.summary)

    results.mkdir(exist_ok=True)
    ranking.to_csv(results / "ranking.csv")
    (results / "ranking.tex").write_text(ranking.to_latex())
    qualitylib.plot_ranking(ranking).savefig(results / "ranking.pdf")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
