"""Measure some sections of the benchmarks, or all, and rewrite them in docs/benchmarks.md."""

import argparse
import importlib
import re
from concurrent.futures import ProcessPoolExecutor

from benchmarks.figures import MISSED, table
from training.datasets import ROOT

# Each is a module here. Its docstring is the section's title and method, and `run` gives the rest.
SECTIONS = (
    "speed",
    "scale",
    "agreement",
    "detection",
    "geometry",
    "appearance",
    "detail",
    "matching",
    "prediction",
    "explanations",
    "twins",
    "verdicts",
    "studios",
    "cropping",
    "service",
    "auditing",
)
PAGE = ROOT / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`python -m benchmarks` remakes this page; name sections to remake only those. It needs the `dev`
extra and the [face sets](training.md#data). Accuracy is measured on their `test` split, to which
nothing is fitted. Intervals come from 1,000 bootstrap draws of people, or of images where people
are unknown; a rate's is at least as wide as Wilson's. Times are from a virtual machine with two
AMD EPYC cores.

Each set is scored once for a version of the estimators, and its vectors are kept on disk. After
changing an estimator without raising the version, clear them with `rm training/work/scored_*`.
"""


def chosen_sections() -> list[str]:
    """The sections that the command line names, or else all."""
    known = ", ".join(SECTIONS)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{known} (default: all)")
    sections: list[str] = parser.parse_args().sections
    # Before Python 3.12, `choices` refuses an empty list.
    for name in sections:
        if name not in SECTIONS:
            parser.error(f"no section is called {name!r}; there are {known}")
    return sections or list(SECTIONS)


def measure(name: str) -> str:
    """Run one section, and return its Markdown."""
    module = importlib.import_module(f"benchmarks.{name}")
    title, _, method = str(module.__doc__).partition("\n\n")
    return f"## {title.rstrip('.')}\n\n{method}\n{module.run()}\n"


def written_sections() -> dict[str, str]:
    """The Markdown that the page now holds, by section."""
    if not PAGE.exists():
        return {}
    parts = re.split(r"\n<!-- (\w+) -->\n", PAGE.read_text("utf-8"))
    names = parts[1::2]
    texts = parts[2::2]
    return dict(zip(names, texts, strict=True))


def missed_targets(body: str) -> str:
    """A table of the figures in this Markdown that miss their targets."""
    missed = []
    for line in body.splitlines():
        if MISSED in line:
            name, value, _interval, target, *_ = line.removeprefix("| ").split(" | ")
            missed.append([name, value, target])
    if not missed:
        return "None."
    return table(["Figure", "Value", "Target"], missed)


def rewrite(name: str, section: str) -> None:
    """Replace one section of the page, and bring the table of missed targets up to date."""
    sections = written_sections() | {name: section}
    marked = [f"\n<!-- {key} -->\n{sections[key]}" for key in SECTIONS if key in sections]
    body = "".join(marked)
    head = f"{INTRODUCTION}\n## Targets that are missed\n\n{missed_targets(body)}\n"
    PAGE.write_text(head + body, "utf-8")


def main() -> None:
    for name in chosen_sections():
        # A process for each: one that has run LightGBM's threads cannot fork workers that use them.
        with ProcessPoolExecutor(1) as pool:
            section = pool.submit(measure, name).result()
        print(section, flush=True)
        rewrite(name, section)


if __name__ == "__main__":
    main()
