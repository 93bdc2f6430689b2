"""Lists of image pairs: a table, LFW's pairs.txt, or two names a line."""

import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.io import plain
from qualitylib.io.joining import number_images
from qualitylib.io.reading import LINE, NoHeaderError, Table, read_table
from qualitylib.io.sources import TableSource, path_of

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

_LFW = r"(?<first>[^\s,;]+)[\s,;]+(?<i>\d+)[\s,;]+(?:(?<second>[^\s,;]+)[\s,;]+)?(?<j>\d+)[,;]*"
# The counts of folds and pairs, or the column names of Kaggle's copy.
_LFW_HEADER = r"\d+(?:[\s,;]+\d+)?[,;]*|(?i:name[\s,;]+imagenum1[\s,;].*)"

FORMAT = 1  # of comparison tables, in their `version` column


def of_known_format(table: Table) -> Table:
    """The table, unless it is a comparison table from a later release."""
    if table.find("reference") and table.find("probe"):
        table.refuse_later(FORMAT)
    return table


def read_pairs(source: TableSource) -> Table:
    """A table with a reference and a probe column, and whatever else the file holds."""
    path = path_of(source)
    try:
        return of_known_format(read_table(source, REFERENCE + PROBE))
    except NoHeaderError:
        lines = plain.read_lines(path)
    if plain.matches(lines, _LFW_HEADER) and plain.matches(lines, _LFW, 1):
        rest = Table(path, lines.frame[1:], lines.separator)
        frame = plain.fields(rest, _LFW, "LFW's name, number, [name,] number").frame
        second = pl.coalesce("second", "first")
        return Table(
            path,
            frame.select(
                LINE,
                reference=pl.format("{}/{}_{}.jpg", "first", "first", pl.col("i").str.zfill(4)),
                probe=pl.format("{}/{}_{}.jpg", second, second, pl.col("j").str.zfill(4)),
                mated=(second == pl.col("first")).cast(pl.Int8),
            ),
            " ",
        )
    pattern = r"(?<reference>[^\s,;]+)[\s,;]+(?<probe>[^\s,;]+)(?:[\s,;]+(?<mated>[01]))?"
    return plain.fields(
        lines, pattern, "two names and perhaps 1 or 0, and no line names the columns"
    )


def pair_images(table: Table) -> tuple[pl.Series, Array, Array]:
    """The distinct images of a table of pairs, and each pair's two among them."""
    if not len(table):
        raise InputError(f"{table.path} lists no pairs")
    return number_images(*(table.text(table.require(*side)) for side in (REFERENCE, PROBE)))
