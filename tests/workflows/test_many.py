"""Batches from Python."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import PORTRAITS

import qualitylib

HOPPER = PORTRAITS / "hopper.jpg"
QUICK = ["TotalFacesPresent"]


def test_any_mix_of_inputs_comes_back_small_and_in_order(hopper):
    frame = pd.DataFrame({"path": [str(HOPPER)], "subject": ["grace"]})
    inputs = [HOPPER, hopper, HOPPER.read_bytes(), "missing.jpg", frame]
    results = list(qualitylib.assess_many(inputs, workers=2))
    assert [result.status for result in results] == ["ok", "ok", "ok", "error", "ok"]
    assert [result.path for result in results[:4]] == [
        str(HOPPER),
        "image 1",
        "image 2",
        "missing.jpg",
    ]
    assert results[4].subject == "grace"
    assert results[0] == results[2] == results[4] == qualitylib.assess(HOPPER)
    assert results[1] == qualitylib.assess(hopper)
    assert results[0].to_dict() == qualitylib.assess(HOPPER).to_dict()
    assert results[0].face is None


def test_an_endless_camera_that_reuses_its_buffer(hopper):
    def frames():
        buffer = np.empty_like(hopper)
        for number in itertools.count():
            buffer[:] = hopper[..., ::-1] if number % 2 else 0
            yield buffer

    results = qualitylib.assess_many(frames(), elements=QUICK, bgr=True, workers=1)
    assert [result.status for result in itertools.islice(results, 4)] == ["no_face", "ok"] * 2


def test_a_stopped_stream_resumes_without_measuring_again(tmp_path):
    measured = []

    @qualitylib.element("Calls", unit="count")
    def calls(face):
        measured.append(face.pyramid.height)
        return len(measured)

    options = {"elements": [calls], "workers": 0, "record": tmp_path / "run.part"}
    stream = qualitylib.assess_many(PORTRAITS, **options)
    next(stream)
    stream.close()
    with pytest.raises(qualitylib.InputError, match="resume=True"):
        list(qualitylib.assess_many(PORTRAITS, **options))
    results = list(qualitylib.assess_many(PORTRAITS, resume=True, **options))
    assert [result["Calls"].native for result in results] == [1, 2, None, 3]
    assert not list(tmp_path.iterdir())


def test_verdicts_of_images_and_of_their_rows_agree():
    checks = list(qualitylib.check_many(PORTRAITS, "probe", workers=0))
    assert [bool(check) for check in checks] == [True, True, False, True]
    rows = [check.assessment.to_row() for check in checks]
    for frame in (pl.DataFrame(rows), pd.DataFrame(rows)):
        again = qualitylib.check_vectors(frame, "probe")
        assert [check.findings for check in again] == [check.findings for check in checks]
    (best,) = qualitylib.check_many(PORTRAITS, "probe", best=True, one_person=True, workers=0)
    assert best


def test_a_plain_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import qualitylib\n"
        "@qualitylib.element('Height', unit='count')\n"
        "def height(face): return face.pyramid.height\n"
        f"results = qualitylib.assess_many({str(PORTRAITS)!r}, elements=[height], workers=2)\n"
        "print([result['Height'].native for result in results])\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("[512, 600, None, 512]\n", "")


def test_degrade_returns_what_it_made(tmp_path):
    inputs = [HOPPER, "missing.jpg"]
    batch = qualitylib.BatchOptions(workers=0)
    summary = qualitylib.degrade(inputs, tmp_path, kind="noise", levels=[4, 8], batch=batch)
    assert (summary.images, summary.copies, list(summary.failures)) == (2, 2, ["missing.jpg"])
    labels = pl.read_csv(summary.labels)
    assert labels["Noise"].to_list() == [4, 8]
    assert all(Path(tmp_path, name).is_file() for name in labels["path"])


@pytest.mark.parametrize("profile", ["icao", "probe"])
def test_a_table_judged_at_once_has_the_rows_of_single_checks(tmp_path, hopper, profile):
    turned = np.ascontiguousarray(np.rot90(hopper))
    images = [*sorted(PORTRAITS.iterdir()), turned, b"no image"]
    rows = [each.to_row() for each in qualitylib.assess_many(images, workers=0)]
    vectors = pl.DataFrame(rows, infer_schema_length=None)
    summary = qualitylib.check_batch(None, tmp_path / "v.parquet", vectors=vectors, profile=profile)
    singly = [each.to_row() for each in qualitylib.check_vectors(vectors, profile)]
    written = pl.read_parquet(tmp_path / "v.parquet").select(*singly[0])
    assert written.to_dicts() == singly
    assert (summary.images, summary.unreadable, summary.groups["no_face"]) == (6, 1, 1)
