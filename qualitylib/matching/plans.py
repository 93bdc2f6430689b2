"""Which templates meet which: all, listed pairs or the best few. Rows come a block at a time."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.evaluation.statistics import codes
from qualitylib.io.joining import keys_of, places_in
from qualitylib.io.pairs import FORMAT
from qualitylib.matching.identity import image_numbers
from qualitylib.matching.second_stage import second_stage
from qualitylib.matching.templates import Templates

_BLOCK_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Block:
    """Scores of these query rows with these target rows, and any further columns."""

    queries: Array
    targets: Array
    scores: Array
    more: dict[str, Array]


def _row_blocks(queries: Templates, targets: Templates) -> Iterator[tuple[Array, Array]]:
    step = max(_BLOCK_CELLS // len(targets), 1)
    for first in range(0, len(queries), step):
        rows = np.arange(first, min(first + step, len(queries)))
        yield rows, queries.scores(rows, targets)


def named_apart(queries: Templates, targets: Templates, prefix: str) -> Templates:
    """The targets, under `prefix` if a query has the name of one that is another image.

    Two manifests may each list a 1.jpg, and equal names would pass for self-idents.
    """
    namesakes = places_in(*(keys_of(pl.Series(side.paths)) for side in (queries, targets)))
    rows = np.flatnonzero(namesakes >= 0)
    query_images, target_images = image_numbers(queries, targets)
    if (query_images[rows] != target_images[namesakes[rows]]).any():
        return replace(
            targets, paths=np.array([posixpath.join(prefix, path) for path in targets.paths])
        )
    return targets


def full_matrix(queries: Templates, targets: Templates) -> Array:
    matrix = np.empty((len(queries), len(targets)), np.float32)
    for rows, scores in _row_blocks(queries, targets):
        matrix[rows] = scores
    return matrix


def every_pair(queries: Templates, targets: Templates) -> Iterator[Block]:
    """Within one set each pair comes once, with the earlier image as its reference."""
    columns = np.arange(len(targets))
    for rows, scores in _row_blocks(queries, targets):
        kept = columns < rows[:, None] if targets is queries else np.ones(scores.shape, bool)
        row, column = np.nonzero(kept)
        yield Block(rows[row], column, scores[kept], {})


def listed_pairs(
    templates: Templates, references: Array, probes: Array, mated: Array | None
) -> Iterator[Block]:
    for first in range(0, len(probes), 20_000):
        rows = slice(first, first + 20_000)
        scores = templates.pair_scores(probes[rows], templates, references[rows])
        yield Block(
            probes[rows], references[rows], scores, {} if mated is None else {"mated": mated[rows]}
        )


def best_candidates(queries: Templates, targets: Templates, count: int) -> Iterator[Block]:
    """Each query's `count` best targets, other than copies of its own image."""
    query_images, target_images = image_numbers(queries, targets)
    count = min(count, len(targets))
    people = codes(np.concatenate([queries.subjects, targets.subjects]))
    for rows, scores in _row_blocks(queries, targets):
        itself = target_images == query_images[rows, None]
        has_mate = ((people[len(queries) :] == people[rows, None]) & ~itself).any(axis=1)
        order = np.where(itself, np.inf, np.nan_to_num(-scores, nan=1e30))
        best = np.sort(np.argpartition(order, count - 1, axis=1)[:, :count], axis=1)
        best = np.take_along_axis(
            best, np.take_along_axis(order, best, 1).argsort(axis=1, kind="stable"), 1
        )
        row, rank = np.nonzero(~np.take_along_axis(itself, best, 1))
        known = np.where(queries.subjects[rows[row]] == "", np.nan, has_mate[row])
        more = {"rank": rank + 1, "has_mate": known}
        yield Block(rows[row], best[row, rank], scores[row, best[row, rank]], more)


def with_texture(
    block: Block, queries: Templates, targets: Templates, threshold: float | None
) -> Block:
    """The block with the second stage's columns."""
    references, probes = targets.skins or (), queries.skins or ()
    pairs = zip(
        block.scores.astype(float).round(6).tolist(),
        block.targets.tolist(),
        block.queries.tolist(),
        strict=True,
    )
    outcomes = [second_stage(score, threshold, references[t], probes[q]) for score, t, q in pairs]
    more = {
        "texture_score": np.array([each.texture_score for each in outcomes], float),
        "decision": np.array([each.decision for each in outcomes], str),
        "reason": np.array([each.reason for each in outcomes], str),
    }
    return replace(block, more=block.more | more)


def to_frame(
    block: Block, queries: Templates, targets: Templates, images: tuple[Array, Array]
) -> pl.DataFrame:
    """A block as rows of a comparison table, with the `images` from `image_numbers`.

    `mated` is empty where a subject is unknown, and where an image meets itself.
    """

    def column(values: Array, rows: Array) -> pl.Series:
        return pl.Series(values, dtype=pl.String).replace("", None).gather(rows)

    people = column(targets.subjects, block.targets), column(queries.subjects, block.queries)
    columns = {
        "reference": column(targets.paths, block.targets),
        "probe": column(queries.paths, block.queries),
        "score": pl.Series(block.scores, nan_to_null=True).cast(pl.Float64).round(6),
        "mated": (people[0] == people[1]).cast(pl.Int64),
        "reference_subject": people[0],
        "probe_subject": people[1],
    }
    for name, values in block.more.items():
        series = pl.Series(values, nan_to_null=True)
        columns[name] = series.cast(pl.Int64) if name in ("mated", "rank", "has_mate") else series
    same_image = pl.Series(images[0][block.queries] == images[1][block.targets])
    return pl.DataFrame(columns).with_columns(
        mated=pl.when(~same_image).then("mated"),
        version=FORMAT,
        same_image=same_image.cast(pl.Int64),
    )
