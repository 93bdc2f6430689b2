"""Score files without a header, as pyeer and bob write them, turned into a comparison table."""

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.statistics import spearman
from qualitylib.io import plain
from qualitylib.io.joining import keys_of
from qualitylib.io.pairs import PROBE, REFERENCE, of_known_format, read_pairs
from qualitylib.io.reading import LINE, NoHeaderError, Table, read_table
from qualitylib.io.sources import DataFrame, TableSource, path_of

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


_MOST_HISTOGRAM_SCORES = 20_000_000


def read_score_table(
    source: TableSource,
    non_mated: TableSource | None = None,
    pairs: TableSource | None = None,
    histogram: bool | None = None,
) -> Table:
    """`histogram` says whether the `non_mated` file counts scores; None refuses if it may."""
    path = path_of(source)
    if non_mated is not None:
        others = _non_mated_scores(non_mated, histogram)
        classes = (_last_fields(source).with_columns(mated=True), others.with_columns(mated=False))
        return Table(path, pl.concat(classes), " ")
    try:
        table = of_known_format(read_table(source, SCORE))
        if pairs is None or len(table.columns) > 1:
            return table
        return _beside_pairs(table, read_pairs(pairs))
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
            return _without_placeholders(table)
    first = lines.frame.row(0, named=True)
    raise InputError(
        f"{path}, line {first[LINE]}: {first['text'][:60]!r} neither names a column 'score' nor "
        "says whether it is mated; give the non-mated scores with --non-mated, or --pairs"
    )


def _without_placeholders(table: Table) -> Table:
    """bob's labels of models and probes may be one word throughout, which names no image."""
    frame = table.frame
    for side in ("reference", "probe"):
        if side in frame.columns:
            labels = frame[side].n_unique()
            if frame.n_unique([side, f"{side}_subject"]) > labels or labels == 1:
                frame = frame.drop(side)
    if "probe" in frame.columns and "reference" not in frame.columns:
        frame = frame.with_columns(reference="reference_subject")
    return Table(table.path, frame, " ")


def _beside_pairs(scores: Table, pairs: Table) -> Table:
    if len(scores) != len(pairs):
        raise InputError(
            f"{scores.path} has {len(scores)} scores for the {len(pairs)} pairs of {pairs.path}"
        )
    values = scores.numbers(scores.require(*SCORE))
    return Table(pairs.path, pairs.frame.with_columns(score=values), pairs.separator)


def _last_fields(source: TableSource) -> pl.DataFrame:
    if isinstance(source, DataFrame):
        table = read_table(source, SCORE)
        values = table.numbers(table.require(*SCORE))
        return pl.DataFrame({LINE: table.frame[LINE], "score": values})
    lines = plain.read_lines(path_of(source))
    table = plain.fields(lines, _LAST_FIELD, "a line that ends in a score")
    return pl.DataFrame({LINE: table.frame[LINE], "score": table.numbers("score")})


def _non_mated_scores(source: TableSource, histogram: bool | None) -> pl.DataFrame:
    """In pyeer's histogram, line n (from 0) counts the comparisons that scored n."""
    path = path_of(source)
    listed = _last_fields(source)
    values = listed["score"].to_numpy()
    with np.errstate(invalid="ignore"):
        are_counts = bool(((values >= 0) & (values % 1 == 0)).all())
    if histogram is None and are_counts and _is_smooth(values):
        raise InputError(
            f"{path} looks like pyeer's histogram, which counts each score on a line: "
            "say --histogram, or --no-histogram if its lines are scores"
        )
    if not histogram:
        return listed
    if not are_counts:
        raise InputError(f"{path} is no histogram: its lines are not all whole counts")
    if values.sum() > _MOST_HISTOGRAM_SCORES:
        raise InputError(f"{path} counts more than {_MOST_HISTOGRAM_SCORES:,} scores")
    scores = np.repeat(np.arange(len(values)), values.astype(int))
    return listed[scores].with_columns(score=scores.astype(float))


def _is_smooth(values: Array) -> bool:
    """Neighbouring bins are alike. Neighbouring scores are not, unless they were sorted."""
    steps = np.diff(values)
    is_sorted = (steps >= 0).all() or ((steps <= 0).all() and values[-1] > 1)
    return len(values) >= 8 and not is_sorted and spearman(values[:-1], values[1:]) > 0.6


def _labelled_by(lines: Table, pairs: Table) -> Table:
    """One score for each listed pair, or pyeer's searches with its list of true pairs."""
    if not plain.matches(lines, _SEARCH):
        scores = plain.fields(lines, _LAST_FIELD, "a line that ends in a score")
        return _beside_pairs(scores, pairs)
    table = plain.fields(lines, _SEARCH, "pyeer's query, template and score")
    if (flag := pairs.find("mated")) is not None:
        pairs = pairs.filter(pairs.flags(flag) != 0)
    first, second = (keys_of(pairs.text(pairs.require(*names))) for names in (REFERENCE, PROBE))
    true = pl.concat([first + "\0" + second, second + "\0" + first])
    scored = keys_of(table.text("probe")) + "\0" + keys_of(table.text("reference"))
    return Table(table.path, table.frame.with_columns(mated=scored.is_in(true.implode())), " ")
