"""Accept, review or reject a quality vector, with the reasons."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from qualitylib.compliance.findings import Finding, worth_telling
from qualitylib.compliance.framing import SET_BY_CROP, Framer, Head
from qualitylib.compliance.profile import Limit, Profile
from qualitylib.core.enums import Reason, Remedy, Status, Verdict
from qualitylib.core.geometry import Box


@dataclass(frozen=True)
class Judgement:
    """A verdict with its findings, worst first. It is true only if the photo is accepted."""

    verdict: Verdict
    findings: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return self.verdict is Verdict.ACCEPT

    @property
    def reasons(self) -> tuple[Reason, ...]:
        """The findings' reasons, each once."""
        return tuple(dict.fromkeys(finding.reason for finding in self.findings))

    @property
    def remedy(self) -> Remedy | None:
        """`retake` if any finding needs one, and `crop` if a crop would mend all."""
        remedies = {finding.remedy for finding in self.findings}
        if Remedy.RETAKE in remedies:
            return Remedy.RETAKE
        return Remedy.CROP if remedies == {Remedy.CROP} else None


_LANDMARKS = "LandmarkConfidence"
_NO_FACE = Finding(
    Reason.NO_FACE,
    Verdict.REJECT,
    "no face was found, so face the camera with your whole head in view",
    remedy=Remedy.RETAKE,
)


def judge(
    natives: Mapping[str, object],
    profile: Profile,
    status: Status = Status.OK,
    boxes: Sequence[Box] = (),
) -> Judgement:
    """Hold a vector against a profile's limits.

    >>> judge({"HeadPoseYaw": 7}, Profile("mine", (Limit("HeadPoseYaw", -5, 5, 3),))).verdict
    <Verdict.REVIEW: 'review'>

    Args:
        natives: Native values by element. One that is absent, None or NaN is never accepted.
        profile: The limits.
        status: How the assessment ended. Anything but `ok` is rejected.
        boxes: Of all faces, the main one first. They tell whether a crop would leave one alone.
    """
    if status == Status.NO_FACE:
        return Judgement(Verdict.REJECT, (_NO_FACE,))
    if status != Status.OK:
        return Judgement(Verdict.REJECT, ())
    findings = [finding for limit in profile.limits if (finding := _finding(limit, natives))]
    if not findings:
        return Judgement(Verdict.ACCEPT, ())
    findings.sort(key=lambda each: (each.verdict is Verdict.REVIEW, -each.severity))
    has_lost_landmarks = _LANDMARKS in natives and math.isnan(_number(natives[_LANDMARKS]))
    told = worth_telling(findings, has_lost_landmarks=has_lost_landmarks)
    return Judgement(findings[0].verdict, _with_remedies(told, natives, profile, boxes[1:]))


def _with_remedies(
    findings: list[Finding], natives: Mapping[str, object], profile: Profile, others: Sequence[Box]
) -> tuple[Finding, ...]:
    head = Head.of(natives) if any(map(_may_be_cropped_away, findings)) else None
    if head is None:
        return tuple(findings)
    framer = Framer(head, profile)
    obstacle = framer.obstacle()
    window = framer.best() if others else None
    is_left_alone = window is not None and not any(map(window.shows, others))
    told = []
    for finding in findings:
        if finding.element in SET_BY_CROP:
            remedy = Remedy.RETAKE if obstacle else Remedy.CROP
            finding = replace(finding, remedy=remedy, obstacle=obstacle)
        elif finding.reason is Reason.MULTIPLE_FACES and is_left_alone:
            finding = replace(finding, remedy=Remedy.CROP)
        told.append(finding)
    return tuple(told)


def _may_be_cropped_away(finding: Finding) -> bool:
    return finding.element in SET_BY_CROP or finding.reason is Reason.MULTIPLE_FACES


def _number(value: object) -> float:
    return float(value) if isinstance(value, float | numbers.Real) else math.nan


def _finding(limit: Limit, natives: Mapping[str, object]) -> Finding | None:
    value = _number(natives.get(limit.element))
    if limit.min <= value <= limit.max:
        return None
    if math.isnan(value):
        return None if limit.if_measured else _unmeasured(limit, natives)
    excess = max(limit.min - value, value - limit.max)
    for_review = limit.is_for_review(excess)
    if limit.tolerance:
        severity = excess / limit.tolerance
    else:
        severity = 1.0 if limit.review_only else math.inf
    advice = limit.advice_for(too_high=value > limit.max)
    verdict = Verdict.REVIEW if for_review else Verdict.REJECT
    remedy = None if limit.element in SET_BY_CROP else Remedy.RETAKE
    return Finding(advice.reason, verdict, advice.text, limit, value, severity, remedy)


def _unmeasured(limit: Limit, natives: Mapping[str, object]) -> Finding:
    advice = limit.advice_for(too_high=math.isinf(limit.min))
    wants_one_face = limit.element == "TotalFacesPresent" and limit.max < 2
    # Faces too many to count are still more than one.
    if wants_one_face and _number(natives.get("SingleFacePresent")) > 0:
        return Finding(
            advice.reason, Verdict.REJECT, advice.text, severity=math.inf, remedy=Remedy.RETAKE
        )
    return Finding(advice.reason, Verdict.REVIEW, "a person must look", limit)
