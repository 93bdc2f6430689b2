"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class SubjectRule(StrEnum):
    largest = "largest"
    central = "central"


Images = Annotated[
    list[str],
    Argument(
        metavar="INPUT...",
        help="Images, folders (searched recursively), manifests, or - for standard input.",
    ),
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write a .csv, .jsonl or .parquet table."),
]
Workers = Annotated[
    int | None, Option(min=1, metavar="N", help="Worker processes. [default: all cores]")
]
Subject = Annotated[SubjectRule, Option(help="Which face is the subject.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
