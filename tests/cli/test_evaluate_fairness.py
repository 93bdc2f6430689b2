import json
from pathlib import Path

import numpy as np
import pytest

from qualitylib.evaluation.fairness import rejection_gap, value_fairness, wilson_interval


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
