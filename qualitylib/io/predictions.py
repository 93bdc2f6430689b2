"""A table of pairs with R's predictions added."""

from pathlib import Path

import polars as pl

from qualitylib.io.joining import Key, join
from qualitylib.io.pairs import pair_images, read_pairs
from qualitylib.io.qualities import read_qualities
from qualitylib.predictor.pair import Predictor


def with_predictions(
    pairs: Path, vectors: Path, model: Predictor, key: Key, threshold: float | None
) -> pl.DataFrame:
    table, qualities = read_pairs(pairs), read_qualities(vectors)
    matrix = model.matrix(qualities.values, qualities.version)
    paths, reference, probe = pair_images(table)
    rows = join(paths, qualities.paths, key, (pairs, vectors), whole=True)
    columns = model.predict(matrix, rows[reference], rows[probe], threshold)
    added = (pl.Series(name, values, nan_to_null=True).round(6) for name, values in columns.items())
    return pl.DataFrame([*map(table.typed, table.columns)]).with_columns(added)
