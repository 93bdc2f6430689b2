"""Every way of handing in an image."""

import io

import cv2
import fsspec
import numpy as np
import pytest
from support import PORTRAITS, iso_19794, of_pixels, portrait

import qualitylib
from qualitylib.face.arcface import SIZE, arcface_matrix

HOPPER = PORTRAITS / "hopper.jpg"
COLLINS = PORTRAITS / "collins.jpg"


def test_open_files_urls_and_bgr(hopper):
    expected = qualitylib.assess(HOPPER)
    fsspec.filesystem("memory").pipe("/sources/a.jpg", HOPPER.read_bytes())
    with HOPPER.open("rb") as file:
        for source in (
            file,
            io.BytesIO(HOPPER.read_bytes()),
            "memory://sources/a.jpg",
            f"file://{HOPPER}",
        ):
            assert qualitylib.assess(source) == expected
    assert of_pixels(qualitylib.assess(hopper)) == of_pixels(expected)
    expected = qualitylib.assess(hopper)
    assert qualitylib.assess(hopper[..., ::-1], bgr=True) == expected
    assert qualitylib.check(hopper[..., ::-1], bgr=True).assessment == expected
    with HOPPER.open(encoding="latin-1") as text, pytest.raises(TypeError, match="'rb'"):
        qualitylib.assess(text)


def test_a_containers_second_face(tmp_path):
    record = tmp_path / "record.fac"
    record.write_bytes(iso_19794([HOPPER.read_bytes(), COLLINS.read_bytes()]))
    assert qualitylib.assess(f"{record}#2") == qualitylib.assess(COLLINS)
    with pytest.raises(qualitylib.ImageError, match="only 2 face images"):
        qualitylib.check(f"{record}#3")


def test_a_box_chooses_the_face_and_the_others_still_count():
    picture = portrait("two_faces")
    _, smaller = qualitylib.Assessor().assess_all(picture)
    result = qualitylib.assess(picture, box=np.array([395.5, 50, 66, 75]))
    assert result.measurements == smaller.measurements
    assert result.boxes[0] == smaller.boxes[1]
    assert "multiple_faces" in qualitylib.check(picture, box=(395, 50, 66, 75)).reasons
    assert qualitylib.assess(picture, box=(10, 400, 80, 80)).status == "no_face"


@pytest.mark.parametrize("box", [(1, 2, 3), (600, 0, 50, 50), (0, 0, 0, 9), (0, 0, np.nan, 9)])
def test_bad_boxes(collins, box):
    with pytest.raises(qualitylib.InputError, match="box"):
        qualitylib.assess(collins, box=box)


def test_an_aligned_crop(collins):
    whole = qualitylib.assess(collins)
    crop = cv2.warpAffine(collins, arcface_matrix(whole.face.landmarks.five_points), SIZE)
    result = qualitylib.assess(crop, aligned=True)
    assert result["HeadPoseYaw"].native == pytest.approx(whole["HeadPoseYaw"].native, abs=3)
    assert result["InterEyeDistance"].native == pytest.approx(35, abs=3)
    assert result["UnifiedQualityScore"].native == pytest.approx(
        whole["UnifiedQualityScore"].native, abs=0.05
    )
    for name in ("TotalFacesPresent", "HeadSize", "BackgroundUniformity", "NoHeadCoverings"):
        assert result[name].native is None
        assert "aligned crop" in result[name].reason
    assert qualitylib.assess(np.zeros_like(crop), aligned=True).status == "no_face"
    with pytest.raises(qualitylib.InputError, match="square"):
        qualitylib.assess(crop[:, :96], aligned=True)


def test_a_users_own_detector(hopper):
    class Fixed:
        def detect(self, image):
            yield qualitylib.Detection(qualitylib.Box(170.0, np.float32(130), 190, 200, 0.9))
            yield qualitylib.Detection(qualitylib.Box(0, 500, 60, 60, 0.8))

    real, imagined = qualitylib.Assessor(detector=Fixed()).assess_all(hopper)
    assert real["TotalFacesPresent"].native == 2
    assert real["InterEyeDistance"].native == pytest.approx(80, abs=2)
    assert imagined["HeadPoseYaw"].reason == "the face's landmarks cannot be found"
    assert imagined["UnifiedQualityScore"].scalar == 0
