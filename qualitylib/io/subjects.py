"""The table of twins, and a score file's comparisons classed by it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import joined
from qualitylib.evaluation.statistics import codes
from qualitylib.evaluation.twins import (
    TWIN_KINDS,
    VIEWS,
    Contradiction,
    Person,
    TwinSet,
    pair_twins,
)
from qualitylib.io.columns import SUBJECT_COLUMNS
from qualitylib.io.qualities import read_image_table
from qualitylib.io.reading import Table
from qualitylib.io.scores import ScoreFile

_UNKNOWN = ["", "unknown", "na", "n/a", "none", "-", "?"]
_ZYGOSITIES = dict.fromkeys(["identical", "monozygotic", "mz"], "identical")
_ZYGOSITIES |= dict.fromkeys(["fraternal", "dizygotic", "dz"], "fraternal")
_SEXES = {"m": "male", "man": "male", "f": "female", "w": "female", "woman": "female"}
_VIEW_WORDS = {r"front": 0, r"quarter|3/4|half": 45, r"profile|side": 90}


@dataclass(frozen=True, eq=False)
class Subjects:
    """By row of the table. `kinds` is −1 for someone with no twin here."""

    path: Path
    paths: pl.Series
    people: Array
    families: Array
    kinds: Array
    ages: Array
    views: Array
    excluded: Array
    contradictions: list[Contradiction]

    def classify(self, file: ScoreFile, yaws: Array | None) -> TwinSet:
        """Measured `yaws`, by image of the file, stand in for missing views."""
        if file.has_mate is not None:
            raise InputError(
                f"{file.path} holds only each query's best candidates, which would bias this"
            )
        rows = file.rows_in(self.paths, self.path)
        kept, people = ~self.excluded[rows], self.people[rows]
        pairs = joined(file.scores.among(kept, kept).blocks())
        pairs = replace(pairs, mated=people[pairs.reference] == people[pairs.probe])
        views = self.views[rows]
        if yaws is not None:
            views = np.where(np.isnan(views), _nearest_view(yaws), views)
        return TwinSet(pairs, self.families[rows], self.kinds[rows], self.ages[rows], views)


def _nearest_view(degrees: Array) -> Array:
    return np.asarray(np.minimum(np.rint(abs(degrees) / 45) * 45, VIEWS[-1]))


def _words(table: Table, *names: str) -> pl.Series:
    column = table.find(*names)
    cells = table.text(column).str.to_lowercase() if column else pl.Series([""] * len(table))
    return cells.replace(dict.fromkeys(_UNKNOWN, ""))


def _views(table: Table) -> Array:
    words = _words(table, "view")
    degrees = (
        words.str.extract(r"^\D*(\d+(?:\.\d+)?)\s*(?:°|deg\w*)?$")
        .cast(pl.Float64)
        .fill_null(np.nan)
        .to_numpy()
    )
    for pattern, angle in reversed(_VIEW_WORDS.items()):
        degrees = np.where(words.str.contains(pattern).to_numpy(), angle, degrees)
    table.refuse(
        np.isnan(degrees) & (words != "").to_numpy(),
        table.find("view") or "",
        "is not frontal, profile or degrees",
    )
    return _nearest_view(degrees)


def read_subjects(path: Path) -> Subjects:
    table, paths = read_image_table(path)
    names = table.labels(table.require(*SUBJECT_COLUMNS))
    twins = table.labels(table.require("twin"))
    table.refuse(names == "", table.require(*SUBJECT_COLUMNS), "is empty")
    zygosities = _words(table, "zygosity")
    unclear = ~zygosities.is_in(["", *_ZYGOSITIES])
    table.refuse(unclear, table.find("zygosity") or "", "is neither identical nor fraternal")
    columns = {
        "twin": twins,
        "zygosity": zygosities.replace(_ZYGOSITIES),
        "sex": _words(table, "sex", "gender").replace(_SEXES),
    }
    stated = (
        pl.DataFrame(columns)
        .group_by(names.alias("name"), maintain_order=True)
        .agg(pl.all().filter(pl.all() != "").unique(maintain_order=True))
    )
    people, faults = {}, []
    for name, *values in stated.iter_rows():
        people[name] = Person(*(each[0] if each else "" for each in values))
        faults += [
            Contradiction((name,), f"{name} has more than one {column}: {', '.join(each)}")
            for column, each in zip(columns, values, strict=True)
            if len(each) > 1
        ]
    kinds, unpaired = pair_twins(people)
    excluded = {name for fault in faults + unpaired for name in fault.subjects}
    age = table.find("age")
    return Subjects(
        path=path,
        paths=paths,
        people=codes(names),
        families=codes([min(name, people[name].twin) if name in kinds else name for name in names]),
        kinds=np.array([TWIN_KINDS.index(kinds[name]) if name in kinds else -1 for name in names]),
        ages=table.numbers(age) if age else np.full(len(table), np.nan),
        views=_views(table),
        excluded=names.is_in(excluded).to_numpy(),
        contradictions=faults + unpaired,
    )
