"""Every number that three independent implementations gave (see oracle/README.md)."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from qualitylib.evaluation.rates import Verification
from qualitylib.evaluation.reject import error_versus_reject, ideal_area
from qualitylib.evaluation.thresholds import threshold_at_error

ORACLE = Path(__file__).parent / "oracle"


def exactly(value):
    return pytest.approx(value, abs=1e-12)


class Case:
    def __init__(self, name):
        self.name = name
        self.distance = name == "b"
        self.sign = -1 if self.distance else 1
        self.rows = pl.read_csv(ORACLE / f"{name}_comparisons.csv")
        self.expected = json.loads((ORACLE / f"{name}_expected.json").read_text())
        self.scores = self.rows["score"].to_numpy()
        self.mated = self.rows["mated"].to_numpy() == 1
        self.rates = Verification(
            mated=self.scores[self.mated],
            non_mated=self.scores[~self.mated],
            distance=self.distance,
        )


@pytest.fixture(params=["a", "b"])
def case(request):
    return Case(request.param)


def test_det(case):
    expected = pl.read_csv(ORACLE / f"{case.name}_det.csv", schema_overrides={"threshold": float})
    curve = case.rates.det(every_score=True)
    assert curve.thresholds.tolist() == expected["threshold"].to_list()
    for name in ("false_matches", "false_non_matches", "fmr", "fnmr"):
        assert getattr(curve, name) == exactly(expected[name].to_numpy())


def test_auc_and_eer(case):
    curve = case.rates.det(every_score=True)
    eer = case.rates.eer
    assert case.rates.auc == exactly(case.expected["auc"]["sklearn"])
    without_reject_all = -np.trapezoid(1 - curve.fnmr[:-1], curve.fmr[:-1])
    assert without_reject_all == exactly(case.expected["auc"]["pyeer"])
    assert case.expected["eer"] == exactly(
        {
            "pyeer": eer.rate,
            "pyeer_low": eer.low,
            "pyeer_high": eer.high,
            "pyeer_threshold": eer.threshold,
            "derived_interpolated": eer.interpolated,
            "derived_nearest": eer.nearest,
        }
    )


def test_fnmr_at_fmr(case):
    for entry in case.expected["fnmr_at_fmr"]:
        expected = entry["derived_at_most"]
        at = case.rates.at_fmr(entry["target_fmr"])
        assert (at.fmr, at.fnmr) == exactly((expected["fmr"], expected["fnmr"]))
        if expected["threshold"] is None:
            assert at.threshold == case.sign * np.inf
        else:
            assert at.threshold == expected["threshold"]
        pyeer = entry["pyeer"]
        nearest = case.rates.at_threshold(pyeer["threshold"])
        assert (nearest.fmr, nearest.fnmr) == exactly((pyeer["fmr"], pyeer["fnmr"]))


def test_error_versus_reject(case):
    points = pl.read_csv(ORACLE / f"{case.name}_edc.csv").drop_nulls()
    for entry in case.expected["edc"]:
        threshold = entry["threshold"]
        is_fnmr = entry["curve"].startswith("fnmr")
        if "start" in entry["curve"]:
            ours = threshold_at_error(case.sign * case.scores[case.mated], 0.05)
            assert case.sign * ours == exactly(threshold)
        quality = case.rows["probe_quality"].to_numpy()
        if entry["pair_quality"] == "min":
            quality = np.minimum(quality, case.rows["reference_quality"].to_numpy())
        rows = case.mated == is_fnmr
        matched = case.sign * case.scores >= case.sign * threshold
        curve = error_versus_reject(quality=quality[rows], errors=matched[rows] != is_fnmr)
        expected = points.filter(curve=entry["curve"])
        for name in (
            "quality_threshold",
            "discard_count",
            "error_count",
            "discard_fraction",
            "error_fraction",
        ):
            assert getattr(curve, f"{name}s") == exactly(expected[name].to_numpy())
        assert curve.starting_error == exactly(entry["starting_error"])
        for limit, area in entry["pauc"].items():
            assert curve.pauc(float(limit)) == exactly(area)
            best = entry["area_under_theoretical_best"][limit]
            assert ideal_area(curve.starting_error, float(limit)) == exactly(best)


def test_the_commands_give_the_same(case, facequal):
    sides = [
        case.rows.select(path=f"{side}_id", q=f"{side}_quality") for side in ("reference", "probe")
    ]
    pl.concat(sides).unique().write_csv("quality.csv")
    scores = [ORACLE / f"{case.name}_comparisons.csv", "--json"]
    if case.distance:
        scores.append("--distance")

    matcher = json.loads(facequal("evaluate", "matcher", *scores, "--fmr", 0.01).out)
    by_fmr = {entry["target_fmr"]: entry for entry in case.expected["fnmr_at_fmr"]}
    expected = by_fmr[0.01]["derived_at_most"]
    assert {key: matcher[key] for key in expected} == exactly(expected)
    assert matcher["auc"] == exactly(case.expected["auc"]["sklearn"])

    rules = {"fmr0.01": ["--fmr", 0.01], "start0.05": ["--starting-error", 0.05]}
    for entry in case.expected["edc"]:
        rule = rules.get(entry["curve"].split("_")[-1], ["--threshold", entry["threshold"]])
        more = ["--pair", entry["pair_quality"], "--false-matches", "--replicates", 5]
        done = facequal("evaluate", "quality", *scores, "--quality", "quality.csv", *rule, *more)
        result = json.loads(done.out)
        key = "pauc" if entry["curve"].startswith("fnmr") else "fmr_pauc"
        assert result["threshold"] == exactly(entry["threshold"])
        assert result["algorithms"]["q"][key] == exactly(entry["pauc"])
