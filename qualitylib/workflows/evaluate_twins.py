"""Gather every figure of a twins study from its files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.enums import Direction
from qualitylib.core.errors import InputError
from qualitylib.evaluation import twins as measures
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.matcher import failure_to_enrol
from qualitylib.evaluation.statistics import share, spearman
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule
from qualitylib.io.algorithms import by_image
from qualitylib.io.qualities import Qualities
from qualitylib.io.scores import ScoreFile
from qualitylib.io.selection import one_quality
from qualitylib.io.subjects import Subjects
from qualitylib.matching.second_stage import DECISIONS, GATE, gate_fault

_REJECTED = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)
NIST_FMR = 0.0001


@dataclass(frozen=True, eq=False)
class Studied:
    """One matcher or one observer. Observers have no threshold, and so no `rates`."""

    file: ScoreFile = field(repr=False)
    twins: measures.TwinSet = field(repr=False)
    rates: measures.TwinRates | None = field(repr=False)
    threshold_source: str | None
    auc: dict[str, dict[str, float]]
    distributions: dict[str, dict[str, list[float]]]
    by_quality: list[dict[str, float]]
    decisions: dict[str, dict[str, float]]
    correlation: dict[str, float] = field(default_factory=dict)


def is_ratings(file: ScoreFile) -> bool:
    """Five-point human ratings."""
    pairs = file.scores
    return isinstance(pairs, Comparisons) and bool(
        np.isin(abs(pairs.scores), [1, 2, 3, 4, 5, np.inf]).all()
    )


def _as_ratings(file: ScoreFile) -> ScoreFile:
    """Ratings rise with likeness, also when the matchers beside them give distances."""
    if not isinstance(file.scores, Comparisons):
        return file
    read = file.scores.scores
    ratings = np.where(np.isfinite(read), abs(read), read)
    return replace(
        file, scores=replace(file.scores, scores=ratings), direction=Direction.SIMILARITY
    )


def _observers(file: ScoreFile) -> Iterator[tuple[str, ScoreFile]]:
    column = file.table.find("observer") if file.table is not None else None
    if column is None or file.table is None or not isinstance(file.scores, Comparisons):
        yield file.path.stem, file
        return
    names = file.table.labels(column)
    for name in names.unique(maintain_order=True):
        yield (
            name,
            replace(
                file,
                scores=file.scores[(names == name).to_numpy()],
                table=file.table.filter(names == name),
            ),
        )


def study(
    files: Sequence[ScoreFile],
    controls: Sequence[ScoreFile],
    subjects: Subjects,
    rule: ThresholdRule,
    qualities: Qualities | None = None,
    column: str | None = None,
) -> dict[str, Studied]:
    rated = [is_ratings(file) and len(controls) < len(files) for file in files]
    if controls and len(controls) != rated.count(False):
        raise InputError(
            "a threshold belongs to one matcher: give a --control for each, in the same order"
        )
    spare, found = iter(controls), {}
    for file, human in zip(files, rated, strict=True):
        control = None if human else next(spare, None)
        if human:
            file = _as_ratings(file)
        if control and control.direction.sign != file.direction.sign:
            raise InputError(
                f"of {file.path} and {control.path}, one holds distances and one does not"
            )
        for name, own in _observers(file):
            if name in found:
                raise InputError(f"two matchers are called {name!r}: rename a file")
            found[name] = _study_one(
                own, control, subjects, None if human else rule, qualities, column
            )
    machines = {name: each for name, each in found.items() if each.rates}
    for each in (each for each in found.values() if not each.rates):
        each.correlation.update(
            {name: _correlation(each, m, subjects) for name, m in machines.items()}
        )
    return found


def _study_one(
    file: ScoreFile,
    control: ScoreFile | None,
    subjects: Subjects,
    rule: ThresholdRule | None,
    qualities: Qualities | None,
    column: str | None,
) -> Studied:
    yaws = None
    if qualities and qualities.find("HeadPoseYaw"):
        yaws = by_image(
            qualities.column("HeadPoseYaw"), file.rows_in(qualities.paths, qualities.table.path)
        )
    twins = subjects.classify(file, yaws)
    pairs, rates, source, by_quality = twins.comparisons, None, None, []
    if not (twins.related & ~pairs.mated).any():
        raise InputError(f"{file.path} compares nobody with their twin")
    if rule is not None:
        scores = control.scores if control else pairs[pairs.mated | ~twins.related]
        others = sum(int((~block.mated).sum()) for block in scores.blocks())
        if rule == ThresholdRule():
            rule = ThresholdRule(fmr=max(NIST_FMR, 1 / others) if others else NIST_FMR)
        calibration = Calibration(scores, rule.signed(file.direction.sign))
        failed, images = failure_to_enrol(pairs, len(file.paths))
        rates = measures.twin_rates(
            twins, calibration, control.subjects if control else None, failed / images
        )
        where = (
            f"the control {control.path.name}"
            if control
            else "the unrelated pairs, for want of a control"
        )
        source = f"{calibration.rule}" + f" on {where}" * (rule.threshold is None)
        if qualities:
            by_quality = measures.rates_as_images_go(
                twins, one_quality(file, qualities, column), rates.threshold, _REJECTED
            )
    return Studied(
        file,
        twins,
        rates,
        source,
        measures.aucs_by_view(twins),
        measures.distributions_by_age(twins, file.direction.sign),
        by_quality,
        _decisions(file, twins, subjects),
    )


def _decisions(
    file: ScoreFile, twins: measures.TwinSet, subjects: Subjects
) -> dict[str, dict[str, float]]:
    """For a table from `match --texture`: the share of each decision in each class."""
    if (
        file.table is None
        or not isinstance(file.scores, Comparisons)
        or not (column := file.table.find("decision"))
    ):
        return {}
    gone = subjects.excluded[file.rows_in(subjects.paths, subjects.path)]
    made = file.table.text(column).to_numpy()[
        ~gone[file.scores.reference] & ~gone[file.scores.probe]
    ]
    classes = {name: rows for name, rows in twins.classes().items() if rows.any()}
    return {
        name: {each: share(made[rows] == each) for each in DECISIONS}
        for name, rows in classes.items()
    }


def _correlation(observer: Studied, machine: Studied, subjects: Subjects) -> float:
    """Spearman's, over the pairs that both judged, in either order."""

    def keys(each: Studied) -> Array:
        rows, pairs = each.file.rows_in(subjects.paths, subjects.path), each.twins.comparisons
        low, high = np.sort([rows[pairs.reference], rows[pairs.probe]], axis=0)
        return np.asarray(low * len(subjects.paths) + high)

    _, rated, scored = np.intersect1d(keys(observer), keys(machine), return_indices=True)
    ratings, scores = (
        observer.twins.comparisons.scores[rated],
        machine.twins.comparisons.scores[scored],
    )
    both = np.isfinite(ratings) & np.isfinite(scores)
    return spearman(ratings[both], scores[both])


def describe_images(file: ScoreFile, qualities: Qualities) -> dict[str, object]:
    """Eye-distance quantiles of the scored images, and the share fit for the texture check."""
    rows = file.rows_in(qualities.paths, qualities.table.path)
    names = [limit.element for limit in GATE.limits]
    values = {name: qualities.column(name)[rows] for name in names if qualities.find(name)}
    fit = [
        not gate_fault(dict(zip(values, each, strict=True)))
        for each in zip(*values.values(), strict=True)
    ]
    return {
        "eye_distance_quantiles": measures.quantiles(values.get("InterEyeDistance", np.zeros(0))),
        "fit_for_texture": float(np.mean(fit)) if len(values) == len(names) else None,
    }
