import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import FIXTURES, PORTRAITS, read_rows

import qualitylib
from qualitylib.degradation import pixels
from qualitylib.elements import VERSION
from qualitylib.predictor.pair import shipped_predictor
from qualitylib.predictor.scalar import shipped_scalar

HOPPER, COLLINS = PORTRAITS / "hopper.jpg", PORTRAITS / "collins.jpg"


def study(folder, people=300, score=None):
    """Scores that fall with the difference of yaws and with the worse blur."""
    random, images = np.random.default_rng(0), np.arange(4 * people)
    yaw, blur = random.uniform(-50, 50, len(images)), random.uniform(0, 5, len(images))
    idle = np.where(images % 9, random.random(len(images)), np.nan)
    vectors = {"path": images.astype(str), "HeadPoseYaw": yaw, "Defocus": blur, "idle": idle}
    pl.DataFrame(vectors).write_csv(folder / "v.csv")
    a, b = np.array([(i, j) for i in images for j in range(i + 1, i // 4 * 4 + 4)]).T
    true = 0.9 - 0.004 * abs(yaw[a] - yaw[b]) - 0.05 * np.maximum(blur[a], blur[b])
    scores = true + random.normal(0, 0.03, len(a)) if score is None else np.full(len(a), score)
    pl.DataFrame({"reference": a, "probe": b, "score": scores}).with_columns(mated=1).write_csv(
        folder / "s.csv"
    )
    return folder / "s.csv", folder / "v.csv"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return qualitylib.train_predictor(*study(tmp_path_factory.mktemp("study")))


def test_it_finds_the_known_dependences(trained):
    assert trained.accuracy.rmse < 0.04
    assert all(other.rmse > 2 * trained.accuracy.rmse for other in trained.baselines.values())
    assert list(trained.importance) == ["HeadPoseYaw", "Defocus", "idle"]
    assert trained.coverage == pytest.approx(0.9, abs=0.02)


def test_folds_never_share_a_person(trained):
    samples = trained.samples
    people = samples.subjects[samples.pairs.reference]
    assert len(set(zip(people, samples.folds(0), strict=True))) == len(set(people)) == 300


def test_chance_agrees_with_the_interval(trained):
    rows = np.array([0]), np.array([1])
    low = trained.model.predict(trained.samples.matrix, *rows)["predicted_low"][0]
    assert trained.model.predict(trained.samples.matrix, *rows, low)[
        "chance_below"
    ] == pytest.approx(0.05, abs=0.015)


def test_the_shipped_models_are_symmetric_and_never_reward_damage(hopper):
    model, random, result = shipped_predictor(), np.random.default_rng(0), qualitylib.assess(hopper)
    assert model.version == shipped_scalar().version == VERSION
    matrix = np.float32([result[term.name].native for term in model.terms]) * random.uniform(
        0, 2, (100, 1)
    )
    matrix = random.permuted(matrix + random.uniform(0, 0.3, matrix.shape), axis=0)
    first, second = np.arange(50), np.arange(50, 100)
    plain = model.predict(matrix, first, second)["predicted_score"]
    assert np.array_equal(plain, model.predict(matrix, second, first)["predicted_score"])
    for name, worse in {"Defocus": 2, "Sharpness": -0.2, "FaceOcclusionPrevention": 0.2}.items():
        damaged = matrix.copy()
        damaged[:50, [term.name for term in model.terms].index(name)] += worse
        assert (model.predict(damaged, first, second)["predicted_score"] <= plain).all()


def test_blur_costs_and_is_named(hopper):
    blurred = pixels.defocus(hopper, 7)
    plain, worse = (qualitylib.predict_score(hopper, other) for other in (hopper, blurred))
    assert worse.low < worse.predicted_score < plain.predicted_score - 0.1
    blur = {"Sharpness", "Defocus", "Resolution", "EdgeDensity"}
    assert len(blur.intersection(list(worse.effects)[:4])) >= 2
    result = qualitylib.assess(blurred)
    assert result["UnifiedQualityScore"].scalar < 20 and result.limiting[0][0] in blur


def test_train_and_predict_from_the_fixtures(facequal):
    train = ["train", FIXTURES / "scores.csv", "--quality", FIXTURES / "vectors.csv"]
    result = json.loads(facequal(*train, "-o", "a.json", "--json", "--report", "r.html").out)
    assert result["spearman"] > result["baselines"]["one_image"]["spearman"] > 0
    assert (
        "UnifiedQualityScore" not in result["elements"] and len(result["fnmr_by_yaw"]["fnmr"]) == 7
    )
    facequal(*train, "-o", "b.json")
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()
    facequal("score", HOPPER, COLLINS, PORTRAITS / "no_face.jpg", "-o", "v.csv")
    Path("p.csv").write_text(
        f"reference,probe,note\n{HOPPER},{COLLINS},007\n{HOPPER},{PORTRAITS / 'no_face.jpg'},1\n"
    )
    assert (
        facequal(
            "predict", "p.csv", "--quality", "v.csv", "--model", "a.json", "-o", "out.csv"
        ).status
        == 0
    )
    pair, faceless = read_rows(Path("out.csv").read_text())
    direct = json.loads(facequal("predict", HOPPER, COLLINS, "--model", "a.json", "--json").out)
    assert float(pair["predicted_score"]) == pytest.approx(direct["predicted_score"], abs=1e-6)
    assert (pair["note"], faceless["predicted_score"]) == ("007", "")
    assert "MobileFaceNet" in facequal("predict", HOPPER, COLLINS).out

    Path("v.csv").write_text(Path("v.csv").read_text().replace(f",{VERSION},", ",0,"))
    assert "version 0 of our estimators" in facequal("predict", "p.csv", "--quality", "v.csv").err
    Path("a.json").write_text(Path("a.json").read_text().replace("leaf_value", "leaf"))
    assert "damaged" in facequal("predict", HOPPER, COLLINS, "--model", "a.json").err
    assert "needs a scalar quality model" in facequal("score", HOPPER, "--model", "b.json").err


def test_a_users_own_scalar(facequal, tmp_path):
    facequal(
        "train",
        FIXTURES / "scores.csv",
        "--quality",
        FIXTURES / "vectors.csv",
        "--scalar",
        "-o",
        "q.json",
    )
    own, shipped = (
        json.loads(facequal("score", HOPPER, "--format", "json", *more).out)
        for more in (["--model", "q.json"], [])
    )
    assert (
        own["version"].startswith(f"{VERSION}+")
        and own["UnifiedQualityScore"] != shipped["UnifiedQualityScore"]
    )
    scores, vectors = study(tmp_path)
    result = json.loads(
        facequal("train", scores, "--quality", vectors, "--scalar", "-o", "f.json", "--json").out
    )
    assert set(list(result["penalties"])[:2]) == {"HeadPoseYaw", "Defocus"}
    assert "another tool" in facequal("score", HOPPER, "--model", "f.json").err


@pytest.mark.parametrize(
    ("options", "message"),
    [({"people": 5}, "at least 100 mated pairs"), ({"score": 0.5}, "constant")],
)
def test_refusals(facequal, tmp_path, options, message):
    scores, vectors = study(tmp_path, **options)
    done = facequal("train", scores, "--quality", vectors, "-o", "m.json")
    assert done.status == 2 and message in done.err and not Path("m.json").exists()
