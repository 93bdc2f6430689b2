"""The reports of `facequal train`."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.evaluation.reject import LIMITS, error_versus_reject
from qualitylib.predictor.samples import FOLDS, Samples
from qualitylib.predictor.training import Accuracy, ScalarTraining, Training
from qualitylib.reports.document import Grid, Plot, Report, number, plain_data
from qualitylib.reports.plots import heat_map
from qualitylib.reports.quality import draw_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_YAW_EDGES = np.array([-60, -30, -10, 10, 30, 60])
_LEAST_IN_CELL, _SHOWN = 10, 12
_FOLDS = f"Figures are from {FOLDS} folds that share no person. The model is fitted to everyone."
_BASELINES = {
    "constant": "A constant",
    "lower_quality": "The lower scalar quality",
    "one_image": "One image, R(v1)",
}


def _counts(samples: Samples) -> tuple[str, dict[str, object]]:
    text = f"Fitted to {len(samples.pairs):,} mated pairs of {samples.people:,} people."
    text += f" {samples.left_out:,} pairs without a score or a face were left out." * bool(
        samples.left_out
    )
    return text, {
        "pairs": len(samples.pairs),
        "people": samples.people,
        "left_out": samples.left_out,
    }


def _accuracy_grid(results: dict[str, Accuracy]) -> Grid:
    rows = [
        [name, *(f"{value:z.4g}" for value in vars(result).values())]
        for name, result in results.items()
    ]
    return Grid("Out of fold", ["Predictor", "RMSE", "R²", "Spearman"], rows)


def training_report(training: Training) -> Report:
    samples, accuracy, names = training.samples, training.accuracy, list(training.importance)
    counted, data = _counts(samples)
    conclusions = [
        f"R explains {accuracy.r2:.0%} of the variance of unseen people's mate scores (Spearman "
        f"{accuracy.spearman:.3f}). Its 90% intervals cover {training.coverage:.1%}.",
        f"It rests most on {', '.join(names[:3])}. {counted}",
    ]
    results = {"R(v1, v2)": accuracy} | {_BASELINES[n]: r for n, r in training.baselines.items()}
    sizes = [[name, number(size, 2)] for name, size in training.importance.items()]
    grids = [
        _accuracy_grid(results),
        Grid("Importance", ["Element", "Mean effect"], sizes[:_SHOWN]),
    ]
    grids += [Grid("The other elements", ["Element", "Mean effect"], sizes[_SHOWN:], True)] * (
        len(sizes) > _SHOWN
    )
    plots = [
        Plot("Predicted and true scores", partial(_draw_fit, training)),
        Plot("Importance", partial(_draw_importance, training)),
    ]
    data |= (
        plain_data(accuracy)
        | plain_data(training)
        | {"elements": names, "threshold": training.model.threshold}
    )
    del data["accuracy"]
    if (yaw_map := _yaw_map(samples)) is not None:
        data["fnmr_by_yaw"] = {"edges": _YAW_EDGES, "fnmr": yaw_map}
        title = f"FNMR at {number(training.model.threshold)} by yaw"
        plots.append(Plot(title, partial(_draw_yaw_map, yaw_map)))
    plots += [
        Plot(f"Dependence on {name}", partial(_draw_dependence, training, name))
        for name in names[:5]
    ]
    method = [
        _FOLDS + " Each fit draws at most 100,000 pairs, and the last 400,000.",
        "R sees each element as the worse and the better value of a pair and, but for blur and "
        "occlusion, their difference, so the order of the images does not matter. Worse blur or "
        "occlusion cannot raise it.",
        "Intervals come from out-of-fold residuals at similar predictions; each fold's coverage "
        "uses the other folds' residuals. Effects are Shapley values, summed over an element's "
        f"features. Cells of the yaw map with under {_LEAST_IN_CELL} pairs are blank.",
    ]
    return Report("Mate-score predictor R(v1, v2)", conclusions, plots, grids, method, data)


def scalar_report(training: ScalarTraining) -> Report:
    samples, model = training.samples, training.model
    counted, data = _counts(samples)
    least = np.minimum(
        training.expected[samples.pairs.reference], training.expected[samples.pairs.probe]
    )
    curve = error_versus_reject(quality=least, errors=samples.pairs.scores < samples.threshold)
    areas = {str(limit): curve.normalised_pauc(limit) for limit in LIMITS}
    largest = sorted(
        zip(model.terms, model.penalties.max(axis=1), strict=True), key=lambda each: -each[1]
    )
    conclusions = [
        f"On unseen people, the lower Q of a pair has a Spearman of {training.spearman:.3f} with "
        f"its score, and a normalised pAUC of {number(areas['0.2'], 3)} up to 20% rejected (1 is "
        "no use).",
        counted,
    ]
    data |= {
        "spearman": training.spearman,
        "normalised_pauc": areas,
        "penalties": {t.name: p for t, p in largest},
    }
    grid = Grid(
        "Largest penalties",
        ["Element", "Mate score"],
        [[t.name, number(p, 2)] for t, p in largest[:_SHOWN]],
    )
    plot = Plot(
        "Error versus reject, out of fold", partial(draw_curves, {"Q": curve}, LIMITS[-1], "FNMR")
    )
    method = "Q is a best case less a penalty for each element. Its scalar is its percentile here."
    return Report("Scalar quality Q", conclusions, [plot], [grid], [_FOLDS, method], data)


def _yaw_map(samples: Samples) -> Array | None:
    yaws = [
        place for place, t in enumerate(samples.terms) if t.name == "HeadPoseYaw" and t.best == 0
    ]
    if not yaws:
        return None
    pairs, edges = samples.pairs, np.r_[-np.inf, _YAW_EDGES, np.inf]
    sides = samples.matrix[[pairs.reference, pairs.probe], yaws[0]].T
    counts, errors = (
        np.histogramdd(sides[rows], (edges, edges))[0]
        for rows in (slice(None), pairs.scores < samples.threshold)
    )
    return np.asarray(errors / np.where(counts >= _LEAST_IN_CELL, counts, np.nan))


def _draw_yaw_map(rates: Array, axes: "Axes") -> None:
    labels = ["< −60", "−45", "−20", "0", "20", "45", "> 60"]
    heat_map(axes, rates, labels, labels)
    axes.set(xlabel="Probe yaw (°)", ylabel="Reference yaw (°)")


def _draw_fit(training: Training, axes: "Axes") -> None:
    rows, sign = training.explained, training.samples.sign
    predicted = np.sort(training.predicted[rows])
    axes.plot(
        sign * training.predicted[rows],
        sign * training.samples.pairs.scores[rows],
        ".",
        markersize=3,
        alpha=0.5,
    )
    low, high = training.model.residuals.interval(predicted)
    axes.fill_between(sign * predicted, sign * low, sign * high, alpha=0.15, color="grey")
    axes.set(xlabel="Predicted out of fold, with its 90% interval", ylabel="Mate score")


def _draw_importance(training: Training, axes: "Axes") -> None:
    top = list(training.importance.items())[:_SHOWN][::-1]
    axes.barh(range(len(top)), [size for _, size in top], tick_label=[name[:32] for name, _ in top])
    axes.set(xlabel="Mean absolute effect on the score")


def _draw_dependence(training: Training, name: str, axes: "Axes") -> None:
    samples, pairs = training.samples, training.samples.pairs[training.explained]
    place = [term.name for term in samples.terms].index(name)
    term, one, other = (
        samples.terms[place],
        *(samples.matrix[s, place] for s in (pairs.reference, pairs.probe)),
    )
    if term.best in (0, None) and not term.one_way:
        values, label = abs(one - other), "Difference between the two images"
    else:
        values, label = (
            np.where(term.goodness(one) < term.goodness(other), one, other),
            "The worse image's value",
        )
    axes.plot(values, samples.sign * training.effects[:, place], ".", markersize=3, alpha=0.5)
    axes.set(xlabel=label, ylabel="Effect on the score")
