"""The report of `facequal evaluate quality`."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import joined
from qualitylib.evaluation.ranking import (
    FRACTIONS,
    LEAST_ERRORS,
    LEAST_PEOPLE_WITH_ERRORS,
    Ranking,
    rank_algorithms,
)
from qualitylib.evaluation.reject import (
    LIMITS,
    Pairing,
    RejectCurve,
    error_versus_reject,
    pair_quality,
)
from qualitylib.evaluation.thresholds import Calibration
from qualitylib.io.algorithms import Algorithm
from qualitylib.io.scores import ScoreFile
from qualitylib.reports.document import Grid, Plot, Report, number, plain_data, span
from qualitylib.reports.plots import legend, thinned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN = 6
_METHOD = (
    "The threshold is fixed once. Comparisons are then rejected from the lowest quality up, equal "
    "qualities together and missing ones first, and the error rate of the rest is measured. Where "
    "ties forbid a share, the next smaller one is used.",
    "pAUC is the area under that step curve. Normalised, it is divided by starting error × limit: "
    "random rejection gives 1 and lower is better. The ideal line is starting error − share "
    "rejected.",
    "Efficiency is (starting error − error) / share rejected. ISRR is the share of comparisons "
    "rejected although they match; ISAR is the share kept although they do not.",
    "Intervals are 95%, from bootstrap draws of subjects that all algorithms share, with the "
    "threshold refitted in each. They are not corrected for comparing many algorithms.",
)


def quality_report(
    file: ScoreFile,
    calibration: Calibration,
    algorithms: Mapping[str, Algorithm],
    pairing: Pairing,
    target_fnmr: float | None,
    replicates: int,
    false_matches: bool,
) -> Report:
    qualities = {name: algorithm.quality for name, algorithm in algorithms.items()}
    ranking = rank_algorithms(
        qualities, calibration, file.subjects, pairing, target_fnmr, replicates
    )
    threshold, results = file.direction.sign * calibration.threshold, ranking.algorithms
    data = {"threshold": threshold} | plain_data(ranking)
    for name, result in results.items():
        if result.at_target:
            data["algorithms"][name]["at_target"]["keep"] = algorithms[name].limit(
                result.at_target.quality_threshold
            )
    whose = "the probe's quality" if pairing == "probe" else "the lower of the two qualities"
    conclusions = [
        *_verdict(ranking),
        f"The threshold {number(threshold, 6)} ({calibration.rule}) leaves {ranking.errors:,} "
        "errors in "
        f"{ranking.mated:,} mated comparisons, an FNMR of {number(ranking.starting_error, 3)}. "
        f"Comparisons are rejected by {whose}.",
    ]
    curves = {name: result.curve for name, result in results.items()}
    plots = [
        Plot(f"Error versus reject, up to {limit:.0%}", partial(draw_curves, curves, limit, "FNMR"))
        for limit in LIMITS
    ]
    grids = _grids(ranking, algorithms)
    if false_matches:
        others = joined(block[~block.mated] for block in file.scores.blocks())
        if not len(others):
            raise InputError("the false-match curve needs non-mated comparisons")
        errors = others.scores >= calibration.threshold
        curves = {
            n: error_versus_reject(
                quality=pair_quality(qualities[n], others, pairing), errors=errors
            )
            for n in results
        }
        for name, curve in curves.items():
            data["algorithms"][name]["fmr_pauc"] = {
                str(limit): curve.pauc(limit) for limit in LIMITS
            }
        rows = [
            [name, *(number(c.after_rejecting(f).error, 3) for f in (0, *FRACTIONS))]
            for name, c in curves.items()
        ]
        grids.append(
            Grid("FMR after rejecting", ["Algorithm", *(f"{f:.0%}" for f in (0, *FRACTIONS))], rows)
        )
        plots.append(
            Plot("False matches versus reject", partial(draw_curves, curves, LIMITS[-1], "FMR"))
        )
    return Report(
        f"Quality algorithms on {file.path.name}", conclusions, plots, grids, _METHOD, data
    )


def _verdict(ranking: Ranking) -> list[str]:
    if not ranking.errors:
        return [
            "No mated comparison fails at this threshold, so there is nothing to rank: set a "
            "stricter one."
        ]
    if not ranking.enough_errors:
        return [
            f"These {ranking.errors} errors are too few to rank algorithms, which takes "
            f"{LEAST_ERRORS} errors of {LEAST_PEOPLE_WITH_ERRORS} people: set a stricter "
            "threshold, or bring more pairs."
        ]
    (name, best), *others = ranking.algorithms.items()
    limit = str(ranking.limit)
    text = (
        f"{name} {'leads with' if ranking.leader else 'has'} a normalised pAUC of "
        f"{number(best.normalised_pauc[limit], 3)} "
        f"({span(best.normalised_pauc_interval[limit])}) up to {ranking.limit:.0%} rejected; 1 "
        "is no use."
    )
    close = [other for other, _ in others if other not in best.beats]
    if close:
        text += f" These data cannot tell it from {', '.join(close[:4])}"
        text += f" and {len(close) - 4} more." if len(close) > 4 else "."
    elif others:
        text += " Its lead over every other is real."
    missing = [f"{each}: {r.missing}" for each, r in ranking.algorithms.items() if r.missing]
    return [text] + [
        f"Comparisons with no quality were rejected first ({', '.join(missing[:5])})."
    ] * bool(missing)


def _grids(ranking: Ranking, algorithms: Mapping[str, Algorithm]) -> list[Grid]:
    limit, areas, raw, after, target = str(ranking.limit), [], [], [], []
    for place, (name, r) in enumerate(ranking.algorithms.items()):
        gap = span(r.behind_best[limit], 2) if place else "–"
        areas.append(
            [
                name,
                *(number(a, 3) for a in r.normalised_pauc.values()),
                span(r.normalised_pauc_interval[limit]),
                gap,
            ]
        )
        small = r.after_rejecting[str(LIMITS[0])]
        figures = *r.pauc.values(), small.rejected, small.efficiency, small.isrr, small.isar
        raw.append([name, *(number(figure, 3) for figure in figures), str(r.missing)])
        after.append([name, *(number(point.error, 3) for point in r.after_rejecting.values())])
        at = r.at_target
        cells = [number(rate, 3) for rate in (at.rejected, at.isrr, at.isar)] if at else ["–"] * 3
        target.append(
            [name, algorithms[name].limit(at.quality_threshold) if at else "not reached", *cells]
        )
    limits, at_limit = [f"{each:.0%}" for each in LIMITS], f"at {ranking.limit:.0%}"
    return [
        Grid(
            "Normalised pAUC",
            ["Algorithm", *limits, f"Interval {at_limit}", "Behind the first"],
            areas,
        ),
        Grid(
            "FNMR after rejecting", ["Algorithm", *(f"{share:.0%}" for share in FRACTIONS)], after
        ),
        Grid(
            f"To reach an FNMR of {number(ranking.target_fnmr, 3)}",
            ["Algorithm", "Keep", "Rejected", "ISRR", "ISAR"],
            target,
        ),
        Grid(
            "Raw areas, and rejecting 5%",
            [
                "Algorithm",
                *(f"pAUC {each}" for each in limits),
                "Rejected",
                "Efficiency",
                "ISRR",
                "ISAR",
                "No quality",
            ],
            raw,
            detail=True,
        ),
    ]


def draw_curves(curves: Mapping[str, RejectCurve], limit: float, rate: str, axes: "Axes") -> None:
    """The first few curves in colour and the rest in grey, between the ideal and random lines."""
    for place, (name, curve) in enumerate(curves.items()):
        shown = thinned(int(curve.discard_fractions.searchsorted(limit, "right")))
        rejected, errors = curve.discard_fractions[shown], curve.error_fractions[shown]
        style = {"label": name} if place < _DRAWN else {"color": "0.85", "zorder": 1}
        axes.step(np.append(rejected, limit), np.append(errors, errors[-1]), where="post", **style)
    start = next(iter(curves.values())).starting_error
    axes.plot([0, limit], [start, start], ":", color="0.4", label="Random")
    axes.plot([0, start, 1], [start, 0, 0], "--", color="0.4", label="Ideal")
    axes.set(
        xlim=(0, limit),
        ylim=(0, None),
        xlabel="Share of comparisons rejected",
        ylabel=f"{rate} of the rest",
    )
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.set_xticks(np.linspace(0, limit, 6))
    legend(axes)
