"""The report of `facequal evaluate elements`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from qualitylib.evaluation.elements import (
    PENALTY_FACTORS,
    CountAccuracy,
    PresenceAccuracy,
    ValueAccuracy,
    count_accuracy,
    presence_accuracy,
    value_accuracy,
)
from qualitylib.io.truth import Labelled
from qualitylib.reports.document import Grid, Plot, Report, number, span
from qualitylib.reports.plots import heat_map, thinned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Accuracy: TypeAlias = ValueAccuracy | CountAccuracy | PresenceAccuracy

_METHOD = (
    "Errors are estimate minus truth. For angles they wrap at ±180°, and the penalty is the mean "
    "of 1 − cos(a × error), held at 2 past its peak, with a = 3 for roll, 2 for yaw, 1 for pitch.",
    "Truth of 0 and 1 is judged as detection, unless the element is measured in pixels, levels or "
    "another physical unit: 1 should go with a high value. The weighted error "
    "is β × misses + (1 − β) × false alarms. The threshold is 0.5 for glasses and expression, and "
    "otherwise this data's equal-error point, unless one was given.",
    "A missing estimate is an error for counts and detection. For values it is counted apart.",
    "Intervals are 95%, from 1,000 bootstrap draws of subjects, or of images if none are named.",
)


def judge(
    each: Labelled, threshold: float | None, beta: float, part: Any = slice(None)
) -> Accuracy:
    """Choose the metric from the element's name and the kind of its truth."""
    name, estimates, truth = each.name.lower(), each.estimates[part], each.truth[part]
    subjects = None if each.subjects is None else each.subjects[part]
    if name in ("totalfacespresent", "face_count"):
        return count_accuracy(estimates, truth, subjects=subjects)
    factor = next((a for angle, a in PENALTY_FACTORS.items() if name.endswith(angle)), None)
    if each.is_presence:
        if threshold is None and name.endswith(("glassespresent", "neutrality")):
            threshold = 0.5 if np.nanmax(abs(estimates), initial=0) <= 1 else None
        return presence_accuracy(
            estimates, truth, threshold=threshold, beta=beta, subjects=subjects
        )
    return value_accuracy(estimates, truth, penalty_factor=factor, subjects=subjects)


def elements_report(
    labelled: Sequence[Labelled], unscored: int, thresholds: Mapping[str, float], beta: float
) -> Report:
    whole = {each.name: judge(each, thresholds.get(each.name), beta) for each in labelled}
    classes: dict[str, dict[str, Accuracy]] = {}
    for each in labelled:
        threshold = getattr(whole[each.name], "threshold", None)
        for name in () if each.classes is None else np.unique(each.classes):
            result = judge(each, threshold, beta, each.classes == name)
            classes.setdefault(name, {})[each.name] = result
    results = whole | {f"{e} ({c})": r for c, part in classes.items() for e, r in part.items()}
    conclusions = [f"{name}: {_sentence(result)}" for name, result in whole.items()]
    if unscored:
        conclusions.append(f"{unscored} labelled images have no vector and are left out.")
    plots = [Plot(name, partial(_draw, result)) for name, result in whole.items()]
    data = {"elements": whole, "classes": classes, "labels_without_vector": unscored}
    return Report(
        "Elements against ground truth", conclusions, plots, [*_grids(results)], _METHOD, data
    )


def _sentence(result: Accuracy) -> str:
    backwards = False
    if isinstance(result, ValueAccuracy):
        text = f"mean absolute error {number(result.mae, 3)} ({span(result.mae_interval)})"
        backwards = result.spearman < -0.5
    elif isinstance(result, CountAccuracy):
        text = f"exactly right in {number(result.accuracy, 3)} ({span(result.accuracy_interval)})"
    else:
        text = f"AUC {number(result.auc)} ({span(result.auc_interval)})"
        backwards = result.auc < 0.3
    text += f" on {result.count} images" + f", {result.missing} not measured" * bool(result.missing)
    return text + ". It runs against the truth: see --map for reversing signs" * backwards + "."


def _grids(results: Mapping[str, Accuracy]) -> Iterator[Grid]:
    layouts: dict[type, tuple[str, dict[str, str]]] = {
        ValueAccuracy: (
            "Values",
            {
                "MAE": "mae",
                "RMS": "rms",
                "Bias": "bias",
                "Spearman": "spearman",
                "Penalty": "penalty",
            },
        ),
        CountAccuracy: ("Counts", {"Exactly right": "accuracy"}),
        PresenceAccuracy: (
            "Detection",
            {
                "AUC": "auc",
                "Threshold": "threshold",
                "Misses": "false_negative_rate",
                "False alarms": "false_positive_rate",
                "Weighted error": "weighted_error",
            },
        ),
    }
    for kind, (title, columns) in layouts.items():
        rows = [
            [
                name,
                str(r.count),
                str(r.missing),
                *(number(getattr(r, f), 3) for f in columns.values()),
            ]
            for name, r in results.items()
            if isinstance(r, kind) and isinstance(r, Accuracy)
        ]
        if rows:
            yield Grid(title, ["Element", "Images", "Missing", *columns], rows)
    for name, result in results.items():
        if not isinstance(result, ValueAccuracy):
            labels = _labels(result)
            rows = [
                [label, *map(str, row)] for label, row in zip(labels, result.confusion, strict=True)
            ]
            yield Grid(f"{name}: confusion matrix", ["Truth \\ estimate", *labels], rows)


def _labels(result: CountAccuracy | PresenceAccuracy) -> list[str]:
    if isinstance(result, PresenceAccuracy):
        return ["absent", "present"]
    return [number(label) for label in result.labels]


def _draw(result: Accuracy, axes: "Axes") -> None:
    if isinstance(result, ValueAccuracy):
        joint = result.joint
        counts = np.where(joint.counts, joint.counts, np.nan).T
        cells = axes.pcolormesh(joint.truth_edges, joint.estimate_edges, counts, cmap="viridis_r")
        axes.figure.colorbar(cells, label="Images")
        axes.autoscale(False)
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        axes.set(xlabel="Truth", ylabel="Estimate")
    elif isinstance(result, CountAccuracy):
        heat_map(axes, result.confusion, _labels(result), _labels(result))
        axes.set(xlabel="Estimate", ylabel="Truth")
    elif result.curve is not None:
        shown = thinned(len(result.curve.thresholds))
        axes.plot(result.curve.fmr[shown], result.curve.fnmr[shown])
        axes.plot(result.false_positive_rate, result.false_negative_rate, "o")
        axes.set(xlabel="False alarm rate", ylabel="Miss rate")
