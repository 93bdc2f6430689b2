"""The report of `facequal evaluate fairness`."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from qualitylib.evaluation.fairness import (
    RejectionGap,
    ValueFairness,
    rejection_gaps,
    value_fairness,
)
from qualitylib.io.groups import Grouped
from qualitylib.reports.document import Grid, Plot, Report, number, plain_data, span
from qualitylib.reports.plots import boxes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_IN_DETAIL = 4
_METHOD = (
    "The gap is the highest group's rejection rate minus the lowest's, unless those groups are too "
    "small to prove anything and another pair is not. Chance is the gap that groups of their sizes "
    "reach in 5% of 1,000 shuffles of the groups among people, in any of the columns tested. A "
    "missing value is rejected first.",
    "The fairness rate is 1 − the corrected Gini coefficient of the group means, and has no value "
    "if a mean is negative. The discard gap is the largest difference between groups in the share "
    "below a threshold, averaged over thresholds (Dörsch et al.).",
    "Intervals are 95%: Wilson's for rates, with each person counted once, and bootstrap for "
    "means.",
    "A gap may come from the algorithm or from the photos that each group has in this set.",
)


def fairness_report(grouped: Grouped) -> Report:
    groups, subjects = grouped.groups, grouped.subjects
    gaps = rejection_gaps(grouped.rejections, groups, subjects)
    values = {name: value_fairness(each, groups, subjects) for name, each in grouped.values.items()}
    order = sorted(gaps, key=lambda name: (gaps[name].p_value, -gaps[name].gap))
    unequal = [name for name in order if gaps[name].unequal]
    conclusions = [_sentence(name, gaps[name]) for name in (unequal or order)[:_IN_DETAIL]]
    conclusions.insert(
        0,
        f"{len(unequal)} of {len(gaps)} rules reject the groups more unequally than chance would, "
        f"on {len(groups):,} images.",
    )
    if grouped.unlabelled:
        conclusions.append(f"{grouped.unlabelled} images have no group and are left out.")
    rows, grids, plots = [], [], []
    for place, name in enumerate(order):
        gap, fair = gaps[name], values.get(name)
        more = (fair.fairness_rate, fair.mean_discard_gap) if fair else (1 - gap.gini, None)
        rows.append(
            [name, *(number(figure, 3) for figure in (gap.rate, gap.gap, gap.chance_gap, *more))]
        )
        grids.append(_group_grid(name, gap, fair, detail=place > 0))
        if place < _IN_DETAIL:
            plots.append(Plot(f"Rejected by {name}", partial(_draw_rates, gap)))
            if fair:
                spread = {
                    group: list(each.quantiles.values()) for group, each in fair.groups.items()
                }
                plots.append(Plot(name, partial(boxes, spread, "Value")))
    header = ["Column", "Rejected", "Gap", "Chance", "Fairness rate", "Discard gap"]
    data = {
        "columns": {
            name: plain_data(values.get(name, {})) | {"rejection": gaps[name]} for name in order
        },
        "unlabelled": grouped.unlabelled,
    }
    return Report(
        "Fairness across groups",
        conclusions,
        plots,
        [Grid("Summary", header, rows), *grids],
        _METHOD,
        data,
    )


def _sentence(name: str, result: RejectionGap) -> str:
    rates: Mapping[str, float] = {group: each.rate for group, each in result.groups.items()}
    low, high = result.lowest, result.highest
    return (
        f"{name} rejects from {rates[low]:.1%} ({low}) to {rates[high]:.1%} ({high}): "
        f"a gap of {100 * result.gap:.1f} points, where chance gives up to "
        f"{100 * result.chance_gap:.1f}."
    )


def _group_grid(name: str, gap: RejectionGap, fair: ValueFairness | None, detail: bool) -> Grid:
    rows = []
    for group, rate in gap.groups.items():
        rows.append([group, str(rate.count), number(rate.rate, 3), span(rate.interval, 2)])
        if fair:
            own = fair.groups[group]
            rows[-1] += [
                number(own.mean, 3),
                span(own.mean_interval),
                number(own.quantiles["0.5"], 3),
            ]
    header = [
        "Group",
        "Images",
        "Rejected",
        "Interval",
        *["Mean", "Interval", "Median"] * bool(fair),
    ]
    return Grid(name, header, rows, detail)


def _draw_rates(result: RejectionGap, axes: "Axes") -> None:
    rates, ends = (
        np.array([getattr(each, part) for each in result.groups.values()])
        for part in ("rate", "interval")
    )
    axes.errorbar(rates, range(len(rates)), xerr=abs(ends.T - rates), fmt="o", capsize=3)
    axes.axvline(result.rate, color="0.4", linestyle=":")
    axes.set_yticks(range(len(rates)), [name[:24] for name in result.groups])
    axes.invert_yaxis()
    axes.set(xlabel="Share rejected, with its 95% interval", xlim=(0, None))
