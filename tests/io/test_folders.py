"""No file of a folder goes unmentioned, and no two people become one."""

import os
import shutil
import unicodedata
from pathlib import Path

import fsspec
import numpy as np
import polars as pl
import pytest
from support import PORTRAITS, read_rows

import qualitylib
from qualitylib.compliance.profile import Limit, Profile
from qualitylib.compliance.verdict import judge
from qualitylib.face import analysis
from qualitylib.io.inputs import Inputs

HOPPER = PORTRAITS / "hopper.jpg"
QUICK = ["--elements", "TotalFacesPresent"]
BEST = ["--best", "--profile", "probe", "--format", "csv"]


def put_photos(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(HOPPER, path)


def test_links_pipes_and_other_files(facequal):
    put_photos("in/a.jpg", "in/bare", "in/z.jpg")
    Path("in/form.pdf").write_bytes(b"%PDF-1.7\n")
    for name in ("notes.txt", "more.txt", ".hidden.jpg"):
        Path("in", name).touch()
    Path("in/self.jpg").symlink_to("self.jpg")
    Path("in/up").symlink_to(".")
    os.mkfifo("in/pipe.dat")
    os.mkfifo("in/pipe.jpg")
    done = facequal("score", "in", *QUICK)
    assert [(row["path"], row["status"]) for row in read_rows(done.out)] == [
        ("in/a.jpg", "ok"),
        ("in/bare", "ok"),
        ("in/form.pdf", "error"),
        ("in/pipe.jpg", "error"),
        ("in/self.jpg", "error"),
        ("in/z.jpg", "ok"),
    ]
    assert "Skipped 5 files" in done.err and "2 .txt" in done.err
    assert "6 images: 3 ok, 3 error" in done.err


def test_remote_folders_list_what_local_ones_do(facequal):
    put_photos("in/b/1.avif", "in/b/bare", "in/a.pdf", "in/b.jpg", "in/.x.jpg", "in/c.doc")
    Path("in/chip.bin").write_bytes(b"FAC\x00010\x00")
    Path("in/other.bin").write_bytes(b"no container")
    fsspec.filesystem("memory").put("in", "/listing", recursive=True)
    local, remote = Inputs(["in"]), Inputs(["memory://listing"])
    listed = [(item.path.replace("memory://listing", "in"), item.subject) for item in remote]
    assert listed == [(item.path, item.subject) for item in local]
    assert (len(remote), remote.skipped) == (5, local.skipped)


@pytest.mark.parametrize("layout", [[], ["--format", "ofiq"]])
def test_a_carriage_return_stays_in_its_cell(facequal, layout):
    put_photos("in/a\rb.jpg", "in/c.jpg")
    facequal("score", "in", "--elements", "HeadSize", "-o", "v.csv", *layout)
    facequal("score", "v.csv", *QUICK, "-o", "again.parquet")
    rows = pl.read_parquet("again.parquet").select("path", "status").rows()
    assert rows == [("in/a\rb.jpg", "ok"), ("in/c.jpg", "ok")]


@pytest.mark.parametrize("folders", [["alice", "bob"], ["alice/s1", "bob/s1"]])
def test_best_keeps_people_apart(facequal, folders):
    put_photos("alice/s1/1.jpg", "alice/s1/2.jpg", "bob/s1/1.jpg")
    done = facequal("check", *folders, *BEST)
    assert [row["path"] for row in read_rows(done.out)] == ["alice/s1/2.jpg", "bob/s1/1.jpg"]
    assert "best 2 of 3 images" in done.err


def test_best_guesses_no_person(facequal):
    put_photos("flat/1.jpg", "flat/2.jpg")
    done = facequal("check", "flat", *BEST)
    assert done.status == 2 and "--one-person" in done.err
    assert len(read_rows(facequal("check", "flat", "--one-person", *BEST).out)) == 1
    put_photos("flat/carol/1.jpg")
    assert len(read_rows(facequal("check", "flat", *BEST).out)) == 3


def test_best_by_subject_id(facequal):
    put_photos("1.jpg", "2.jpg", "3.jpg")
    other = unicodedata.normalize("NFD", "José")
    Path("m.csv").write_text(f"path,subject_id\n1.jpg,José\n2.jpg,{other}\n3.jpg,NA\n", "utf-8")
    rows = read_rows(facequal("check", "m.csv", *BEST).out)
    assert [row["subject"] for row in rows] == ["José", "NA"]


def test_only_an_accepted_photo_is_true():
    assert qualitylib.check(HOPPER, "probe")
    assert not qualitylib.check(HOPPER, "icao")


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int64])
def test_numpy_numbers_are_measured(kind):
    profile = Profile("test", (Limit("HeadPoseYaw", -5, 5),))
    verdicts = [judge({"HeadPoseYaw": kind(yaw)}, profile).verdict for yaw in (3, 9)]
    assert verdicts == ["accept", "reject"]


def test_a_failing_estimator_costs_only_its_elements(monkeypatch):
    def fail(*_):
        raise RuntimeError("broken")

    whole = qualitylib.assess(HOPPER)
    monkeypatch.setattr(analysis.Face, "lip_gap", property(fail))
    result = qualitylib.assess(HOPPER)
    changed = {name for name in whole if result[name] != whole[name]}
    assert changed == {"MouthOpen", "MouthClosed", "UnifiedQualityScore"}
    assert all(result[name].native is None and "broken" in result[name].reason for name in changed)
