"""What is wrong with a photo, and which of that is worth telling."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from qualitylib.compliance.framing import Obstacle
from qualitylib.compliance.profile import Limit
from qualitylib.core.enums import Reason, Remedy, Verdict
from qualitylib.core.plain import json_ready
from qualitylib.elements.framing import MOVE_BACK, MOVE_CLOSER
from qualitylib.elements.picture import CROP_TO_SHAPE

_SPOKEN_UNITS = ("degrees", "pixels", "stops", "levels")
SIDEWAYS_DEGREES = 60
_PROFILE_DEGREES = 45
# These hold however the head is turned.
_WITHOUT_LANDMARKS = (
    Reason.MULTIPLE_FACES,
    Reason.OCCLUSION,
    Reason.GLASSES,
    Reason.HEAD_COVERING,
)
# A reason or an element at fault, and the elements that cannot then be trusted.
_SPOILS: dict[str, tuple[str, ...]] = {
    Reason.GLARE: ("BlackLevel", "EyeWhiteLevel", "EyesOpen", "GazeYaw", "GazePitch"),
    "HeadPoseRoll": ("ShoulderTilt",),
}
_FACE_THE_CAMERA = "face the camera, with your whole face in view"


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a photo. As text, it gives the value, limit and remedy.

    Attributes:
        reason: Its kind.
        verdict: What it alone makes of the photo.
        advice: What the person can do.
        limit: The limit that is broken, if there is one.
        value: The native value, or None if it could not be measured.
        severity: How far outside the limit it lies, in tolerances.
        remedy: Whether a crop would mend it or a retake is needed; None where that is not known.
        obstacle: For a finding on framing, why no crop would mend it.
    """

    reason: Reason
    verdict: Verdict
    advice: str
    limit: Limit | None = None
    value: float | None = None
    severity: float = 0.0
    remedy: Remedy | None = None
    obstacle: Obstacle | None = None

    def __str__(self) -> str:
        return sentences([self])[0]

    @property
    def element(self) -> str | None:
        """The name of the element whose limit is broken, if there is one."""
        return self.limit.element if self.limit else None

    @property
    def evidence(self) -> str:
        """The value beside its limit, in words; empty without a limit."""
        if self.limit is None:
            return ""
        element = self.limit.declaration
        if self.value is None:
            seen = "could not be measured"
        elif element.unit in _SPOKEN_UNITS:
            seen = f"is {element.format(self.value)} {element.unit}"
        else:
            seen = f"is {element.format(self.value)}"
        return f"{element.name} {seen} (limit {self.limit})"

    def to_dict(self) -> dict[str, Any]:
        """The finding, ready for JSON. An open end of the limit is None."""
        limit = self.limit
        described = {
            "reason": self.reason,
            "verdict": self.verdict,
            "advice": self.advice,
            "remedy": self.remedy,
            "element": self.element,
            "value": self.value,
            "min": limit.min if limit else None,
            "max": limit.max if limit else None,
        }
        return dict(json_ready(described))


def sentences(findings: Iterable[Finding]) -> list[str]:
    """A sentence for each remedy, with all the evidence that calls for it."""
    evidence: dict[tuple[Reason, str], list[str]] = {}
    for finding in findings:
        evidence.setdefault((finding.reason, finding.advice), []).append(finding.evidence)
    told = []
    for (reason, advice), parts in evidence.items():
        because = " and ".join(filter(None, parts))
        told.append(f"{reason}: {because}, so {advice}" if because else f"{reason}: {advice}")
    return told


def worth_telling(findings: list[Finding], *, has_lost_landmarks: bool) -> list[Finding]:
    """Of findings that are sorted worst first, those that are reliable and can all be followed."""
    verdict = findings[0].verdict
    if has_lost_landmarks:
        measured = [each for each in findings if each.value is not None or each.limit is None]
        if len(measured) == len(findings):
            return findings
        advice = f"the face's landmarks cannot be found, so {_FACE_THE_CAMERA}"
        return [*measured, Finding(Reason.POSE, Verdict.REVIEW, advice, remedy=Remedy.RETAKE)]

    # A mask hides the mouth: that is one reason to retake the photo, not three.
    findings = [each for each in findings if each.value is not None or each.verdict is verdict]
    for cause, spoilt in _SPOILS.items():
        if any(cause in (each.reason, each.element) for each in findings):
            findings = [each for each in findings if each.element not in spoilt]
    if sideways := _beyond(findings, "HeadPoseRoll", SIDEWAYS_DEGREES):
        turned_with_it = (Reason.POSE, Reason.FRAMING, Reason.FORMAT)
        rest = [each for each in findings if each.reason not in turned_with_it]
        return [replace(sideways, advice=_rotation(sideways.value or 0)), *rest]
    if profile := _beyond(findings, "HeadPoseYaw", _PROFILE_DEGREES):
        rest = [each for each in findings if each.reason in _WITHOUT_LANDMARKS]
        return [replace(profile, advice=_FACE_THE_CAMERA), *rest]
    return _without_contradiction(findings)


def _beyond(findings: list[Finding], element: str, degrees: float) -> Finding | None:
    own = (each for each in findings if each.element == element)
    return next((each for each in own if abs(each.value or 0) >= degrees), None)


def _rotation(roll: float) -> str:
    if abs(roll) > 135:
        return "rotate the picture by half a turn"
    return f"rotate the picture a quarter turn {'clockwise' if roll > 0 else 'anticlockwise'}"


def _without_contradiction(findings: list[Finding]) -> list[Finding]:
    """A head too small one way and too large the other is in a picture of the wrong shape."""
    opposites = {MOVE_CLOSER.text, MOVE_BACK.text}
    if not opposites <= {each.advice for each in findings}:
        return findings
    return [
        replace(each, advice=CROP_TO_SHAPE) if each.advice in opposites else each
        for each in findings
    ]
