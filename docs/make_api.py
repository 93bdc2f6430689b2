"""Remake api.md from the signatures and docstrings of the public names."""

import enum
import functools
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import qualitylib

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

`python docs/make_api.py` makes this page from the code. Every name is imported from `qualitylib`.
The modules of `qualitylib.evaluation` work on plain arrays: see
[evaluating](evaluating.md#from-python).
"""
# Names that have no docstring of their own.
VALUES = {
    "ELEMENTS": "Our [elements](elements.md) by name, in the order of a table's columns.",
    "HIGHER": "As an element's `best`: higher values are better.",
    "LOWER": "As an element's `best`: lower values are better.",
    "ImageSource": "A path, URL or `FILE#2`, encoded bytes, an open file, a PIL image or an array.",
    "InputSource": "One or many image sources, folders, manifests or data frames of paths.",
    "ScoreSource": "A table source that holds comparison scores, or a matrix of them.",
    "TableSource": "A path, a URL, or a pandas or Polars data frame.",
}
SECTION = re.compile(r"(Args|Attributes|Returns|Yields|Raises):\n")


def signature(name: str, function: object) -> str:
    """The parameters and their defaults, without types, which the docstring gives in words."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def markdown(docstring: str) -> str:
    blocks = []
    for paragraph in docstring.split("\n\n"):
        heading = SECTION.match(paragraph)
        if paragraph.startswith(">>>"):
            blocks.append(f"```pycon\n{paragraph}\n```")
        elif heading:
            entries = re.split(r"\n(?=\S)", textwrap.dedent(paragraph[heading.end() :]))
            if heading[1] in ("Returns", "Yields"):
                entries = [" ".join(entries)]
            lines = (re.sub(r"^(\w+):", r"`\1`:", " ".join(entry.split())) for entry in entries)
            blocks.append(f"**{heading[1]}**\n\n" + "\n".join(f"- {line}" for line in lines))
        else:
            blocks.append(paragraph)
    return "\n\n".join(blocks)


def members(kind: type) -> Iterator[str]:
    """A line for each public method and property that this package defines on a class."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("qualitylib")]
    found = {name: member for base in own[::-1] for name, member in vars(base).items()}
    for name, member in found.items():
        is_property = isinstance(member, property | functools.cached_property)
        is_method = inspect.isfunction(member) or isinstance(member, classmethod)
        if name.startswith("_") or not (is_property or is_method):
            continue
        title = name if is_property else signature(name, getattr(kind, name))
        summary = (inspect.getdoc(member) or "").partition("\n\n")[0]
        yield f"- `{title}`: {' '.join(summary.split())}"


def entry(name: str) -> str:
    value = getattr(qualitylib, name)
    parts = [f"### `{name}`"]
    if name in VALUES:
        return f"{parts[0]}\n\n{VALUES[name]}"
    docstring = inspect.getdoc(value)
    if not inspect.isclass(value) or "Args:" in docstring:
        parts.append(textwrap.indent(textwrap.fill(signature(name, value), 96), "    "))
    parts.append(markdown(docstring))
    if isinstance(value, enum.EnumType):
        parts.append("Values: " + ", ".join(f"`{member}`" for member in value) + ".")
    elif inspect.isclass(value) and (lines := list(members(value))):
        parts.append("**Methods and properties**\n\n" + "\n".join(lines))
    return "\n\n".join(parts)


def page() -> str:
    groups = {"Functions": [], "Classes": [], "Values and types": []}
    for name in sorted(qualitylib.__all__, key=str.lower):
        if name in VALUES:
            groups["Values and types"].append(name)
        else:
            groups["Classes" if name[0].isupper() else "Functions"].append(name)
    sections = [
        f"## {title}\n\n" + "\n\n".join(map(entry, names)) for title, names in groups.items()
    ]
    return "\n".join([INTRODUCTION, "\n\n".join(sections), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
