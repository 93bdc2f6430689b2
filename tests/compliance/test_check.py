import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image
from support import PORTRAITS, natives, read_rows

import qualitylib
from qualitylib.compliance.advice import ADVICE, REASONS
from qualitylib.compliance.profile import SHIPPED, Limit, Profile, load_profile
from qualitylib.compliance.verdict import judge
from qualitylib.degradation import pixels
from qualitylib.evaluation.fairness import rejection_gap, value_fairness, wilson_interval

HOPPER = PORTRAITS / "hopper.jpg"
LIMITS = (
    Limit("HeadPosePitch", -5, 5, 7),
    Limit("EyesOpen", min=0.03, tolerance=0.01),
    Limit("NoHeadCoverings", max=0.02, review_only=True),
)
GOOD = {"HeadPosePitch": 5, "EyesOpen": 0.08, "NoHeadCoverings": 0}


@pytest.mark.parametrize(
    ("change", "verdict", "reasons"),
    [
        ({}, "accept", ()),
        ({"HeadPosePitch": -11.9}, "review", ("pose",)),
        ({"HeadPosePitch": 12}, "reject", ("pose",)),
        ({"NoHeadCoverings": 0.9}, "review", ("head_covering",)),
        ({"EyesOpen": None}, "review", ("eyes_closed",)),
        ({"EyesOpen": np.nan}, "review", ("eyes_closed",)),
        (
            {"HeadPosePitch": 13, "EyesOpen": 0, "NoHeadCoverings": 1},
            "reject",
            ("eyes_closed", "pose", "head_covering"),
        ),
    ],
)
def test_verdicts(change, verdict, reasons):
    result = judge(GOOD | change, Profile("test", LIMITS))
    assert (result.verdict, result.reasons) == (verdict, reasons)


def test_advice_has_the_value_the_limit_and_the_remedy():
    (finding,) = judge(GOOD | {"HeadPosePitch": -9}, Profile("test", LIMITS)).findings
    assert (
        str(finding)
        == "pose: HeadPosePitch is -9.0 degrees (limit -5 to 5), so lower your chin a little"
    )


def test_shipped_profiles_are_complete():
    assert set(ADVICE) <= set(qualitylib.ELEMENTS)
    assert all(limit.source for name in SHIPPED for limit in load_profile(name).limits)
    codes = {limit.explain(side)[0] for limit in load_profile().limits for side in (False, True)}
    assert codes == set(REASONS) - {"no_face"}


@pytest.mark.parametrize(
    ("reason", "damage"),
    [
        ("blur", lambda rgb: pixels.defocus(rgb, 3)),
        ("under_exposed", lambda rgb: pixels.relight(rgb, -2.5)),
        ("over_exposed", lambda rgb: pixels.relight(rgb, 2)),
        ("compression", lambda rgb: pixels.jpeg(rgb, 10)),
        ("colour", pixels.grey),
        ("colour", lambda rgb: pixels.colour_cast(rgb, 1.5, 4)),
    ],
)
def test_a_defect_adds_its_reason(hopper, reason, damage):
    assert reason in set(qualitylib.check(damage(hopper)).reasons) - set(
        qualitylib.check(hopper).reasons
    )


def test_darker_skin_alone_changes_no_evidence(collins):
    face, stops = qualitylib.assess(collins).face, np.zeros(collins.shape[:2], np.float32)
    stops[60:180, 170:280] = -2
    for (left, top), (right, bottom) in (
        (lid.min(axis=0), lid.max(axis=0)) for lid in face.landmarks.lids.astype(int)
    ):
        stops[top : bottom + 1, left : right + 1] = 0
    light, dark = natives(collins), natives(pixels.relight(collins, stops[..., None]))
    assert dark["LuminanceMean"] < light["LuminanceMean"] / 3
    for name in ("ExposureLevel", "EyeWhiteLevel", "SkinHue", "Colourfulness"):
        assert dark[name] == pytest.approx(light[name], rel=0.12), name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[limits.HeadPoseYw]\nmax = 5", "did you mean HeadPoseYaw"),
        ("[limits.HeadPoseYaw]\nmaxi = 5", "'maxi' is not known: use max"),
        ("[limits.HeadPoseYaw]\nmax = '5'", "max must be a number"),
        ("[limits.HeadPoseYaw]\nmin = 5\nmax = -5", "min above max"),
        ("[limits.HeadPoseYaw]\ntolerance = 1", "needs min, max or both"),
        ("[limits.FocalLength]\nmin = 50", "needs a reason"),
        ("format = 2", "format 2"),
        ("[limits\n", "line 1"),
    ],
)
def test_bad_profiles(facequal, text, message):
    Path("mine.toml").write_text(text)
    done = facequal("check", HOPPER, "--profile", "mine.toml")
    assert done.status == 2 and message in done.err


def test_exit_statuses_and_a_copied_profile(facequal):
    Path("mine.toml").write_text(facequal("check", "--profile", "probe", "--show-profile").out)
    assert facequal("check", HOPPER, "--profile", "mine.toml").status == 0
    assert facequal("check", HOPPER).status == 3
    assert facequal("check", HOPPER, "missing.jpg").status == 1


def test_best_capture_report_and_stored_vectors(facequal, hopper):
    for folder in ("in/<b>", "in/none"):
        Path(folder).mkdir(parents=True)
    shutil.copy(HOPPER, "in/<b>/1.jpg")
    Image.fromarray(pixels.defocus(hopper, 8)).save("in/<b>/2.png")
    shutil.copy(PORTRAITS / "no_face.jpg", "in/none/1.jpg")
    done = facequal("check", "in", "--profile", "probe", "-o", "all.csv", "--report", "r.html")
    assert "1 accept, 0 review, 2 reject" in done.err and "no_face 1" in done.err
    page = Path("r.html").read_text("utf-8")
    assert (
        page.count("data:image/jpeg") == 3 and "in/&lt;b&gt;/1.jpg" in page and "show-blur" in page
    )
    shutil.rmtree("in")
    facequal("check", "--vectors", "all.csv", "--profile", "probe", "-o", "again.csv")
    columns = ["path", "status", "verdict", "reasons", "advice"]
    assert pl.read_csv("again.csv")[columns].equals(pl.read_csv("all.csv")[columns])
    best = read_rows(
        facequal(
            "check", "--vectors", "all.csv", "--profile", "probe", "--best", "--format", "csv"
        ).out
    )
    assert [(row["path"], row["verdict"]) for row in best] == [
        ("in/<b>/1.jpg", "accept"),
        ("in/none/1.jpg", "reject"),
    ]
    pl.read_csv("all.csv").drop("Resolution").write_csv("part.csv")
    assert (
        "lacks native values"
        in facequal("check", "--vectors", "part.csv", "--profile", "probe").err
    )


def test_fairness_measures():
    groups = np.repeat(["a", "b"], 100)
    result = rejection_gap(np.r_[np.arange(100) < 40, np.arange(100) < 10], groups)
    assert result.gap == pytest.approx(0.3) and result.p_value < 0.01
    assert result.chance_gap == pytest.approx(1.96 * (2 * 0.25 * 0.75 / 100) ** 0.5, abs=0.02)
    assert (
        rejection_gap(groups == "a", groups, subjects=groups).chance_gap == 1
    )  # two people prove nothing
    assert wilson_interval(0.4, 100) == pytest.approx((0.3094, 0.498), abs=1e-4)
    values = value_fairness(np.array([1.0, 3, 3, 5]), np.array(list("aabb")))
    assert (values.fairness_rate, values.mean_discard_gap) == pytest.approx((2 / 3, 0.5))


def test_fairness_command(facequal):
    Path("v.csv").write_text(
        "path,verdict,reasons,q\n1,reject,blur;colour,1\n2,review,pose,3\n3,accept,,3\n4,accept,,5\n5,accept,,1\n"
    )
    Path("g.csv").write_text("path,tone\n1,x\n2,x\n3,y\n4,y\n")

    command = ["evaluate", "fairness", "v.csv", "--groups", "g.csv", "--by", "tone"]

    def run(*more):
        return json.loads(facequal(*command, "--json", "--report", "r.html", *more).out)

    gaps = {name: each["rejection"]["gap"] for name, each in run()["columns"].items()}
    assert gaps == {"reject": 0.5, "not accepted": 1, "blur": 0.5, "colour": 0.5, "pose": 0.5}
    assert run("--reasons", "colour,pose")["columns"]["colour or pose"]["rejection"]["gap"] == 1
    result = run("--columns", "q", "--threshold", 2)
    assert (result["columns"]["q"]["groups"]["y"]["mean"], result["unlabelled"]) == (4, 1)
    assert "no reason is called 'Pose'" in facequal(*command, "--reasons", "Pose").err

    Path("v.csv").write_text("path,Noise\n1,9\n2,9\n3,1\n4,1\n5,1\n")
    Path("g.csv").write_text("path,tone\n1,Dark\n2,dark\n3,y\n4,y\n5,\n")
    groups = run("--threshold", 5)["columns"]["Noise"]["rejection"]["groups"]
    assert {name: each["rate"] for name, each in groups.items()} == {"Dark": 1, "y": 0}


def test_stored_vectors_keep_their_people(facequal):
    Path("m.csv").write_text(f"path,subject\n{HOPPER},a\n{PORTRAITS / 'collins.jpg'},b\n")
    facequal("score", "m.csv", "-o", "v.csv")
    assert (
        len(read_rows(facequal("check", "--vectors", "v.csv", "--best", "--format", "csv").out))
        == 2
    )
