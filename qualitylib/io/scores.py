"""Any file of scores, as comparisons between numbered images."""

from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.enums import Direction
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons, Matrix, Scores, connected_groups
from qualitylib.evaluation.rates import similarities
from qualitylib.evaluation.statistics import codes
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule
from qualitylib.io.columns import PATH_COLUMNS, SUBJECT_COLUMNS
from qualitylib.io.joining import Key, join, keys_of, number_images
from qualitylib.io.matrices import is_matrix, read_matrix
from qualitylib.io.pairs import MATED, PROBE, REFERENCE
from qualitylib.io.qualities import read_image_table
from qualitylib.io.reading import Table, read_table
from qualitylib.io.score_files import SCORE, read_score_table
from qualitylib.io.sources import DataFrame, TableSource, path_of

_SUBJECTS = (
    ("reference_subject", "bio_ref_subject_id", "target_subject", "subject_a"),
    ("probe_subject", "probe_subject_id", "query_subject", "subject_b"),
)
# OpenBR writes the largest 32-bit float, with either sign, where a comparison failed.
_FAILURE_MARK = 3.4e38


@dataclass(frozen=True)
class ScoreSource:
    """How to read a file of scores, and the files that some formats need beside it."""

    distance: bool = False
    key: Key = "path"
    non_mated: TableSource | None = None
    pairs: TableSource | None = None
    queries: TableSource | None = None
    targets: TableSource | None = None
    mask: TableSource | None = None
    transpose: bool = False
    metadata: TableSource | None = None
    histogram: bool | None = None


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """`paths` and `subjects` are by image."""

    path: Path
    scores: Scores
    paths: pl.Series
    subjects: Array
    direction: Direction
    key: Key = "path"
    named: bool = True  # False if the file does not say which images were compared
    ignored: int = 0  # self-idents and repeated rows
    has_mate: Array | None = None  # for candidate lists that are cut short
    table: Table | None = None  # the rows that became `scores`
    notes: tuple[str, ...] = ()  # what was odd in the file, for every report on it

    def calibration(self, rule: ThresholdRule) -> Calibration:
        if self.has_mate is not None:
            raise InputError(
                f"{self.path} holds only each query's best candidates, which would bias this"
            )
        calibration = Calibration(self.scores, rule.signed(self.direction.sign))
        if not len(calibration.mated):
            raise InputError(f"{self.path} has no mated comparisons")
        block = next(self.scores.blocks())
        mated, others = (
            s[np.isfinite(s)]
            for s in (calibration.mated.scores, block.scores[~block.mated][:100_000])
        )
        if len(mated) and len(others) > 20 and np.median(mated) < np.quantile(others, 0.1):
            raise InputError(
                f"in {self.path}, mated scores are far worse than non-mated ones: check --distance"
            )
        return calibration

    def rows_in(self, held: pl.Series, file: Path, needed: Array | None = None) -> Array:
        """Each image's row in another table, or -1. The `needed` images (all) must have one."""
        if not self.named:
            raise InputError(
                f"{self.path} does not name its images, so it cannot be joined to {file}"
            )
        if needed is not None:
            join(
                self.paths.gather(np.unique(needed)), held, self.key, (self.path, file), whole=True
            )
        return join(self.paths, held, self.key, (self.path, file), whole=needed is None)


def read_scores(
    scores: TableSource, source: ScoreSource | None = None, *, labelled: bool = True
) -> ScoreFile:
    """Unless `labelled`, the file need not say which comparisons are mated."""
    source = source or ScoreSource()
    path = path_of(scores)
    if not isinstance(scores, DataFrame) and is_matrix(path):
        return _from_matrix(path, source, labelled)
    return _from_table(
        read_score_table(scores, source.non_mated, source.pairs, source.histogram), source, labelled
    )


def _with_failures(scores: Array, path: Path) -> Array:
    """Similarities with every mark of a failure as −inf."""
    if scores.max() == np.inf:
        raise InputError(f"{path} holds an infinite score, which would match at any threshold")
    for block in np.array_split(scores, max(scores.size // 10**7, 1)):
        block[abs(block) >= _FAILURE_MARK] = -np.inf
    return scores


def _notes(**counts: int) -> tuple[str, ...]:
    texts = {
        "ignored": "self-idents or repeats were ignored",
        "infinite": "infinite scores count as failed comparisons",
        "repeated": "rows repeat an earlier pair with another score, and each row counts",
        "reversed": "rows repeat an earlier pair in the other order, and each row counts",
        "inconsistent": "rows' labels contradict who the other rows say that their images show",
    }
    return tuple(f"{count:,} {texts[kind]}." for kind, count in counts.items() if count)


def _from_table(table: Table, source: ScoreSource, labelled: bool) -> ScoreFile:
    if not len(table):
        raise InputError(f"{table.path} has no rows")
    column = table.require(*SCORE)
    distance = source.distance or column.lower() == "distance"
    written = table.numbers(column)
    scores = similarities(written, distance)
    table.refuse(scores == np.inf, column, "is infinite, and would match at any threshold")
    scores = _with_failures(scores, table.path)
    sides = table.find(*REFERENCE), table.find(*PROBE)
    made_up = (
        pl.int_range(start, start + len(table), eager=True).cast(pl.String)
        for start in (0, len(table))
    )
    names = [
        table.text(side) if side else "\0" + spare
        for side, spare in zip(sides, made_up, strict=True)
    ]
    for side, texts in zip(sides, names, strict=True):
        table.refuse(texts == "", side or column, "is empty")
    paths, reference, probe = number_images(*names)

    subjects, captures = _described(paths, source.metadata, source.key, table.path)
    named = (table.find(*aliases) for aliases in _SUBJECTS)
    people = [each if each and (table.text(each) != "").any() else None for each in named]
    self_idents = captures[reference] == captures[probe]
    if same_image := table.find("same_image"):
        self_idents |= table.flags(same_image) == 1
    if (flag := table.find(*MATED)) and not np.isnan(flags := table.flags(flag)).all():
        table.refuse(np.isnan(flags) & ~self_idents, flag, "is empty")
        mated = flags == 1
    elif people[0] and people[1]:
        table.refuse(
            (table.text(people[0]) == "") | (table.text(people[1]) == ""),
            people[1],
            "or its partner is empty",
        )
        mated = (table.labels(people[0]) == table.labels(people[1])).to_numpy()
    elif subjects is not None:
        mated = subjects[reference] == subjects[probe]
    elif labelled:
        raise InputError(
            f"{table.path} does not say which comparisons are mated: it needs a column 'mated', "
            "or 'reference_subject' and 'probe_subject', or --metadata with a column 'subject'"
        )
    else:
        mated = np.zeros(len(table), bool)
    if subjects is None and people[0] and people[1] and (table.text(people[1]) != "").all():
        _, *numbers = number_images(table.text(people[0]), table.text(people[1]))
        subjects = np.empty(len(paths), int)
        subjects[reference], subjects[probe] = numbers
    elif subjects is None:
        subjects = connected_groups(len(paths), reference[mated], probe[mated])

    observer = table.find("observer")
    rows = pl.DataFrame(
        {
            "pair": reference.astype(np.int64) * len(paths) + probe,
            "unordered": np.minimum(reference, probe).astype(np.int64) * len(paths)
            + np.maximum(reference, probe),
            "score": scores,
            "mated": mated,
            "by": observer and table.frame[observer],
        }
    )

    def first_of(*columns: str) -> Array:
        return rows.select(pl.struct(columns).is_first_distinct()).to_series().to_numpy()

    kept = ~self_idents
    repeated = reversed_pairs = 0
    if rows["unordered"].n_unique() < len(rows):
        contradicts = first_of("unordered", "mated") & ~first_of("unordered") & kept
        table.refuse(
            contradicts, sides[1] or column, "and its partner came before, with the opposite label"
        )
        kept &= first_of("pair", "score", "by")
        new_pair = first_of("pair", "by")
        repeated = int(np.sum(kept & ~new_pair))
        reversed_pairs = int(np.sum(kept & new_pair & ~first_of("unordered", "by")))
    inconsistent = kept & (mated != (subjects[reference] == subjects[probe]))
    has_mate = None
    if (rank := table.find("rank")) and _starts_at_one(table.numbers(rank), probe):
        has_mate = np.zeros(len(paths), bool)
        if known := table.find("has_mate"):
            has_mate[probe] = table.flags(known) == 1
    comparisons = Comparisons(scores, mated, reference, probe)[kept]
    if not len(comparisons):
        raise InputError(f"{table.path} only compares images with themselves")
    read = ScoreFile(
        table.path,
        comparisons,
        paths,
        subjects,
        Direction.DISTANCE if distance else Direction.SIMILARITY,
        source.key,
    )
    return replace(
        read,
        named=bool(sides[1]),
        ignored=int((~kept).sum()),
        has_mate=has_mate,
        table=table.filter(kept),
        notes=_notes(
            ignored=int(np.sum(~kept)),
            infinite=int(np.isinf(written).sum()),
            repeated=repeated,
            reversed=reversed_pairs if has_mate is None else 0,
            inconsistent=int(inconsistent.sum()) if labelled else 0,
        ),
    )


def _starts_at_one(ranks: Array, probe: Array) -> bool:
    """Whether a column `rank` numbers each probe's candidates, and not something else."""
    return len(np.unique(probe[ranks == 1])) == len(np.unique(probe))


def _described(
    paths: pl.Series, metadata: TableSource | None, key: Key, file: Path
) -> tuple[Array | None, Array]:
    """Subjects (if given) and captures by image."""
    if metadata is None:
        return None, np.arange(len(paths))
    table, held = read_image_table(metadata)
    table = Table(
        table.path,
        table.frame[join(paths, held, key, (file, table.path), whole=True)],
        table.separator,
    )
    subject = table.find(*SUBJECT_COLUMNS)
    return codes(_filled(table, subject)) if subject else None, codes(_captures(table, paths))


def _filled(table: Table, column: str) -> Array:
    table.refuse(table.text(column) == "", column, "is empty")
    return table.labels(column).to_numpy()


def _captures(table: Table, paths: pl.Series) -> Array:
    own = ("\0" + keys_of(paths)).to_numpy()
    if (column := table.find("capture")) is None:
        return own
    return np.where(table.text(column).to_numpy() == "", own, table.labels(column).to_numpy())


def _from_matrix(path: Path, source: ScoreSource, labelled: bool) -> ScoreFile:
    stored = read_matrix(path)
    distance = source.distance or stored.distance
    scores = similarities(stored.values.T if source.transpose else stored.values, distance)
    scores = _with_failures(scores, path)
    if source.queries is None and source.targets is None and source.metadata is None:
        queries_list, targets_list = (_sigset_beside(path, name) for name in stored.lists)
        if queries_list and targets_list:
            source = replace(source, queries=queries_list, targets=targets_list)
    given = [each for each in (source.queries, source.targets) if each is not None]
    lists = (given[0], given[-1]) if given else (source.metadata, source.metadata)
    sides = []
    for side, file, count in zip(("query", "target"), lists, scores.shape, strict=True):
        plural = {"query": "queries", "target": "targets"}[side]
        if file is not None and (given or plural not in stored.names):
            table = read_table(file, (*PATH_COLUMNS, *SUBJECT_COLUMNS))
        else:
            columns = {
                "path": stored.names.get(plural),
                "subject": stored.names.get(f"{side}_subjects"),
            }
            known = {
                name: values
                for name, values in columns.items()
                if values is not None and any(values != "")
            }
            table = Table(path, pl.DataFrame(known or {"row": range(count)}))
        if len(table) != count:
            raise InputError(
                f"{path} has {count} {plural} and {table.path} lists {len(table)}; "
                "rows are queries, unless --transpose is given"
            )
        if (digests := stored.names.get(f"{side}_captures")) is not None and not table.find(
            "capture"
        ):
            table = replace(table, frame=table.frame.with_columns(capture=pl.Series(digests)))
        prefix = "" if stored.square or (file is not None and _is_same(*lists)) else side
        column = table.find(*PATH_COLUMNS)
        sides.append(
            (
                table,
                table.text(column) if column else pl.Series([f"{prefix}{n}" for n in range(count)]),
            )
        )
    paths, queries, targets = number_images(sides[0][1], sides[1][1])
    numbers = np.concatenate([queries, targets])
    subjects, captures = np.arange(len(paths)), np.arange(len(paths))
    captures[numbers] = codes(np.concatenate([_captures(*side) for side in sides]))
    mask = None if source.mask is None else _read_mask(source.mask, source.transpose, scores.shape)
    if all(table.find(*SUBJECT_COLUMNS) for table, _ in sides):
        people = [_filled(table, table.require(*SUBJECT_COLUMNS)) for table, _ in sides]
        subjects[numbers] = codes(np.concatenate(people))
    elif mask is not None:
        rows, columns_ = np.nonzero(mask == 255)
        subjects = connected_groups(len(paths), queries[rows], targets[columns_])
    elif labelled:
        raise InputError(f"{path} needs --queries and --targets with a column 'subject', or --mask")
    matrix = Matrix(scores, queries, targets, subjects, captures, mask)
    ignored = int(
        np.bincount(captures[queries], minlength=len(paths))
        @ np.bincount(captures[targets], minlength=len(paths))
    )
    named = all(table.find(*PATH_COLUMNS) for table, _ in sides)
    return ScoreFile(
        path,
        matrix,
        paths,
        subjects,
        Direction.DISTANCE if distance else Direction.SIMILARITY,
        source.key,
        named,
        ignored,
        notes=_notes(ignored=ignored),
    )


def _is_same(first: TableSource | None, second: TableSource | None) -> bool:
    if isinstance(first, DataFrame) or isinstance(second, DataFrame):
        return first is second
    return first == second


def _sigset_beside(matrix: Path, name: str) -> Path | None:
    """The list that a BEE matrix names, if it lies in the matrix's folder."""
    listed = matrix.parent / PureWindowsPath(name).name
    return listed if listed.suffix.lower() == ".xml" and listed.is_file() else None


def _read_mask(source: TableSource, transpose: bool, shape: tuple[int, ...]) -> Array:
    path = path_of(source)
    values = np.asarray(source) if isinstance(source, DataFrame) else read_matrix(path).values
    mask = np.where(values, np.uint8(255), np.uint8(127)) if values.dtype == bool else values
    mask = mask.T if transpose else mask
    if mask.shape != shape or not ((mask == 0) | (mask == 127) | (mask == 255)).all():
        raise InputError(
            f"{path} must be {shape[0]} × {shape[1]}, with 255 for a mate, 127 for a non-mate "
            "and 0 to ignore"
        )
    return mask
