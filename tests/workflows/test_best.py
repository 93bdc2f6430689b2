"""No two people become one."""

import unicodedata
from pathlib import Path

import pytest
from support import PORTRAITS, put_photos, read_rows

HOPPER = PORTRAITS / "hopper.jpg"
BEST = ["--best", "--profile", "probe", "--format", "csv"]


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
