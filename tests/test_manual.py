"""The manual's examples on the fixtures run as they are written, and its links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from support import FIXTURES, ROOT

import qualitylib

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchor_of(title):
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(facequal, page):
    text = page.read_text("utf-8")
    Path("fixtures").symlink_to(FIXTURES)
    Path("docs").mkdir()
    for command in re.findall(r"^    (?:\$ )?facequal (.*(?:fixtures/|damaged).*)$", text, re.M):
        done = facequal(*shlex.split(command))
        assert done.status == (3 if command.startswith("check") else 0), (command, done.err)
    for code in re.findall(r"```python\n(.*?)```", text, re.S):
        exec(code, {})
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)$", linked.read_text("utf-8"), re.M)
            assert anchor in map(anchor_of, titles), target


def test_the_readmes_study_runs_from_images(facequal, shared):
    folders = sorted((shared / "data/lfw").glob("**/*_0005.jpg"))[:12]
    for name, fifth in zip(["anna", *"bcdefghijkl"], folders, strict=True):
        Path("people", name).mkdir(parents=True)
        for number, photo in enumerate(sorted(fifth.parent.iterdir())[:6]):
            Path("people", name, f"{number}.jpg").symlink_to(photo)
    text = (ROOT / "README.md").read_text("utf-8")
    commands = re.findall(r"^    \$ facequal ((?!.*fixtures/).*)$", text, re.M)
    for command in commands:
        done = facequal(*shlex.split(command))
        assert done.status == 0, (command, done.err)
    assert done.out.startswith("Predicted mate score")


def test_the_api_reference_is_current_and_describes_everything():
    script = runpy.run_path(str(ROOT / "docs/make_api.py"))
    page = script["page"]()
    assert page == script["PAGE"].read_text("utf-8")
    assert not re.findall(r"^- `.*`: $", page, re.M)


def test_the_version(facequal):
    assert facequal("--version").out == f"facequal {qualitylib.__version__}\n"


def test_the_library_names_no_flag():
    for file in (ROOT / "qualitylib").rglob("*.py"):
        assert not re.findall(r"[ \"`(]--[a-z]+", file.read_text("utf-8")), file
