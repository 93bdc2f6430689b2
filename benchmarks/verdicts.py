"""Verdicts under the `icao` profile.

Neutral frontal London portraits are cropped from their own marked points so that the head takes
three quarters of the height. Each defect is then added alone; it is caught if the photo is not
accepted and the right reason is listed. "Dark" is the self-reported Black sitters. On FairFace, an
exposure or colour reason counts as a rejection whatever the verdict.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.defects import DEFECTS, Sitter
from benchmarks.figures import Figure, estimate, figure_table, table
from benchmarks.scored import Vector, column, having, scored
from qualitylib import Profile, Reason, Status, Verdict, check, load_profile
from qualitylib.compliance.verdict import judge
from qualitylib.evaluation.fairness import rejection_gap, worst_share
from training.datasets import Row, parallel, rows

PROFILE = "icao"
EXPOSURE_AND_COLOUR = {Reason.UNDER_EXPOSED, Reason.OVER_EXPOSED, Reason.CONTRAST, Reason.COLOUR}


@dataclass(frozen=True)
class Trial:
    """How one sitter's photos were judged.

    Attributes:
        ethnicity: As the sitter reported it.
        verdict: On the clean photo.
        reasons: For that verdict.
        caught: The names of the defects whose photos were given the right reason.
    """

    ethnicity: str
    verdict: Verdict
    reasons: tuple[Reason, ...]
    caught: set[str]

    @property
    def has_reason_other_than_pose(self) -> bool:
        return any(reason is not Reason.POSE for reason in self.reasons)


def trial_of(row: Row) -> Trial:
    sitter = Sitter(row)
    profile = load_profile(PROFILE)
    clean = check(sitter.clean, profile)
    caught = set()
    for name, defect in DEFECTS.items():
        if defect.reason in check(defect.photo(sitter), profile).reasons:
            caught.add(name)
    return Trial(row["ethnicity"], clean.verdict, clean.reasons, caught)


def clean_portraits(trials: list[Trial]) -> Iterator[Figure]:
    rejected = [trial.verdict is Verdict.REJECT for trial in trials]
    yield estimate("Clean portraits rejected", np.mean, rejected, at_most=0.05)
    faulted = [trial.has_reason_other_than_pose for trial in trials]
    yield estimate("Clean portraits with a reason other than pose", np.mean, faulted, at_most=0.1)
    accepted = [trial.verdict is Verdict.ACCEPT for trial in trials]
    yield estimate("Clean portraits accepted", np.mean, accepted, at_least=0.85)


def fails_exposure_or_colour(face: Vector, profile: Profile) -> bool:
    """Whether such a limit is broken. A value that was not measured breaks none."""
    findings = judge(face, profile).findings
    reasons = {finding.reason for finding in findings if finding.value is not None}
    return not reasons.isdisjoint(EXPOSURE_AND_COLOUR)


def fairness(split: str) -> Iterator[Figure]:
    """How unequally FairFace's races fail on exposure or colour, beside a rule on brightness."""
    faces = having(scored("fairface", split), status=Status.OK)
    races = np.array([face["race"] for face in faces])
    profile = load_profile(PROFILE)
    rejected = np.array([fails_exposure_or_colour(face, profile) for face in faces])
    ours = rejection_gap(rejected, races)
    darkest = worst_share(column(faces, "LuminanceMean"), ours.rate)
    by_luminance = rejection_gap(darkest, races)

    yield Figure(f"FairFace ({len(faces)}): share with an exposure or colour reason", ours.rate)
    name = "Largest gap between its groups, against shuffled labels"
    yield Figure(name, ours.gap, at_most=ours.chance_gap)
    yield Figure("The gap of a LuminanceMean rule that rejects as many", by_luminance.gap)
    yield Figure("Our gap over that rule's", ours.gap / by_luminance.gap, at_most=1 / 3)


def defects_caught(trials: list[Trial]) -> Iterator[Figure]:
    by_tone = {
        "dark": [trial for trial in trials if trial.ethnicity == "black"],
        "light": [trial for trial in trials if trial.ethnicity != "black"],
    }
    for defect in sorted(DEFECTS):
        for tone, group in by_tone.items():
            caught = [trial for trial in group if defect in trial.caught]
            name = f"Caught: {defect}, {tone} ({len(caught)} of {len(group)})"
            yield Figure(name, len(caught) / len(group), at_least=0.95, digits=2)


def verdicts_by_ethnicity(trials: list[Trial]) -> str:
    lines = []
    for ethnicity in sorted({trial.ethnicity for trial in trials}):
        group = [trial for trial in trials if trial.ethnicity == ethnicity]
        verdicts = Counter(trial.verdict for trial in group)
        counts = [verdicts[verdict] for verdict in Verdict]
        faulted = [trial for trial in group if trial.has_reason_other_than_pose]
        lines.append([ethnicity, *counts, len(faulted)])
    titles = [verdict.capitalize() for verdict in Verdict]
    return table(["Clean portraits", *titles, "Reason other than pose"], lines)


def run(split: str = "test") -> str:
    trials = parallel(trial_of, rows("london", split, view="front", expression="neutral"))
    figures = [*clean_portraits(trials), *fairness(split), *defects_caught(trials)]
    return f"{figure_table(figures)}\n\n{verdicts_by_ethnicity(trials)}"
