"""Whatever shows or identifies a face is its owner's alone, and rewriting a file harms nothing."""

import os
import stat
from pathlib import Path

import pytest
from support import PORTRAITS

HOPPER = PORTRAITS / "hopper.jpg"
SCORE = ["score", HOPPER, "--elements", "HeadSize"]


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("as_url", [False, True])
def test_faces_are_private(facequal, toy_matcher, tmp_path, as_url):
    place = f"file://{tmp_path}/" if as_url else ""
    facequal("check", HOPPER, "--report", f"{place}r.html")
    facequal(*SCORE, "--overlay", f"{place}drawn")
    facequal("degrade", HOPPER, "--kind", "noise", "--levels", 5, "-o", f"{place}copies")
    facequal("match", HOPPER, "--matcher", toy_matcher, "--save-templates", f"{place}t.npz")
    files = ["r.html", "t.npz", *Path().glob("*/*.png")]
    assert [mode(file) for file in files] == [0o600] * 4


def test_an_exposed_report_is_closed_with_its_backup(facequal):
    Path("r.html").write_text("an earlier report")
    facequal("check", HOPPER, "--report", "r.html")
    assert (mode("r.html"), mode("r.html.~1~")) == (0o600, 0o600)


def test_a_rewritten_table_keeps_its_mode_and_its_link(facequal, caplog):
    Path("store").mkdir()
    facequal(*SCORE, "-o", "store/v.csv")
    assert mode("store/v.csv") == 0o644
    Path("store/v.csv").chmod(0o640)
    Path("v.csv").symlink_to("store/v.csv")
    facequal("score", HOPPER, "--elements", "HeadWidth", "-o", "v.csv")
    assert Path("v.csv").is_symlink()
    assert "HeadWidth" in Path("store/v.csv").read_text()
    assert "HeadSize" in Path("store/v.csv.~1~").read_text()
    assert (mode("store/v.csv"), mode("store/v.csv.~1~")) == (0o640, 0o640)
    assert "kept as v.csv.~1~" in caplog.text


def test_the_name_is_never_without_a_file(facequal, monkeypatch):
    def fail(*_):
        raise OSError("stopped here")

    facequal(*SCORE, "-o", "v.csv")
    monkeypatch.setattr(Path, "replace", fail)
    assert facequal("score", HOPPER, "--elements", "HeadWidth", "-o", "v.csv").status == 1
    assert "HeadSize" in Path("v.csv").read_text()


def test_old_templates_leave_no_copy(facequal, toy_matcher):
    for photo in (HOPPER, PORTRAITS / "collins.jpg"):
        facequal("match", photo, "--matcher", toy_matcher, "--save-templates", "t.npz")
    assert os.listdir() == ["t.npz"]
