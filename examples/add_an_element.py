"""Add an element of your own, and limit it in a profile that extends one of ours.

python examples/add_an_element.py photo.jpg
"""

import sys
from pathlib import Path

import cv2

import qualitylib


@qualitylib.element(
    "Saturation",
    unit="share",
    best=qualitylib.LOWER,
    mapping=lambda share: 100 * (1 - share),
    reason="colour",
    advice="turn the camera's vivid mode off",
)
def saturation(face):
    """Mean saturation of the whole picture."""
    return cv2.cvtColor(face.picture.rgb, cv2.COLOR_RGB2HSV)[..., 1].mean() / 255


def main(photo):
    assessor = qualitylib.Assessor(extra_elements=[saturation])
    profile = Path(__file__).with_name("muted.toml")
    result = qualitylib.check(photo, profile, assessor=assessor)
    print(result.verdict)
    for sentence in result.advice:
        print(sentence)


if __name__ == "__main__":
    main(sys.argv[1])
