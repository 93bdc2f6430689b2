"""Twins against strangers, as NIST IR 8439 and Parde et al. measure them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.evaluation.comparisons import Comparisons
from qualitylib.evaluation.fairness import QUANTILES, worst_share
from qualitylib.evaluation.rates import Verification
from qualitylib.evaluation.statistics import Interval, bootstrap_weights, rate_interval, share
from qualitylib.evaluation.thresholds import Calibration

TWIN_KINDS = ("identical", "fraternal_same_sex", "fraternal_different_sex", "unknown")
AGE_GROUPS = {"0-19": (0, 20), "20-39": (20, 40), "40-59": (40, 60), "60+": (60, np.inf)}
VIEWS = (0, 45, 90)
# NIST counts a low twin FMR as real only if the matcher is this good otherwise.
LOW_TWIN_FMR, MAX_FNMR, MAX_FTE = 0.7, 0.02, 0.02


@dataclass(frozen=True)
class Person:
    """Empty text is unknown."""

    twin: str = ""
    zygosity: str = ""
    sex: str = ""


@dataclass(frozen=True)
class Contradiction:
    subjects: tuple[str, ...]
    cause: str


def pair_twins(people: Mapping[str, Person]) -> tuple[dict[str, str], list[Contradiction]]:
    """The kind of each twin whose record agrees with the other's, and what contradicts."""
    kinds: dict[str, str] = {}
    faults = []
    for name, person in people.items():
        if (other := people.get(person.twin)) is None:
            continue  # no twin, or one with no image here
        pair = (name, person.twin)
        if person.twin == name:
            faults.append(Contradiction((name,), f"{name} is named as their own twin"))
        elif other.twin != name:
            # One who has a twin that names them back is not made doubtful by a third's claim.
            settled = people.get(other.twin, Person()).twin == person.twin
            cause = f"{name} names {person.twin}, who names {other.twin or 'nobody'}"
            faults.append(Contradiction(pair[: 2 - settled], cause))
        elif name > person.twin:
            continue
        elif person.zygosity and other.zygosity and person.zygosity != other.zygosity:
            faults.append(Contradiction(pair, f"{name} and {person.twin} have unequal zygosity"))
        elif (
            "identical" in (person.zygosity, other.zygosity)
            and len({person.sex, other.sex} - {""}) > 1
        ):
            faults.append(
                Contradiction(pair, f"{name} and {person.twin} are identical but differ in sex")
            )
        else:
            kinds |= dict.fromkeys(pair, _kind(person, other))
    return kinds, faults


def _kind(one: Person, other: Person) -> str:
    if not one.zygosity or not other.zygosity:
        return "unknown"
    if one.zygosity == "identical":
        return "identical"
    if not one.sex or not other.sex:
        return "unknown"
    return "fraternal_same_sex" if one.sex == other.sex else "fraternal_different_sex"


@dataclass(frozen=True, eq=False)
class TwinSet:
    """Comparisons with, by image: family number, place in TWIN_KINDS, age and view in degrees."""

    comparisons: Comparisons
    families: Array
    kinds: Array
    ages: Array
    views: Array

    @property
    def related(self) -> Array:
        return np.asarray(
            self.families[self.comparisons.reference] == self.families[self.comparisons.probe]
        )

    def classes(self) -> dict[str, Array]:
        """Masks of the mated comparisons, of each kind of twins, and of the unrelated."""
        pairs, related = self.comparisons, self.related
        twins = {
            kind: related & ~pairs.mated & (self.kinds[pairs.probe] == k)
            for k, kind in enumerate(TWIN_KINDS)
        }
        return {"mated": pairs.mated, **twins, "unrelated": ~related}


@dataclass(frozen=True, eq=False)
class TwinRates:
    """`low_twin_fmr` is None, `real`, or `broken` if NIST's rule discounts it.

    `fnmr_past_twins` is the FNMR once the threshold is raised above every twin score.
    """

    threshold: float
    control_fnmr: float
    control_fmr: float
    fnmr: float
    fte: float
    twin_fmr: dict[str, float]
    twin_fmr_interval: dict[str, Interval | None]
    families: dict[str, int]
    low_twin_fmr: str | None
    threshold_past_twins: float
    fnmr_past_twins: float
    control_fnmr_past_twins: float
    classes: dict[str, Array] = field(repr=False)


def twin_rates(
    twins: TwinSet, control: Calibration, control_people: Array | None, fte: float
) -> TwinRates:
    """Thresholds are similarities. Without `control_people`, the control is the set's own pairs."""
    pairs, classes, threshold = twins.comparisons, twins.classes(), control.threshold
    kinds = {kind: pairs[classes[kind]] for kind in TWIN_KINDS}
    families = {kind: len(np.unique(twins.families[own.probe])) for kind, own in kinds.items()}
    people = twins.families if control_people is None else control_people
    draws = zip(
        bootstrap_weights(twins.families.max() + 1),
        bootstrap_weights(people.max() + 1, seed=1),
        strict=True,
    )
    replicates: dict[str, list[float]] = {kind: [] for kind in kinds if families[kind] > 1}
    for drawn, controls in draws if replicates else ():
        moved = control.refit((drawn if control_people is None else controls)[people])
        for kind, rates in replicates.items():
            weights = drawn[twins.families[kinds[kind].probe]]
            rates.append(weights @ (kinds[kind].scores >= moved) / (weights.sum() or np.nan))
    fmr = {kind: share(own.scores >= threshold) for kind, own in kinds.items()}
    intervals: dict[str, Interval | None] = dict.fromkeys(kinds)
    for kind, rates in replicates.items():
        intervals[kind] = rate_interval(
            fmr[kind], rates, trials=len(kinds[kind]), groups=families[kind]
        )
    control_fnmr, mated = share(control.mated.scores < threshold), pairs.scores[pairs.mated]
    leading = next((fmr[kind] for kind in ("identical", "unknown") if families[kind]), np.nan)
    sound = not (control_fnmr > MAX_FNMR or fte > MAX_FTE or share(mated < threshold) > 0.5)
    highest = max(float(own.scores.max(initial=-np.inf)) for own in kinds.values())
    past = max(float(np.nextafter(pairs.scores.dtype.type(highest), np.inf)), threshold)
    return TwinRates(
        threshold=threshold,
        control_fnmr=control_fnmr,
        control_fmr=control.fmr,
        fnmr=share(mated < threshold),
        fte=fte,
        twin_fmr=fmr,
        twin_fmr_interval=intervals,
        families=families,
        low_twin_fmr=("real" if sound else "broken") if leading <= LOW_TWIN_FMR else None,
        threshold_past_twins=past,
        fnmr_past_twins=share(mated < past),
        control_fnmr_past_twins=share(control.mated.scores < past),
        classes=classes,
    )


def aucs_by_view(twins: TwinSet) -> dict[str, dict[str, float]]:
    """Mated pairs against twins and against strangers: overall, and frontal against each view.

    The twins are the identical ones, or all if none is known to be.
    """
    pairs, classes = twins.comparisons, twins.classes()
    alike = classes["identical"] if classes["identical"].any() else twins.related & ~pairs.mated
    views = np.sort([twins.views[pairs.reference], twins.views[pairs.probe]], axis=0)
    parts = {"all": np.ones(len(pairs), bool)} | {
        f"frontal-{v}": (views[0] == 0) & (views[1] == v) for v in VIEWS
    }

    def auc(rows: Array, others: Array) -> float:
        mated, non_mated = pairs.scores[rows & pairs.mated], pairs.scores[rows & others]
        return (
            Verification(mated=mated, non_mated=non_mated).auc
            if len(mated) and len(non_mated)
            else np.nan
        )

    return {
        name: {"twins": auc(rows, alike), "strangers": auc(rows, classes["unrelated"])}
        for name, rows in parts.items()
        if rows.any()
    }


def quantiles(values: Array) -> list[float]:
    known = values[np.isfinite(values)]
    return np.quantile(known, QUANTILES).tolist() if len(known) else []


def distributions_by_age(twins: TwinSet, sign: float) -> dict[str, dict[str, list[float]]]:
    """Score quantiles for each class, overall and by the probe's age."""
    pairs, ages = twins.comparisons, twins.ages[twins.comparisons.probe]
    groups = {"all": np.ones(len(pairs), bool)} | {
        n: (ages >= low) & (ages < high) for n, (low, high) in AGE_GROUPS.items()
    }
    return {
        name: {
            group: quantiles(sign * pairs.scores[rows & own])
            for group, own in groups.items()
            if (rows & own).any()
        }
        for name, rows in twins.classes().items()
        if rows.any()
    }


def rates_as_images_go(
    twins: TwinSet, quality: Array, threshold: float, shares: Sequence[float]
) -> list[dict[str, float]]:
    """Twin FMR and FNMR among the pairs whose images both survive rejecting the worst images."""
    pairs, alike, rows = twins.comparisons, twins.related & ~twins.comparisons.mated, []
    present = np.unique(np.concatenate([pairs.reference, pairs.probe]))
    for wanted in shares:
        gone = np.zeros(len(quality), bool)
        gone[present] = worst_share(quality[present], wanted) & (wanted > 0)
        kept = ~gone[pairs.reference] & ~gone[pairs.probe]
        fmr, fnmr = (
            share(pairs.scores[kept & alike] >= threshold),
            share(pairs.scores[kept & pairs.mated] < threshold),
        )
        rows.append({"rejected": share(gone[present]), "twin_fmr": fmr, "fnmr": fnmr})
    return list({row["rejected"]: row for row in rows}.values())  # small sets repeat a step
