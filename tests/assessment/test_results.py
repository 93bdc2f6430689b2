import json
import pickle

import pandas as pd
import pytest
from support import PORTRAITS, read_rows

import qualitylib

HOPPER = PORTRAITS / "hopper.jpg"


@pytest.fixture(scope="module")
def checked():
    return qualitylib.check(HOPPER)


def test_dicts_are_json(checked):
    described = json.loads(json.dumps(checked.to_dict(), allow_nan=False))
    assert described == checked.to_dict()
    assert described["reasons"] == list(checked.reasons)
    too_small = next(each for each in described["findings"] if each["reason"] == "resolution")
    assert (too_small["element"], too_small["min"], too_small["max"]) == (
        "InterEyeDistance",
        90,
        None,
    )
    vector = described["assessment"]
    assert vector["elements"]["HeadPoseYaw"]["native"] == checked.assessment["HeadPoseYaw"].native
    assert vector["elements"]["FocalLength"]["status"] == "unmeasured"
    assert vector["boxes"][0]["width"] == checked.assessment.boxes[0].width


def test_rows_are_the_commands(facequal, checked):
    assert checked.to_row() == json.loads(facequal("check", HOPPER, "--format", "json").out)
    assert checked.assessment.to_row() == json.loads(
        facequal("score", HOPPER, "--format", "json").out
    )
    assert pd.DataFrame([checked.to_row()])["verdict"].tolist() == ["reject"]


def test_a_notebook_gets_tables_in_which_names_stay_text(tmp_path):
    photo = tmp_path / "<b>.jpg"
    photo.symlink_to(HOPPER)
    result = qualitylib.check(photo)
    for html in (result._repr_html_(), result.assessment._repr_html_()):
        assert html.startswith("<table>") and "InterEyeDistance" in html
        assert "&lt;b&gt;.jpg" in html and "<b>" not in html


def test_results_can_be_pickled(checked):
    assert pickle.loads(pickle.dumps(checked)) == checked


def test_landmarks_in_rows(facequal):
    done = facequal(
        "score", HOPPER, PORTRAITS / "no_face.jpg", "--landmarks", "--elements", "HeadSize"
    )
    face, faceless = read_rows(done.out)
    eyes = [float(face[f"eye_{side}_{axis}"]) for side in ("left", "right") for axis in "xy"]
    assert eyes == pytest.approx([223, 193, 306, 190], abs=3)
    assert float(face["chin_y"]) > float(face["mouth_left_y"]) > float(face["nose_tip_y"])
    assert faceless["chin_y"] == ""
