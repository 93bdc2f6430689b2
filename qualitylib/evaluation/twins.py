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
from qualitylib.evaluation.twin_records import TWIN_KINDS as TWIN_KINDS
from qualitylib.evaluation.twin_records import Contradiction as Contradiction
from qualitylib.evaluation.twin_records import Person as Person
from qualitylib.evaluation.twin_records import pair_twins as pair_twins

AGE_GROUPS = {"0-19": (0, 20), "20-39": (20, 40), "40-59": (40, 60), "60+": (60, np.inf)}
VIEWS = (0, 45, 90)  # degrees from frontal

LOW_TWIN_FMR = 0.7
# NIST counts a low twin FMR as real only if the matcher is this good otherwise.
MAX_FNMR = 0.02
MAX_FTE = 0.02
_MAX_FNMR_ON_TWINS = 0.5


@dataclass(frozen=True, eq=False)
class TwinSet:
    """Comparisons among twins and others.

    Attributes:
        comparisons: The scores.
        families: For each image, a number that twins share.
        kinds: For each image, its subject's place in `TWIN_KINDS`.
        ages: For each image, the age in years.
        views: For each image, the degrees from frontal.
    """

    comparisons: Comparisons
    families: Array
    kinds: Array
    ages: Array
    views: Array

    @property
    def related(self) -> Array:
        """Marks the comparisons within a family, the mated ones included."""
        pairs = self.comparisons
        return np.asarray(self.families[pairs.reference] == self.families[pairs.probe])

    def classes(self) -> dict[str, Array]:
        """Masks of the mated comparisons, of each kind of twins, and of the unrelated."""
        pairs = self.comparisons
        related = self.related
        between_twins = related & ~pairs.mated
        classes = {"mated": pairs.mated}
        for place, kind in enumerate(TWIN_KINDS):
            classes[kind] = between_twins & (self.kinds[pairs.probe] == place)
        classes["unrelated"] = ~related
        return classes


@dataclass(frozen=True, eq=False)
class TwinRates:
    """Error rates on twins, at a threshold that was set on a control population.

    Attributes:
        threshold: That threshold, as a similarity.
        control_fnmr: The control's FNMR there.
        control_fmr: The control's FMR there.
        fnmr: The FNMR of the twin set's own mated pairs.
        fte: The share of images that failed to enrol.
        twin_fmr: For each kind of twins, the share of their comparisons that match.
        twin_fmr_interval: Its 95% interval; None with fewer than two families.
        families: For each kind, the number of families.
        low_twin_fmr: None unless the twin FMR is low; then `real`, or `broken` if NIST's rule
            discounts it.
        threshold_past_twins: The threshold once it is raised above every twin score.
        fnmr_past_twins: The twin set's FNMR there.
        control_fnmr_past_twins: The control's FNMR there.
        classes: What `TwinSet.classes` gives.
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
    """How often twins match each other at the control's threshold.

    Args:
        twins: The comparisons among twins.
        control: The threshold, and the comparisons on which it was set.
        control_people: The subject of each of the control's images; None if the control is the
            twin set's own pairs.
        fte: The share of the twin set's images that failed to enrol.
    """
    pairs = twins.comparisons
    classes = twins.classes()
    threshold = control.threshold
    by_kind = {kind: pairs[classes[kind]] for kind in TWIN_KINDS}
    families = {kind: len(np.unique(twins.families[own.probe])) for kind, own in by_kind.items()}
    twin_fmr = {kind: share(own.scores >= threshold) for kind, own in by_kind.items()}

    drawable = {kind: own for kind, own in by_kind.items() if families[kind] > 1}
    intervals: dict[str, Interval | None] = dict.fromkeys(TWIN_KINDS)
    for kind, replicates in _bootstrap_fmrs(twins, drawable, control, control_people).items():
        intervals[kind] = rate_interval(
            twin_fmr[kind], replicates, trials=len(by_kind[kind]), groups=families[kind]
        )

    mated_scores = pairs.scores[pairs.mated]
    fnmr = share(mated_scores < threshold)
    control_fnmr = share(control.mated.scores < threshold)
    hardest_kind = "identical" if families["identical"] else "unknown"
    low_twin_fmr = None
    if twin_fmr[hardest_kind] <= LOW_TWIN_FMR:
        is_broken = control_fnmr > MAX_FNMR or fte > MAX_FTE or fnmr > _MAX_FNMR_ON_TWINS
        low_twin_fmr = "broken" if is_broken else "real"

    highest_twin_score = max(own.scores.max(initial=-np.inf) for own in by_kind.values())
    past_twins = max(float(np.nextafter(highest_twin_score, np.inf)), threshold)
    return TwinRates(
        threshold=threshold,
        control_fnmr=control_fnmr,
        control_fmr=control.fmr,
        fnmr=fnmr,
        fte=fte,
        twin_fmr=twin_fmr,
        twin_fmr_interval=intervals,
        families=families,
        low_twin_fmr=low_twin_fmr,
        threshold_past_twins=past_twins,
        fnmr_past_twins=share(mated_scores < past_twins),
        control_fnmr_past_twins=share(control.mated.scores < past_twins),
        classes=classes,
    )


def _bootstrap_fmrs(
    twins: TwinSet,
    by_kind: Mapping[str, Comparisons],
    control: Calibration,
    control_people: Array | None,
) -> dict[str, list[float]]:
    """Each kind's FMR in draws of families, with the threshold refitted on a drawn control."""
    replicates: dict[str, list[float]] = {kind: [] for kind in by_kind}
    if not by_kind:
        return replicates
    family_count = twins.families.max() + 1
    if control_people is None:  # the same seed draws the same families for both
        control_people = twins.families
        control_draws = bootstrap_weights(family_count)
    else:
        control_draws = bootstrap_weights(control_people.max() + 1, seed=1)

    family_draws = bootstrap_weights(family_count)
    for drawn_families, drawn_controls in zip(family_draws, control_draws, strict=True):
        threshold = control.refit(drawn_controls[control_people])
        for kind, pairs in by_kind.items():
            weights = drawn_families[twins.families[pairs.probe]]
            matches = weights[pairs.scores >= threshold].sum()
            replicates[kind].append(matches / weights.sum() if weights.any() else np.nan)
    return replicates


def aucs_by_view(twins: TwinSet) -> dict[str, dict[str, float]]:
    """AUCs of mated pairs against twins and against strangers: overall, and for each view.

    A view's pairs have one frontal image and one in that view. The twins are the identical ones,
    or all if none is known to be.
    """
    pairs = twins.comparisons
    classes = twins.classes()
    between_twins = classes["identical"]
    if not between_twins.any():
        between_twins = twins.related & ~pairs.mated

    views = [twins.views[pairs.reference], twins.views[pairs.probe]]
    lower_view, higher_view = np.sort(views, axis=0)
    parts = {"all": np.ones(len(pairs), bool)}
    for view in VIEWS:
        parts[f"frontal-{view}"] = (lower_view == 0) & (higher_view == view)

    def auc(rows: Array, others: Array) -> float:
        mated = pairs.scores[rows & pairs.mated]
        non_mated = pairs.scores[rows & others]
        if not len(mated) or not len(non_mated):
            return np.nan
        return Verification(mated=mated, non_mated=non_mated).auc

    return {
        name: {"twins": auc(rows, between_twins), "strangers": auc(rows, classes["unrelated"])}
        for name, rows in parts.items()
        if rows.any()
    }


def quantiles(values: Array) -> list[float]:
    """The `QUANTILES` of the finite values; empty if there are none."""
    known = values[np.isfinite(values)]
    return np.quantile(known, QUANTILES).tolist() if len(known) else []


def distributions_by_age(twins: TwinSet, sign: float) -> dict[str, dict[str, list[float]]]:
    """Quantiles of `sign` × the scores for each class, overall and by the probe's age."""
    pairs = twins.comparisons
    ages = twins.ages[pairs.probe]
    age_groups = {"all": np.ones(len(pairs), bool)}
    for name, (youngest, too_old) in AGE_GROUPS.items():
        age_groups[name] = (ages >= youngest) & (ages < too_old)

    distributions: dict[str, dict[str, list[float]]] = {}
    for class_name, in_class in twins.classes().items():
        for group_name, in_group in age_groups.items():
            scores = pairs.scores[in_class & in_group]
            if len(scores):
                distributions.setdefault(class_name, {})[group_name] = quantiles(sign * scores)
    return distributions


def rates_as_images_go(
    twins: TwinSet, quality: Array, threshold: float, shares: Sequence[float]
) -> list[dict[str, float]]:
    """Twin FMR and FNMR among the pairs whose images both survive rejecting the worst images.

    Args:
        twins: The comparisons.
        quality: Each image's quality. Higher is better.
        threshold: The similarity at which pairs match.
        shares: The shares of images to reject. Ties may make the real share smaller.

    Returns:
        `rejected`, `twin_fmr` and `fnmr` for each distinct share that was really rejected.
    """
    pairs = twins.comparisons
    between_twins = twins.related & ~pairs.mated
    compared = np.unique(np.concatenate([pairs.reference, pairs.probe]))
    steps = {}
    for wanted in shares:
        is_rejected = np.zeros(len(quality), bool)
        if wanted > 0:
            is_rejected[compared] = worst_share(quality[compared], wanted)
        kept = ~is_rejected[pairs.reference] & ~is_rejected[pairs.probe]
        rejected = share(is_rejected[compared])
        steps[rejected] = {
            "rejected": rejected,
            "twin_fmr": share(pairs.scores[kept & between_twins] >= threshold),
            "fnmr": share(pairs.scores[kept & pairs.mated] < threshold),
        }
    return list(steps.values())
