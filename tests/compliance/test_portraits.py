"""The `icao` profile on passport photos of a light and a dark sitter."""

import pytest

from benchmarks.defects import DEFECTS, Sitter
from qualitylib import assess, check
from training.datasets import rows

QUICK_DEFECTS = [
    "sepia",
    "tint of 0.6 stops",
    "red backdrop",
    "black backdrop",
    "backlit by 2.5 stops",
    "washed out",
    "red eyes",
    "a fifth wider",
    "posterised",
    "square",
    "shadow on the wall",
    "hair over an eye",
    "frames over the eyes",
    "watermark",
]


@pytest.fixture(scope="module", params=["white", "black"])
def sitter(shared, request):
    wanted = {"view": "front", "expression": "neutral", "ethnicity": request.param}
    return Sitter(rows("london", "fit", **wanted)[0])


def test_a_clean_photo_has_no_fault_but_perhaps_its_pose(sitter):
    assert set(check(sitter.clean).reasons) <= {"pose"}


@pytest.mark.parametrize("name", QUICK_DEFECTS)
def test_a_defect_gets_its_reason(sitter, name):
    result = check(DEFECTS[name].photo(sitter))
    assert not result
    assert DEFECTS[name].reason in result.reasons


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("glare_one_002", "glare"),
        ("glare_both_002", "glare"),
        ("glare_soft_002", "glare"),
        ("forehead_shadow", "shadow"),
        ("cartoon_002", "altered"),
        ("smooth_126", "altered"),
        ("close_camera", "distortion"),
    ],
)
def test_a_case_has_its_one_reason(shared, name, reason):
    assert check(shared / f"cases/portraits/{name}.jpg").reasons == (reason,)


def test_a_cut_crown(shared):
    result = check(shared / "cases/portraits/crown_021.jpg")
    assert [finding.element for finding in result.findings] == ["RoomAboveHead"]


@pytest.mark.parametrize(("name", "reason"), [("fist_002", "occlusion"), ("close_002", "framing")])
def test_a_hand_at_the_chin_and_a_close_up_have_one_reason(shared, name, reason):
    assert check(shared / f"cases/portraits/{name}.jpg").reasons == (reason,)


def test_hair_that_the_top_edge_cuts_is_never_taken_for_room(loose_rgb):
    top = round(assess(loose_rgb).face.aligned.top_of_hair[1])
    rooms = {
        cut: assess(loose_rgb[top + cut : 1150, 330:1030])["RoomAboveHead"].native
        for cut in (-20, 60, 80, 100)
    }
    assert rooms.pop(-20) == pytest.approx(20 / (1170 - top), abs=0.01)
    assert max(rooms.values()) < 0
