"""A table of values or verdicts, joined to the groups of its images."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qualitylib.core.arrays import Array, goodness
from qualitylib.core.enums import Reason
from qualitylib.core.errors import InputError
from qualitylib.evaluation.fairness import worst_share
from qualitylib.io.algorithms import declared_best, default_columns
from qualitylib.io.columns import SUBJECT_COLUMNS
from qualitylib.io.joining import Key, join, places_in
from qualitylib.io.qualities import read_image_table, read_qualities
from qualitylib.io.reading import Table

# "NA", "None" and "Nan" are names: of a region, of no glasses, of a person.
_NO_GROUP = ["", "n/a", "#n/a"]


@dataclass(frozen=True, eq=False)
class Grouped:
    """By image. Each of the `values` has a rejection of the same name."""

    groups: Array
    subjects: Array | None
    values: Mapping[str, Array]
    rejections: Mapping[str, Array]
    unlabelled: int


def read_grouped(
    path: Path,
    labels: Path,
    by: str,
    key: Key,
    columns: Sequence[str],
    share: float,
    below: float | None,
    reasons: Sequence[str],
) -> Grouped:
    """Values that are worse than `below` are rejected, or else their worst `share` is.

    A table of verdicts is judged on them, unless `columns` are named.
    """
    (table, paths), (described, held) = read_image_table(path), read_image_table(labels)
    rows = join(paths, held, key, (path, labels))
    names = described.labels(described.require(by))
    folded = names.str.to_lowercase()  # "black" and "Black" are one group
    spellings = names.to_numpy()[places_in(folded, folded)]
    groups = np.where(
        (rows >= 0) & ~folded.is_in(_NO_GROUP).to_numpy()[rows],
        spellings[rows],
        "",
    )
    if not (groups != "").any():
        raise InputError(f"no image of {path} has a group in the column {by!r} of {labels}")
    kept, subject = groups != "", described.find(*SUBJECT_COLUMNS)
    subjects = None
    if subject and (described.text(subject) != "").all():
        subjects = described.labels(subject).to_numpy()[rows[kept]]
    if table.find("verdict") and not columns:
        return Grouped(
            groups[kept],
            subjects,
            {},
            _from_verdicts(table.filter(kept), reasons),
            int((~kept).sum()),
        )
    if reasons:
        raise InputError("--reasons needs a table of verdicts, and no --columns")
    qualities, values, rejections = read_qualities(path), {}, {}
    for name in map(qualities.require, columns) if columns else default_columns(qualities):
        header, best = qualities.headers[name], declared_best(qualities, name)
        values[header] = own = qualities.values[name][kept]
        best = math.inf if best is None else best
        quality = goodness(own, best)
        rejections[header] = (
            worst_share(quality, share)
            if below is None
            else ~(quality >= goodness(np.array(below), best))
        )
    return Grouped(groups[kept], subjects, values, rejections, int((~kept).sum()))


def _from_verdicts(table: Table, together: Sequence[str]) -> dict[str, Array]:
    column = table.require("verdict")
    verdicts = table.text(column).str.to_lowercase()
    table.refuse(
        ~verdicts.is_in(["accept", "review", "reject"]), column, "is not accept, review or reject"
    )
    rules = {"reject": verdicts == "reject", "not accepted": verdicts != "accept"}
    if together or table.find("reasons"):
        listed = table.text(table.require("reasons")).str.extract_all(r"\w+")
        found = listed.explode().drop_nulls().unique().sort()
        if unknown := set(together) - {*Reason, *found}:
            raise InputError(
                f"no reason is called {unknown.pop()!r}; there are {', '.join(Reason)}"
            )
        if together:
            rules = {
                " or ".join(together): listed.list.set_intersection(list(together)).list.len() > 0
            }
        else:
            rules |= {reason: listed.list.contains(reason) for reason in found}
    return {name: hits.to_numpy() for name, hits in rules.items()}
