import itertools
import json
from pathlib import Path

import polars as pl
import pytest
from support import FIXTURES, PORTRAITS

from qualitylib.evaluation.twins import Person, pair_twins

# Subject, twin, zygosity, sex, and the score of that pair of twins.
PEOPLE = [
    ("a", "A", "identical", "f", 0.8), ("A", "a", "identical", "F", 0.8),
    ("b", "B", "identical", "m", 0.3), ("B", "b", "MZ", "male", 0.3),
    ("c", "C", "fraternal", "m", 0.6), ("C", "c", "fraternal", "m", 0.6),
    ("d", "D", "fraternal", "m", 0.2), ("D", "d", "fraternal", "f", 0.2),
    ("e", "E", "", "", 0.95), ("E", "e", "", "", 0.95),
    ("x", "X", "identical", "m", 0.1), ("X", "x", "identical", "f", 0.1),
]  # fmt: skip


@pytest.fixture
def study(facequal):
    images = [(f"{p[0]}{n}", *p, view) for p in PEOPLE for n, view in enumerate(["frontal", "45"])]
    names = ["path", "subject", "twin", "zygosity", "sex", "unused", "view"]
    pl.DataFrame(images, names, orient="row").with_columns(age=30).write_csv("subjects.csv")
    pairs = [
        (one[0], other[0], 0.9 if one[1] == other[1] else one[5] if one[2] == other[1] else 0.1)
        for one, other in itertools.combinations(images, 2)
    ]
    scores = pl.DataFrame(pairs, ["reference", "probe", "score"], orient="row")
    scores.write_csv("good.csv")
    for name, mated in (("control.csv", 0.9), ("poor.csv", 0.0)):
        Path(name).write_text(
            "score,mated\n"
            + f"{mated},1\n" * 5
            + "0.5,0\n"
            + "".join(f"{n / 1000},0\n" for n in range(99))
        )

    def run(*arguments):
        done = facequal(
            "evaluate",
            "twins",
            *arguments,
            "--subjects",
            "subjects.csv",
            "--json",
            "--report",
            "r.html",
        )
        assert done.status == 0, done.err
        return json.loads(done.out)

    return run, scores


def test_rates_known_by_construction(study):
    result = study[0]("good.csv", "--control", "control.csv", "--fmr", 0.01)
    matcher = result["matchers"]["good"]
    assert matcher["threshold"] == 0.5
    assert matcher["twin_fmr"] == {
        "identical": 0.5,
        "fraternal_same_sex": 1,
        "fraternal_different_sex": 0,
        "unknown": 1,
    }
    assert (matcher["control_fnmr"], matcher["fnmr_past_twins"], matcher["low_twin_fmr"]) == (
        0,
        1,
        "real",
    )
    assert matcher["twin_fmr_interval"]["identical"] == [0, 1]
    assert matcher["auc"]["frontal-45"] == {"twins": 1, "strangers": 1}
    assert matcher["distributions"]["mated"]["20-39"] == [0.9] * 5
    assert [fault["subjects"] for fault in result["contradictions"]] == [["X", "x"]]


def test_a_broken_matcher_is_flagged(study):
    assert (
        study[0]("good.csv", "--control", "poor.csv", "--fmr", 0.01)["matchers"]["good"][
            "low_twin_fmr"
        ]
        == "broken"
    )


def test_without_a_control_and_with_observers(study):
    run, scores = study
    ratings = scores.select("reference", "probe", rating=(1 + 4.4 * pl.col("score")).round())
    pl.concat([ratings.with_columns(observer=pl.lit(name)) for name in ("ann", "bob")]).write_csv(
        "people.csv"
    )
    matchers = run("good.csv", "people.csv", "--fmr", 0.01)["matchers"]
    assert (
        matchers["good"]["threshold"] == 0.9 and "unrelated" in matchers["good"]["threshold_source"]
    )
    assert (
        matchers["bob"]["auc"]["all"]["twins"] == 0.75
        and matchers["bob"]["correlation"]["good"] > 0.9
    )


def test_the_threshold_is_at_the_lowest_fmr_that_the_control_resolves(study):
    others = "".join(f"{n / 9000 * 0.99},0\n" for n in range(9000))
    Path("large.csv").write_text("score,mated\n1,1\n" + others)
    matcher = study[0]("good.csv", "--control", "large.csv")["matchers"]["good"]
    assert matcher["control_fmr"] == 1 / 9000
    assert matcher["twin_fmr"]["identical"] == 0


def test_distances_leave_ratings_alone(study):
    run, scores = study
    scores.with_columns(score=1 - pl.col("score")).write_csv("far.csv")
    scores.select("reference", "probe", score=(1 + 4.4 * pl.col("score")).round()).write_csv(
        "ann.csv"
    )
    observer = run("far.csv", "ann.csv", "--distance")["matchers"]["ann"]
    assert observer["auc"]["all"]["strangers"] == 1
    assert observer["correlation"]["far"] > 0.9


def test_contradictions():
    people = {
        "a": Person("b"),
        "b": Person("c"),
        "c": Person("b"),
        "d": Person("e", "identical"),
        "e": Person("d", "fraternal"),
    }
    kinds, faults = pair_twins(people | {"f": Person("g"), "g": Person(), "h": Person("absent")})
    assert kinds == {"b": "unknown", "c": "unknown"}
    assert [fault.subjects for fault in faults] == [("a",), ("d", "e"), ("f", "g")]


def test_the_real_pair(facequal):
    files = [
        "--subjects",
        FIXTURES / "twin_subjects.csv",
        "--quality",
        FIXTURES / "twin_vectors.csv",
    ]
    done = facequal(
        "evaluate",
        "twins",
        FIXTURES / "twin_scores.csv",
        *files,
        "--control",
        FIXTURES / "scores.csv",
        "--json",
    )
    result = json.loads(done.out)
    assert (
        result["matchers"]["twin_scores"]["twin_fmr"]["identical"] > 0.95
        and result["fit_for_texture"] == 0
    )
    assert all(step["twin_fmr"] > 0.9 for step in result["matchers"]["twin_scores"]["by_quality"])


def test_no_threshold_no_decision(facequal, toy_matcher):
    done = facequal(
        "compare", PORTRAITS / "hopper.jpg", PORTRAITS / "collins.jpg", "--matcher", toy_matcher
    )
    assert "No decision" in done.out and "Held down by" in done.out
