"""`python -m benchmarks [SECTION...]` measures those sections, or all, and rewrites the page."""

import importlib
import re
import sys

from benchmarks.figures import MISSED, table
from training.datasets import ROOT

SECTIONS = (
    "speed",
    "scale",
    "agreement",
    "geometry",
    "appearance",
    "detail",
    "matching",
    "prediction",
    "twins",
    "verdicts",
)
PAGE = ROOT / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`python -m benchmarks` remakes this page; name sections to remake only those. It needs the `dev`
extra and the [face sets](training.md#data). Accuracy is measured on their `test` split, to which
nothing is fitted. Intervals come from 1,000 bootstrap draws of people, or of images where people
are unknown; a rate's is at least as wide as Wilson's. Times are from a virtual machine with two
AMD EPYC (Zen 5) cores.
"""


def main() -> None:
    chosen = sys.argv[1:] or SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"no section {unknown.pop()!r}; there are {', '.join(SECTIONS)}")
    for name in chosen:
        module = importlib.import_module(f"benchmarks.{name}")
        title, _, method = module.__doc__.partition("\n\n")
        section = f"## {title.rstrip('.')}\n\n{method}\n{module.run()}\n"
        print(section, flush=True)
        rewrite(name, section)


def rewrite(name: str, section: str) -> None:
    parts = re.split(r"\n<!-- (\w+) -->\n", PAGE.read_text("utf-8") if PAGE.exists() else "")
    sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {name: section}
    body = "".join(f"\n<!-- {key} -->\n{sections[key]}" for key in SECTIONS if key in sections)
    missed = [line[2:].split(" | ") for line in body.splitlines() if MISSED in line]
    summary = table(["Figure", "Value", "Target"], ((c[0], c[1], c[3]) for c in missed))
    head = f"{INTRODUCTION}\n## Targets that are missed\n\n{summary if missed else 'None.'}\n"
    PAGE.write_text(head + body, "utf-8")


if __name__ == "__main__":
    main()
