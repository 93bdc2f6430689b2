"""The report of `facequal evaluate matcher`."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons, Scores
from qualitylib.evaluation.identification import Normaliser, Searches, normalised, search
from qualitylib.evaluation.matcher import (
    MatcherAccuracy,
    failure_to_enrol,
    fnmr_interval,
    matcher_accuracy,
)
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule
from qualitylib.io.scores import ScoreFile
from qualitylib.reports.document import Grid, Plot, Report, number, plain_data, span
from qualitylib.reports.plots import distributions, legend, log_axis, thinned

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RANKS = (1, 2, 5, 10, 20, 50, 100)
_METHOD = (
    "A comparison matches at or above the threshold (at or below, for distances). The threshold "
    "for an FMR is the loosest observed score whose FMR does not exceed it.",
    "A failed comparison stays in the counts as a non-match. FTE is the share of images none of "
    "whose comparisons has a score. Self-idents and repeated rows are ignored.",
    "The EER is FVC2000's. The AUC is P(mated > non-mated) + P(equal) / 2. The interval is 95%, "
    "from 1,000 bootstrap draws of subjects, with a threshold for an FMR refitted in each. It is "
    "never narrower than Wilson's, which counts each person once if they are few or never err.",
    "In a search, rank is 1 + the non-mates at or above the query's best mate. FNIR is the share "
    "of queries with a mate that is not both first and at the threshold; FPIR is the share "
    "without a mate whose best score reaches it.",
)


def as_searches(file: ScoreFile) -> Scores | None:
    """The scores as whole lists for each query, or None if they are only scattered pairs."""
    scores = file.scores
    if not isinstance(scores, Comparisons) or file.has_mate is not None:
        return scores
    probes, references = (
        np.count_nonzero(np.bincount(s)) for s in (scores.probe, scores.reference)
    )
    images = np.count_nonzero(np.bincount(np.concatenate([scores.probe, scores.reference])))
    if not file.named or scores.mated.all() or references < 2:
        return None
    if len(scores) >= 0.9 * (probes * references - (probes + references - images)):
        return scores
    return scores.both_ways() if len(scores) >= 0.45 * images * (images - 1) else None


def matcher_report(
    file: ScoreFile,
    rule: ThresholdRule,
    normaliser: Normaliser | None = None,
    defaults: tuple[float, ...] = (),
    fit: Array | None = None,
) -> Report:
    """`defaults` are scores that stand for skipped cells. `fit` marks images of enough quality."""
    lists = as_searches(file)
    if file.has_mate is not None:
        return _candidate_report(file, rule)
    raw = matcher_accuracy(file.scores.blocks(), rule, file.direction.sign)
    variants = {"Raw": raw}
    interval = fnmr_interval(
        Calibration(file.scores, raw.rule.signed(file.direction.sign)), file.subjects
    )
    failures, images = failure_to_enrol(file.scores, len(file.paths))
    fte = failures / images if file.named else np.nan
    data = plain_data(raw) | {"fnmr_interval": interval, "fte": fte, "ignored": file.ignored}
    data |= {"images": images if file.named else None, "notes": list(file.notes)}
    conclusions = [
        f"At the threshold {number(raw.threshold, 6)} ({raw.rule}), FNMR is {number(raw.fnmr, 3)} "
        f"({span(interval)})" + (f" and FMR {number(raw.fmr, 3)}." if raw.non_mated else "."),
        f"Of {raw.mated:,} mated and {raw.non_mated:,} non-mated comparisons, {raw.failed:,} failed"
        + (
            f"; {failures} of {images:,} images failed to enrol (FTE {number(fte, 3)})."
            if file.named
            else "."
        ),
        *file.notes,
    ]
    if raw.auc < 0.5:
        conclusions.insert(0, "Mated scores are worse than non-mated ones: check --distance.")
    defaults = tuple(file.direction.sign * score for score in defaults)
    if defaults:
        tied = (
            np.isin(b.scores, np.array(defaults, b.scores.dtype)).sum()
            for b in file.scores.blocks()
        )
        data["default_scores"] = int(sum(tied))
        conclusions.append(f"{data['default_scores']:,} comparisons hold a default score.")
    if normaliser:
        if lists is None:
            raise InputError("normalisation needs each query's scores against all the targets")
        mapped = (normalised(block, normaliser, defaults) for block in lists.blocks() if len(block))
        # A threshold on raw scores means nothing after the mapping; its FMR does.
        same = ThresholdRule(fmr=raw.fmr) if raw.rule.threshold is not None else raw.rule
        variants["Normalised"] = data["normalised"] = matcher_accuracy(mapped, same)
    if fit is not None:
        kept = matcher_accuracy(
            file.scores.among(fit, fit).blocks(), ThresholdRule(raw.threshold), file.direction.sign
        )
        failed, left = failure_to_enrol(file.scores.among(fit, fit), len(fit))
        dropped = images - left + failed
        variants["Enough quality"], data["quality"] = (
            kept,
            plain_data(kept) | {"fte": dropped / images},
        )
        conclusions.append(
            "Refusing images below the quality threshold gives an FTE of "
            f"{number(dropped / images, 3)} "
            f"and an FNMR of {number(kept.fnmr, 3)}."
        )
    grids, plots = _verification(variants)
    if lists is not None:
        data["search"] = _searches(
            search(lists), file.direction.sign * raw.threshold, RANKS, grids, plots
        )
    return Report(f"Matcher accuracy: {file.path.name}", conclusions, plots, grids, _METHOD, data)


def _candidate_report(file: ScoreFile, rule: ThresholdRule) -> Report:
    if rule.fmr is not None or rule.starting_error is not None:
        raise InputError("candidate lists leave out most comparisons, so they need a --threshold")
    longest = max(int(np.bincount(block.probe).max()) for block in file.scores.blocks())
    ranks = (*(rank for rank in RANKS if rank < longest), longest)
    threshold = np.nan if rule.threshold is None else file.direction.sign * rule.threshold
    grids: list[Grid] = []
    plots: list[Plot] = []
    found = _searches(search(file.scores, file.has_mate), threshold, ranks, grids, plots)
    data = dict.fromkeys(("fmr", "fnmr", "eer", "auc")) | {
        "threshold": rule.threshold,
        "search": found,
    }
    conclusions = [
        f"A mate comes first in {found['cmc'][1]:.1%} of the searches that have one.",
        "The column `rank` makes these candidate lists, which give no verification rates.",
    ]
    return Report(f"Searches: {file.path.name}", conclusions, plots, grids, _METHOD[-1:], data)


def _verification(variants: Mapping[str, MatcherAccuracy]) -> tuple[list[Grid], list[Plot]]:
    raw = variants["Raw"]
    rows = [
        [
            name,
            number(r.threshold, 6),
            *(number(rate) for rate in (r.fmr, r.fnmr, r.eer)),
            number(r.eer_threshold, 6),
            number(r.auc, 6),
        ]
        for name, r in variants.items()
    ]
    grids = [
        Grid(
            "Verification",
            ["Scores", "Threshold", "FMR", "FNMR", "EER", "EER threshold", "AUC"],
            rows,
        )
    ]
    samples = dict(zip(("Mated", "Non-mated"), raw.samples, strict=True))
    plots = [Plot("Scores", partial(distributions, samples, raw.threshold))]
    if raw.non_mated:
        rows = [
            [
                fmr,
                number(at.threshold, 6),
                *(
                    number(r.fnmr_at_fmr[fmr].fnmr) if fmr in r.fnmr_at_fmr else "–"
                    for r in variants.values()
                ),
            ]
            for fmr, at in raw.fnmr_at_fmr.items()
        ]
        grids.append(Grid("FNMR at usual FMRs", ["FMR", "Raw threshold", *variants], rows))
        plots.insert(0, Plot("Detection error trade-off", partial(_draw_det, variants)))
    return grids, plots


def _draw_det(variants: Mapping[str, MatcherAccuracy], axes: "Axes") -> None:
    for name, result in variants.items():
        if (curve := result.curve) is not None:
            shown = thinned(len(curve.thresholds))
            (line,) = axes.plot(curve.fmr[shown], curve.fnmr[shown], label=name)
            axes.plot(result.fmr, result.fnmr, "o", color=line.get_color())
    log_axis(axes, "x", 1 / variants["Raw"].non_mated)
    log_axis(axes, "y", 1 / variants["Raw"].mated)
    axes.set(xlabel="False match rate", ylabel="False non-match rate")
    legend(axes)


def _searches(
    found: Searches, threshold: float, ranks: tuple[int, ...], grids: list[Grid], plots: list[Plot]
) -> dict[str, Any]:
    """Adds the searches' table and plot, and returns their figures."""
    cmc = {rank: found.cmc(rank) for rank in ranks}
    fnir, fpir = (
        (np.nan, np.nan) if np.isnan(threshold) else (found.fnir(threshold), found.fpir(threshold))
    )
    rows = [[f"Mate within rank {rank}", number(share)] for rank, share in cmc.items()]
    rows += [["FNIR at the threshold", number(fnir)], ["FPIR at the threshold", number(fpir)]]
    counts = {"mated_queries": len(found.ranks), "mateless_queries": len(found.mateless_tops)}
    grids.append(
        Grid(
            "Searches: {} queries with a mate, {} without".format(*counts.values()),
            ["", "Share"],
            rows,
        )
    )

    def draw(axes: "Axes") -> None:
        every = range(1, ranks[-1] + 1)
        axes.step(every, [found.cmc(rank) for rank in every], where="post")
        axes.set(xscale="log", xlabel="Rank", ylabel="Share of queries with a mate by then")
        axes.xaxis.set_major_formatter("{x:g}")

    plots.append(Plot("Cumulative match characteristic", draw))
    return counts | {"cmc": cmc, "fnir": fnir, "fpir": fpir}
