"""Score files without a header, as pyeer and bob write them, turned into a comparison table."""

from pathlib import Path

import polars as pl

from qualitylib.errors import InputError
from qualitylib.tables import plain
from qualitylib.tables.joining import keys_of
from qualitylib.tables.pairs import PROBE, REFERENCE, read_pairs
from qualitylib.tables.reading import LINE, NoHeaderError, Table, read_table

SCORE = ("score", "similarity", "distance", "rating")

_SCORE = rf"(?<score>{plain.NUMBER})"
_LAST_FIELD = rf"(?:.*\s)?{_SCORE}"
_BOB_LAYOUTS = {
    "bob's two columns (1 or -1, score)": rf"(?<mated>[-+]?1|0)[\s,;]+{_SCORE}",
    "bob's four columns (claimed, true, probe, score)": (
        rf"(?<reference_subject>\S+)\s+(?<probe_subject>\S+)\s+(?<probe>\S+)\s+{_SCORE}"
    ),
    "bob's five columns (claimed, model, true, probe, score)": (
        rf"(?<reference_subject>\S+)\s+(?<reference>\S+)\s+(?<probe_subject>\S+)\s+(?<probe>\S+)\s+{_SCORE}"
    ),
}
_SEARCH = rf"(?<probe>\S+)\s+(?<reference>\S+)\s+{_SCORE}"


def read_score_table(path: Path, non_mated: Path | None = None, pairs: Path | None = None) -> Table:
    if non_mated is not None:
        classes = (_last_fields(path, mated=True), _last_fields(non_mated, mated=False))
        return Table(path, pl.concat(classes), " ")
    try:
        return read_table(path, SCORE)
    except NoHeaderError:
        lines = plain.read_lines(path)
    if pairs is not None:
        return _labelled_by(lines, read_pairs(pairs))
    for layout, pattern in _BOB_LAYOUTS.items():
        if plain.matches(lines, pattern) and not plain.matches(lines, _SCORE):
            table = plain.fields(lines, pattern, layout)
            if "mated" in table.columns:
                return Table(
                    path, table.frame.with_columns(pl.col("mated").is_in(["1", "+1"])), " "
                )
            if "reference" not in table.columns:
                return Table(path, table.frame.with_columns(reference="reference_subject"), " ")
            return table
    first = lines.frame.row(0, named=True)
    raise InputError(
        f"{path}, line {first[LINE]}: {first['text'][:60]!r} neither names a column 'score' nor "
        "says whether it is mated; give the non-mated scores with --non-mated, or --pairs"
    )


def _last_fields(path: Path, *, mated: bool) -> pl.DataFrame:
    table = plain.fields(plain.read_lines(path), _LAST_FIELD, "a line that ends in a score")
    columns = {LINE: table.frame[LINE], "score": table.numbers("score")}
    return pl.DataFrame(columns).with_columns(mated=mated)


def _labelled_by(lines: Table, pairs: Table) -> Table:
    """One score for each listed pair, or pyeer's searches with its list of true pairs."""
    if not plain.matches(lines, _SEARCH):
        scores = plain.fields(lines, _LAST_FIELD, "a line that ends in a score")
        if len(scores) != len(pairs):
            raise InputError(
                f"{lines.path} has {len(scores)} scores for the {len(pairs)} pairs of {pairs.path}"
            )
        return Table(pairs.path, pairs.frame.with_columns(score=scores.numbers("score")), " ")
    table = plain.fields(lines, _SEARCH, "pyeer's query, template and score")
    if (flag := pairs.find("mated")) is not None:
        pairs = pairs.filter(pairs.flags(flag) != 0)
    first, second = (keys_of(pairs.text(pairs.require(*names))) for names in (REFERENCE, PROBE))
    true = pl.concat([first + "\0" + second, second + "\0" + first])
    scored = keys_of(table.text("probe")) + "\0" + keys_of(table.text("reference"))
    return Table(table.path, table.frame.with_columns(mated=scored.is_in(true.implode())), " ")
