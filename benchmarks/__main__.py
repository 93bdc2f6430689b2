"""Measure some sections of the benchmarks, or all, and rewrite them in docs/benchmarks.md."""

import argparse
import importlib
from concurrent.futures import ProcessPoolExecutor

from benchmarks.page import SECTIONS, rewrite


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


def main() -> None:
    for name in chosen_sections():
        # A process for each: one that has run LightGBM's threads cannot fork workers that use them.
        with ProcessPoolExecutor(1) as pool:
            section = pool.submit(measure, name).result()
        print(section, flush=True)
        rewrite({name: section})


if __name__ == "__main__":
    main()
