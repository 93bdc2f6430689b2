"""What is wrong with one photo, or with each of many, and how that is put in words."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from qualitylib.compliance.framing import Obstacle
from qualitylib.compliance.profile import Limit
from qualitylib.core.arrays import Array
from qualitylib.core.enums import Reason, Remedy, Verdict
from qualitylib.core.plain import json_ready
from qualitylib.core.runs import earliest_alike, is_first, joined
from qualitylib.elements.declaration import native_format

SENTENCE_SEPARATOR = " | "
REASON_SEPARATOR = ";"

_SPOKEN_UNITS = ("degrees", "pixels", "stops", "levels")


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
        return _evidence_template(self).format(self.value)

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


def _evidence_template(finding: Finding) -> str:
    if finding.limit is None:
        return ""
    unit = finding.limit.declaration.unit
    seen = f"is {{:{native_format(unit)}}}" + (f" {unit}" if unit in _SPOKEN_UNITS else "")
    name = finding.limit.element.replace("{", "{{").replace("}", "}}")
    said = "could not be measured" if finding.value is None else seen
    return f"{name} {said} (limit {finding.limit})"


@dataclass(frozen=True, eq=False)
class Findings:
    """The findings on many photos, in the photos' order, with an entry each in every array.

    Findings that differ only in value and severity, on one side of a limit, are of one kind. A
    large table has few kinds, so a question about findings is put to an example of each.

    Attributes:
        count: The number of photos.
        photos: The photo that each is on.
        kinds: Its place among the `examples`.
        values: Its value, or NaN.
        severities: How far outside its limit it lies, in tolerances.
        examples: A finding of each kind.
    """

    count: int
    photos: Array
    kinds: Array
    values: Array
    severities: Array
    examples: tuple[Finding, ...]

    @classmethod
    def of_one_photo(cls, findings: Iterable[Finding]) -> "Findings":
        """These findings, each as a kind of its own."""
        examples = tuple(findings)
        return cls(
            count=1,
            photos=np.zeros(len(examples), int),
            kinds=np.arange(len(examples)),
            values=np.array([each.value for each in examples], float),
            severities=np.array([each.severity for each in examples], float),
            examples=examples,
        )

    def on(self, photo: int) -> tuple[Finding, ...]:
        """Those on one photo."""
        own = slice(*self.photos.searchsorted([photo, photo + 1]))
        columns = (
            self.kinds[own].tolist(),
            self.values[own].tolist(),
            self.severities[own].tolist(),
        )
        return tuple(
            replace(
                self.examples[kind], value=None if math.isnan(value) else value, severity=severity
            )
            for kind, value, severity in zip(*columns, strict=True)
        )

    def each(self, question: Callable[[Finding], object], kind: type = object) -> Array:
        """The answer for each finding, as an array of this `kind`."""
        answers: Array = np.fromiter(map(question, self.examples), kind, len(self.examples))
        return np.asarray(answers[self.kinds])

    def where(self, test: Callable[[Finding], object]) -> Array:
        """Marks the findings that pass a test."""
        return self.each(test, bool)

    def labels(self, question: Callable[[Finding], object]) -> Array:
        """A number for each finding, which is the same where the answer is."""
        numbers: dict[object, int] = {}
        return self.each(lambda finding: numbers.setdefault(question(finding), len(numbers)), int)

    def beside(self, marks: Array) -> Array:
        """Marks all the findings on each photo that has a marked one."""
        return np.asarray(self.photos_with(marks)[self.photos])

    def photos_with(self, marks: Array) -> Array:
        """Marks, among the photos, those that have a marked finding."""
        return np.bincount(self.photos[marks], minlength=self.count) > 0

    def only(self, chosen: Array) -> "Findings":
        """Those that are marked, or at these places."""
        columns = (self.photos, self.kinds, self.values, self.severities)
        photos, kinds, values, severities = (column[chosen] for column in columns)
        return Findings(self.count, photos, kinds, values, severities, self.examples)

    def without(self, marks: Array) -> "Findings":
        """Those that are not marked."""
        return self.only(~marks) if marks.any() else self

    def changed(self, marks: Array, **changes: Any) -> "Findings":
        """With other attributes for the marked ones."""
        if not marks.any():
            return self
        old_kinds = np.flatnonzero(np.bincount(self.kinds[marks]))
        new_examples = [replace(self.examples[kind], **changes) for kind in old_kinds]
        kinds = self.kinds.copy()
        kinds[marks] = len(self.examples) + old_kinds.searchsorted(kinds[marks])
        return replace(self, kinds=kinds, examples=(*self.examples, *new_examples))

    def first_of_each_reason(self) -> "Findings":
        """On each photo."""
        return self.only(is_first(self.labels(lambda each: each.reason), self.photos))

    def remedies(self) -> Array:
        """For each photo: `retake` if any finding needs one, `crop` if a crop would mend all."""
        is_cropped_away = self.where(lambda each: each.remedy is Remedy.CROP)
        needs_retake = self.where(lambda each: each.remedy is Remedy.RETAKE)
        is_mended = self.photos_with(is_cropped_away) & ~self.photos_with(~is_cropped_away)
        remedies = np.full(self.count, None, object)
        remedies[is_mended] = Remedy.CROP
        remedies[self.photos_with(needs_retake)] = Remedy.RETAKE
        return remedies

    def sentences(self) -> tuple[list[str], Array]:
        """A sentence for each remedy, with all the evidence that calls for it; and its photo."""
        calls = self.labels(lambda each: (each.reason, each.advice))
        earliest = earliest_alike(calls, self.photos)
        is_opening = earliest == np.arange(len(earliest))
        opening = self.only(is_opening)
        numbers = (is_opening.cumsum() - 1)[earliest]

        with_evidence = np.flatnonzero(self.where(lambda each: each.limit is not None))
        order = with_evidence[np.argsort(numbers[with_evidence], kind="stable")]
        templates = self.each(_evidence_template)[order].tolist()
        evidence = list(map(str.format, templates, self.values[order].tolist()))
        grounds = joined(" and ", evidence, numbers[order], len(opening.kinds))
        reasons = opening.each(lambda each: str(each.reason)).tolist()
        advice = opening.each(lambda each: each.advice).tolist()
        told = [
            f"{reason}: {because}, so {remedy}" if because else f"{reason}: {remedy}"
            for reason, because, remedy in zip(reasons, grounds, advice, strict=True)
        ]
        return told, opening.photos


def sentences(findings: Iterable[Finding]) -> list[str]:
    """For one photo, a sentence for each remedy, with all the evidence that calls for it."""
    return Findings.of_one_photo(findings).sentences()[0]
