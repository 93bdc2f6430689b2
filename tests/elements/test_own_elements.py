"""A user's own element, passed in or installed."""

import os
from pathlib import Path

import pytest
from support import PORTRAITS, read_rows, run_process

import qualitylib

HOPPER = PORTRAITS / "hopper.jpg"
PROFILE = "[limits]\nHeight = { min = 550 }"
PLUGIN = """
import qualitylib

@qualitylib.element(
    "Height", unit="pixels", best=qualitylib.HIGHER, mapping=lambda pixels: pixels / 10,
    reason="resolution", advice="use a taller picture",
)
def height(face):
    "Of the whole picture."
    return face.pyramid.height
"""


@pytest.fixture
def height():
    namespace = {}
    exec(PLUGIN, namespace)
    return namespace["height"]


def test_in_rows_and_profiles(height, tmp_path):
    assessor = qualitylib.Assessor(extra_elements=[height])
    row = assessor.assess(HOPPER).to_row()
    assert (row["Height"], row["Height.scalar"], row["TotalFacesPresent"]) == (600, 60, 1)
    profile = tmp_path / "mine.toml"
    profile.write_text(PROFILE)
    assert qualitylib.check(HOPPER, profile, assessor=assessor)
    refused = qualitylib.check(PORTRAITS / "collins.jpg", profile, assessor=assessor)
    assert refused.advice == [
        "resolution: Height is 512.0 pixels (limit at least 550), so use a taller picture"
    ]


def test_installed_through_an_entry_point(facequal):
    Path("plugin.py").write_text(PLUGIN)
    Path("plugin-1.dist-info").mkdir()
    Path("plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1\n")
    Path("plugin-1.dist-info/entry_points.txt").write_text(
        "[qualitylib.elements]\nheight = plugin:height\n"
    )
    Path("mine.toml").write_text(PROFILE)
    paths = os.pathsep.join([os.getcwd(), os.environ.get("PYTHONPATH", "")])
    photos = [HOPPER, PORTRAITS / "collins.jpg"]
    done = run_process(
        "check",
        *photos,
        "--profile",
        "mine.toml",
        "--format",
        "csv",
        env=os.environ | {"PYTHONPATH": paths},
        text=True,
    )
    rows = [(row["Height.scalar"], row["verdict"]) for row in read_rows(done.stdout)]
    assert rows == [("60", "accept"), ("51", "reject")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("sharpness", "two elements are called"), ("verdict", "a column of"), ("a b", "no name")],
)
def test_names_that_would_collide(name, message):
    with pytest.raises(qualitylib.InputError, match=message):
        qualitylib.score(
            HOPPER, None, assessor=qualitylib.Assessor([qualitylib.element(name)(len)])
        )


@pytest.mark.parametrize("value", [float("nan"), None, "text"])
def test_a_bad_value_is_unmeasured(hopper, value):
    odd = qualitylib.element("Odd")(lambda face: value)
    result = qualitylib.assess(hopper, elements=[odd, "HeadSize"])
    assert (result["Odd"].status, result["HeadSize"].status) == ("unmeasured", "ok")
