"""Lists of image pairs: a table, LFW's pairs.txt, or two names a line."""

import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.io import plain
from qualitylib.io.joining import number_images
from qualitylib.io.plain import GAP, WORD
from qualitylib.io.reading import LINE, NoHeaderError, Table, read_table
from qualitylib.io.sources import TableSource, path_of

FORMAT = 1  # of comparison tables, in their `version` column

# The names that tools give these columns.
REFERENCE = (
    "reference",
    "reference_id",
    "reference_path",
    "path_a",
    "target",
    "template",
    "bio_ref_template_id",
    "bio_ref_reference_id",
)
PROBE = ("probe", "probe_id", "probe_path", "path_b", "query", "probe_key", "probe_template_id")
MATED = ("mated", "genuine", "label", "same", "is_mated")

_TWO_NAMES = rf"(?<reference>{WORD}){GAP}(?<probe>{WORD})(?:{GAP}(?<mated>[01]))?"
_LFW = (
    rf"(?<first>{WORD}){GAP}(?<first_number>\d+){GAP}"
    rf"(?:(?<second>{WORD}){GAP})?(?<second_number>\d+)[,;]*"
)
# The counts of folds and pairs, or the column names of Kaggle's copy.
_LFW_HEADER = rf"\d+(?:{GAP}\d+)?[,;]*|(?i:name{GAP}imagenum1{GAP}.*)"


def read_pairs(source: TableSource) -> Table:
    """A table with a reference and a probe column, and whatever else the source holds.

    Raises:
        InputError: The file is in none of the known layouts, or is from a later release.
    """
    try:
        return of_known_format(read_table(source, REFERENCE + PROBE))
    except NoHeaderError:
        lines = plain.read_lines(path_of(source))
    if plain.matches(lines, _LFW_HEADER) and plain.matches(lines, _LFW, place=1):
        return _lfw_pairs(lines.with_frame(lines.frame[1:]))
    layout = "two names and perhaps 1 or 0, and no line names the columns"
    return plain.fields(lines, _TWO_NAMES, layout)


def pair_images(table: Table) -> tuple[pl.Series, Array, Array]:
    """The distinct images of a table of pairs, and the number of each reference and probe.

    Raises:
        InputError: There are no pairs, or one lacks an image.
    """
    if not len(table):
        raise InputError(f"{table.path} lists no pairs")
    references = table.filled_text(table.require(*REFERENCE))
    probes = table.filled_text(table.require(*PROBE))
    return number_images(references, probes)


def of_known_format(table: Table) -> Table:
    """The table, unless it is a comparison table from a later release."""
    if table.find("reference") and table.find("probe"):
        table.refuse_later(FORMAT)
    return table


def _lfw_pairs(lines: Table) -> Table:
    listed = plain.fields(lines, _LFW, "LFW's name, number, [name,] number")
    first = pl.col("first")
    second = pl.coalesce("second", "first")  # a mated pair names its person once
    pairs = listed.frame.select(
        LINE,
        reference=_lfw_path(first, pl.col("first_number")),
        probe=_lfw_path(second, pl.col("second_number")),
        mated=(first == second).cast(pl.Int8),
    )
    return listed.with_frame(pairs)


def _lfw_path(person: pl.Expr, number: pl.Expr) -> pl.Expr:
    return pl.format("{}/{}_{}.jpg", person, person, number.str.zfill(4))
