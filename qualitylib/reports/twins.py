"""The report of `facequal evaluate twins`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from qualitylib.evaluation.twins import TWIN_KINDS, Contradiction, TwinRates
from qualitylib.matching.second_stage import DECISIONS
from qualitylib.reports.document import Grid, Plot, Report, number, plain_data, span
from qualitylib.reports.plots import boxes, distributions, legend
from qualitylib.workflows.evaluate_twins import Studied

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN = 4
_METHOD = (
    "The threshold is set on strangers, and twin FMR is the share of twin comparisons at or above "
    "it. Failures count as non-matches. Intervals are 95%, from 1,000 bootstrap draws of families "
    "with the threshold refitted in each; one family gives none.",
    "By NIST's rule, an identical-twin FMR of 0.7 or less is real only if the control FNMR and the "
    "FTE are at most 0.02.",
    "AUC measures order and not a threshold, so it can be near 1 while nearly every twin matches. "
    "It uses the identical twins, or all twins if none is known to be identical.",
    "Ratings run from 1 (sure that they differ) to 5 (sure that they are the same).",
)


def twins_report(
    found: Mapping[str, Studied], contradictions: Sequence[Contradiction], images: Mapping[str, Any]
) -> Report:
    machines = {name: each.rates for name, each in found.items() if each.rates}
    conclusions = [
        text for name, rates in machines.items() for text in _sentences(name, found[name], rates)
    ]
    if len(machines) < len(found):
        conclusions.append(
            f"{len(found) - len(machines)} observers' ratings have AUCs, and no threshold."
        )
    conclusions += [f"Left out: {fault.cause}." for fault in contradictions[:10]]
    if eyes := images.get("eye_distance_quantiles"):
        conclusions.append(
            f"Pixels between the eyes: median {eyes[2]:.0f}, and 90% from {eyes[0]:.0f} to "
            f"{eyes[4]:.0f}."
        )
    if (fit := images.get("fit_for_texture")) is not None:
        conclusions.append(f"{fit:.0%} of the images are fit for the skin-texture check.")
    plots = [
        plot
        for name in list(machines)[:_DRAWN]
        for plot in _plots(name, found[name], machines[name])
    ]
    if not plots:
        spread = {
            f"{n}, {kind}": q["all"]
            for n, e in list(found.items())[:_DRAWN]
            for kind, q in e.distributions.items()
            if q["all"]
        }
        plots = [Plot("Ratings", partial(boxes, spread, "Rating"))]
    grids = [grid for grid in _grids(found, machines) if grid.rows]
    if contradictions:
        rows = [[", ".join(fault.subjects), fault.cause] for fault in contradictions]
        grids.append(Grid("Contradictions, left out", ["Subjects", "Cause"], rows, len(rows) <= 10))
    data = {
        "matchers": {name: _data(each) for name, each in found.items()},
        "contradictions": contradictions,
    }
    return Report("Twins", conclusions, plots, grids, _METHOD, data | dict(images))


def _data(each: Studied) -> dict[str, Any]:
    if each.rates is None:
        return {"threshold": None, "twin_fmr": dict.fromkeys(TWIN_KINDS), **plain_data(each)}
    own = {
        name: each.file.direction.sign * getattr(each.rates, name)
        for name in ("threshold", "threshold_past_twins")
    }
    return {**plain_data(each.rates), **own, **plain_data(each)}


def _sentences(name: str, each: Studied, rates: TwinRates) -> Iterator[str]:
    kind = next(kind for kind in TWIN_KINDS if rates.families[kind])
    yield (
        f"{name} accepts {rates.twin_fmr[kind]:.1%} of comparisons between twins "
        f"({kind.replace('_', ' ')}) at the "
        f"threshold {number(each.file.direction.sign * rates.threshold)}, "
        f"{each.threshold_source}. Raising it past every "
        f"twin takes this set's FNMR from {number(rates.fnmr, 3)} to "
        f"{number(rates.fnmr_past_twins, 3)}."
    )
    if rates.low_twin_fmr == "broken":
        yield f"{name}'s low twin FMR is no merit: it fails too many mated pairs or enrolments."


def _grids(found: Mapping[str, Studied], machines: Mapping[str, TwinRates]) -> Iterator[Grid]:
    kinds = [
        kind for kind in TWIN_KINDS if any(rates.families[kind] for rates in machines.values())
    ]

    def cell(rates: TwinRates, kind: str) -> str:
        interval = rates.twin_fmr_interval[kind]
        return number(rates.twin_fmr[kind], 3) + f" ({span(interval, 2)})" * bool(interval)

    rows = [
        [
            name,
            number(r.control_fnmr, 3),
            number(r.fte, 3),
            *(cell(r, kind) for kind in kinds),
            r.low_twin_fmr or "no",
        ]
        for name, r in machines.items()
    ]
    yield Grid(
        "Twin FMR",
        [
            "Matcher",
            "Control FNMR",
            "FTE",
            *(k.replace("_", " ").capitalize() for k in kinds),
            "Low",
        ],
        rows,
    )
    rows = [
        [name, view, *map(number, aucs.values())]
        for name, each in found.items()
        for view, aucs in each.auc.items()
    ]
    yield Grid("AUC by viewpoint", ["Matcher", "Views", "Against twins", "Against strangers"], rows)
    rows = [
        [name, other, number(value, 3)]
        for name, each in found.items()
        for other, value in each.correlation.items()
    ]
    yield Grid("Observers and algorithms", ["Observer", "Matcher", "Spearman"], rows)
    rows = [
        [name, kind, *(number(v, 3) for v in shares.values())]
        for name, each in found.items()
        for kind, shares in each.decisions.items()
    ]
    yield Grid("Decisions with skin texture", ["Matcher", "Class", *DECISIONS], rows)
    rows = [
        [name, *(number(v, 3) for v in step.values())]
        for name, each in found.items()
        for step in each.by_quality
    ]
    yield Grid(
        "As the worst images are rejected", ["Matcher", "Rejected", "Twin FMR", "FNMR"], rows
    )
    rows = [
        [name, kind, age, *map(number, quantiles)]
        for name, each in found.items()
        for kind, ages in each.distributions.items()
        for age, quantiles in ages.items()
    ]
    yield Grid(
        "Score quantiles", ["Matcher", "Class", "Age", "5%", "25%", "50%", "75%", "95%"], rows, True
    )


def _plots(name: str, each: Studied, rates: TwinRates) -> Iterator[Plot]:
    scores, sign = each.twins.comparisons.scores, each.file.direction.sign
    samples = {kind.replace("_", " "): sign * scores[rows] for kind, rows in rates.classes.items()}
    yield Plot(f"{name}: scores", partial(distributions, samples, sign * rates.threshold))
    aged = {
        f"{kind}, {age}": q
        for kind, ages in each.distributions.items()
        for age, q in ages.items()
        if q and age != "all"
    }
    if aged:
        yield Plot(f"{name}: scores by age", partial(boxes, aged, "Score"))

    def draw(axes: "Axes") -> None:
        for key, label in (("twin_fmr", "Twin FMR"), ("fnmr", "FNMR")):
            axes.plot(
                *([step[k] for step in each.by_quality] for k in ("rejected", key)),
                "o-",
                label=label,
            )
        axes.set(xlabel="Share of images rejected", ylabel="Rate", ylim=(-0.02, 1.02))
        legend(axes)

    if each.by_quality:
        yield Plot(f"{name}: what rejecting poor images changes", draw)
