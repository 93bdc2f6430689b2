"""Verdicts as table rows: from fresh or stored vectors, and each person's best."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from qualitylib.compliance.profile import Profile
from qualitylib.compliance.verdict import judge
from qualitylib.core.enums import Verdict
from qualitylib.core.errors import InputError
from qualitylib.elements import ELEMENTS
from qualitylib.io.columns import SUBJECT_COLUMNS
from qualitylib.io.vectors import LEADING_COLUMNS
from qualitylib.io.writing import Columns, Row

VERDICT_COLUMNS: Columns = {
    **LEADING_COLUMNS,
    "subject": str,
    "verdict": str,
    "reasons": str,
    "advice": str,
    "profile": str,
}
_ADVICE_BREAK = " | "
_MODEL_BOUND = ("UnifiedQualityScore", "Sharpness", "CompressionArtifacts", "ExpressionNeutrality")


def with_verdict(row: Row, profile: Profile) -> Row:
    result = judge(row, profile, str(row["status"]))
    return row | {
        "verdict": str(result.verdict),
        "reasons": ";".join(result.reasons),
        "advice": _ADVICE_BREAK.join(map(str, result.findings)),
        "profile": profile.name,
    }


def advice_of(row: Row) -> list[str]:
    if row["status"] == "error":
        return [f"unreadable: {row.get('reason')}"]
    return [line for line in str(row["advice"]).split(_ADVICE_BREAK) if line]


def reasons_of(row: Row) -> list[str]:
    return [reason for reason in str(row["reasons"]).split(";") if reason]


def stored_vectors(path: Path, profile: Profile) -> tuple[Columns, Iterator[Row]]:
    """The columns and rows of a table of vectors, ours or another tool's."""
    import polars as pl

    from qualitylib.io.algorithms import holds_scalars
    from qualitylib.io.qualities import SCALAR, read_qualities

    stored = read_qualities(path)
    table, names = (
        stored.table,
        {limit.element: stored.find(limit.element) for limit in profile.limits},
    )
    if missing := [
        name for name, own in names.items() if own is None or holds_scalars(stored, own)
    ]:
        raise InputError(
            f"{path} lacks native values that the profile limits: {', '.join(missing)}; "
            "score all elements, or take those limits out of a copy of the profile"
        )
    beyond_iso = any(name in ELEMENTS and not ELEMENTS[name].iso_id for name in stored.values)
    is_ours = stored.version is not None or beyond_iso
    if not is_ours and (foreign := [name for name in names if name in _MODEL_BOUND]):
        raise InputError(
            f"{path} is from another tool, whose {', '.join(foreign)} is not on our scale; "
            "score the images, or take those limits out of a copy of the profile"
        )
    renamed = {own: name for name, own in names.items()}
    numbers = [
        pl.Series(renamed.get(n, n), values, nan_to_null=True)
        for n, values in stored.values.items()
    ]
    frame = pl.DataFrame(numbers).with_columns(pl.selectors.ends_with(SCALAR).cast(pl.Int64))
    found = pl.any_horizontal(pl.exclude("TotalFacesPresent").is_not_null())
    status = frame.select(
        pl.when(found).then(pl.lit("ok")).otherwise(pl.lit("no_face"))
    ).to_series()
    texts = ("status", "reason", "version", "boxes", "unmeasured", "limiting")
    given = {name: table.text(column) for name in texts if (column := table.find(name))}
    if column := table.find(*SUBJECT_COLUMNS):
        given["subject"] = table.labels(column)
    if "status" in given:
        given["status"] = given["status"].str.to_lowercase()
    frame = frame.with_columns(path=stored.paths, face=0, **({"status": status} | given))
    return frame.schema.to_python(), frame.iter_rows(named=True)


NO_PEOPLE = (
    "nothing says whose photos these are: give each person a folder, or a `subject` in a "
    "manifest; if they all show one person, add --one-person"
)


def best_of_each(rows: Iterable[Row], *, one_person: bool = False) -> Iterator[Row]:
    """One row for each subject: by verdict, then fewest reasons, then the unified score, then
    the latest. An image with no subject is merged with no other."""
    best: dict[object, Row] = {}
    for place, row in enumerate(rows):
        person = None if one_person else row.get("subject") or place
        if person not in best or _badness(row) <= _badness(best[person]):
            best[person] = row
    if len(best) > 1 and not any(row.get("subject") for row in best.values()):
        raise InputError(NO_PEOPLE)
    yield from best.values()


def _badness(row: Row) -> tuple[float, ...]:
    quality = row.get("UnifiedQualityScore")
    order: Mapping[object, int] = {verdict: place for place, verdict in enumerate(Verdict)}
    unusable = row["status"] != "ok"
    return (
        unusable,
        order[row["verdict"]],
        len(reasons_of(row)),
        math.inf if quality is None else -float(quality),
    )
