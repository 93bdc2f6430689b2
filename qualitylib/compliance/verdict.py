"""Accept, review or reject, with the reasons."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from qualitylib.assessment.assessor import assess
from qualitylib.assessment.results import Assessment
from qualitylib.compliance.profile import Limit, Profile, load_profile
from qualitylib.core.enums import Status, Verdict
from qualitylib.elements import ELEMENTS
from qualitylib.face.analysis import Subject
from qualitylib.images.decode import ImageSource


@dataclass(frozen=True)
class Finding:
    """A value outside its limit, or one that could not be measured (`value` is None).

    `severity` is how far outside it lies, in tolerances.
    """

    reason: str
    verdict: Verdict
    advice: str
    limit: Limit | None = None
    value: float | None = None
    severity: float = 0.0

    def __str__(self) -> str:
        if self.limit is None:
            return f"{self.reason}: {self.advice}"
        element = ELEMENTS[self.limit.element]
        unit = f" {element.unit}" * (element.unit in ("degrees", "pixels", "stops", "levels"))
        seen = (
            "could not be measured"
            if self.value is None
            else f"is {element.format(self.value)}{unit}"
        )
        return f"{self.reason}: {element.name} {seen} (limit {self.limit}), so {self.advice}"


@dataclass(frozen=True)
class Check:
    """A verdict with its findings, worst first. It is true only if the photo is accepted."""

    verdict: Verdict
    findings: tuple[Finding, ...]
    assessment: Assessment | None = None

    def __bool__(self) -> bool:
        return self.verdict is Verdict.ACCEPT

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(finding.reason for finding in self.findings))


_NO_FACE = Finding(
    "no_face", Verdict.REJECT, "no face was found, so face the camera with your whole head in view"
)


def judge(values: Mapping[str, object], profile: Profile, status: str = Status.OK) -> Check:
    """The verdict on native values by element. What is absent, None or NaN is never accepted."""
    if status != Status.OK:
        return Check(Verdict.REJECT, (_NO_FACE,) if status == Status.NO_FACE else ())
    broken = filter(None, (_finding(limit, values.get(limit.element)) for limit in profile.limits))
    found = (_as_crowd(finding, values) for finding in broken)
    findings = sorted(found, key=lambda each: (each.verdict is Verdict.REVIEW, -each.severity))
    verdict = findings[0].verdict if findings else Verdict.ACCEPT
    # A mask hides the mouth: that is one reason to retake the photo, not three.
    told = (each for each in findings if each.value is not None or each.verdict is verdict)
    return Check(verdict, tuple(told))


def _as_crowd(finding: Finding, values: Mapping[str, object]) -> Finding:
    """Faces too many to count are still more than one."""
    limit = finding.limit
    second_face = values.get("SingleFacePresent")
    uncounted = finding.value is None and limit and limit.element == "TotalFacesPresent"
    if uncounted and limit and limit.max < 2 and isinstance(second_face, float) and second_face > 0:
        reason, advice = limit.explain(True)
        return Finding(reason, Verdict.REJECT, advice, severity=math.inf)
    return finding


def _finding(limit: Limit, given: object) -> Finding | None:
    value = float(given) if isinstance(given, numbers.Real) else math.nan
    if math.isnan(value):
        return Finding(
            limit.explain(math.isinf(limit.min))[0], Verdict.REVIEW, "a person must look", limit
        )
    excess = max(limit.min - value, value - limit.max)
    if excess <= 0:
        return None
    verdict = Verdict.REVIEW if limit.review_only or excess < limit.tolerance else Verdict.REJECT
    reason, advice = limit.explain(bool(value > limit.max))
    severity = (
        excess / limit.tolerance if limit.tolerance else 1.0 if limit.review_only else math.inf
    )
    return Finding(reason, verdict, advice, limit, value, severity)


def check(
    image: ImageSource | Assessment,
    profile: str | Path | Profile = "icao",
    *,
    subject: Subject = "largest",
) -> Check:
    """Judge an image, or its vector, by a profile: `icao`, `enrolment`, `probe` or a TOML file."""
    limits = profile if isinstance(profile, Profile) else load_profile(profile)
    result = image if isinstance(image, Assessment) else assess(image, subject=subject)
    judged = judge({each.name: each.native for each in result.measurements}, limits, result.status)
    return Check(judged.verdict, judged.findings, result)
