"""The job behind `facequal match`: one input to its template."""

from dataclasses import dataclass

from qualitylib.assessor import Assessor
from qualitylib.matching.matchers import Matcher
from qualitylib.matching.templates import Enrolled
from qualitylib.results import NO_FACE_REASON
from qualitylib.tables.inputs import Input
from qualitylib.tables.writing import printable


@dataclass(frozen=True)
class Enrolling:
    assessor: Assessor
    matcher: Matcher

    def __call__(self, item: Input) -> Enrolled:
        if not (faces := self.assessor.faces(item.source)):
            return self.failed(item, NO_FACE_REASON)
        return Enrolled(
            printable(item.path), printable(item.subject), self.matcher.template(faces[0])
        )

    def failed(self, item: Input, reason: str) -> Enrolled:
        return Enrolled(printable(item.path), printable(item.subject), None, printable(reason))
