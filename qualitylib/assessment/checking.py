"""One photo in, one verdict out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

from qualitylib.assessment.assessor import Assessor
from qualitylib.assessment.notebook import html_table
from qualitylib.assessment.results import Assessment, Row
from qualitylib.compliance.findings import sentences
from qualitylib.compliance.profile import Profile, load_profile
from qualitylib.compliance.verdict import Judgement, judge
from qualitylib.core.enums import Status
from qualitylib.core.text import printable
from qualitylib.face.finding import MainFace
from qualitylib.images.sources import ImageSource

ProfileSource: TypeAlias = str | os.PathLike[str] | Profile


class Vector(Protocol):
    """What a verdict rests on: a fresh `Assessment`, or a `StoredVector` from a table."""

    @property
    def path(self) -> str: ...
    @property
    def subject(self) -> str: ...
    @property
    def status(self) -> Status: ...
    @property
    def reason(self) -> str: ...
    @property
    def natives(self) -> Mapping[str, object]: ...
    def to_dict(self) -> dict[str, Any]: ...
    def to_row(self) -> Row: ...


AnyVector = TypeVar("AnyVector", bound=Vector, covariant=True)


@dataclass(frozen=True)
class Check(Judgement, Generic[AnyVector]):
    """The verdict on one photo. It is true only if the photo is accepted.

    Attributes:
        verdict: `accept`, `review` or `reject`.
        findings: What is wrong, worst first. `reasons` gives their kinds.
        assessment: The vector that was judged.
        profile: The name of the profile.
    """

    assessment: AnyVector
    profile: str

    @property
    def advice(self) -> list[str]:
        """A sentence for each remedy, or for why the file could not be read."""
        if self.assessment.status is Status.ERROR:
            return [f"unreadable: {self.assessment.reason}"]
        return sentences(self.findings)

    def to_dict(self) -> dict[str, Any]:
        """The verdict and, under `assessment`, the vector; ready for JSON."""
        return {
            "verdict": str(self.verdict),
            "reasons": [str(reason) for reason in self.reasons],
            "findings": [finding.to_dict() for finding in self.findings],
            "profile": printable(self.profile),
            "assessment": self.assessment.to_dict(),
        }

    def to_row(self) -> Row:
        """The verdict and the vector as one flat row, with the columns of a table of verdicts."""
        verdict: Row = {
            "verdict": str(self.verdict),
            "reasons": ";".join(self.reasons),
            "advice": " | ".join(sentences(self.findings)),
            "profile": printable(self.profile),
        }
        return self.assessment.to_row() | verdict

    def _repr_html_(self) -> str:
        caption = f"{self.assessment.path or 'The photo'}: {self.verdict} under {self.profile}"
        return html_table(printable(caption), ["Finding"], [[text] for text in self.advice])


def as_profile(profile: ProfileSource, assessor: Assessor | None = None) -> Profile:
    """A profile that may limit the assessor's own elements."""
    if isinstance(profile, Profile):
        return profile
    return load_profile(profile, assessor.extra_elements if assessor else ())


def check_vector(vector: AnyVector, profile: Profile) -> Check[AnyVector]:  # type: ignore[misc]
    """Judge a vector that is already measured."""
    judgement = judge(vector.natives, profile, vector.status)
    return Check(judgement.verdict, judgement.findings, vector, profile.name)


def check(
    image: ImageSource | Assessment,
    profile: ProfileSource = "icao",
    *,
    subject: MainFace = "largest",
    assessor: Assessor | None = None,
    bgr: bool = False,
    box: Sequence[float] | None = None,
    aligned: bool = False,
) -> Check[Assessment]:
    """Accept, review or reject one photo, and say what to change.

    >>> result = check("fixtures/portraits/collins.jpg", "enrolment")
    >>> print(result.verdict, *result.reasons)
    reject resolution

    Args:
        image: Whatever `assess` takes, or its result.
        profile: `icao`, `enrolment`, `probe`, the path of a TOML file, or a `Profile`.
        subject: Which face is the main one, if no `assessor` is given.
        assessor: For your own elements, model or detector.
        bgr: As for `assess`.
        box: As for `assess`.
        aligned: As for `assess`. What cannot then be measured is for review.

    Raises:
        ImageError: The image cannot be read.
        InputError: The profile or another argument cannot be used.
    """
    assessor = assessor or Assessor(subject=subject)
    limits = as_profile(profile, assessor)
    if not isinstance(image, Assessment):
        image = assessor.assess(image, bgr=bgr, box=box, aligned=aligned)
    return check_vector(image, limits)
