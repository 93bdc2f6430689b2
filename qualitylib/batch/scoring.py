"""The job behind `facequal score`: one input to its rows."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path

from qualitylib.assessment.assessor import Assessor
from qualitylib.assessment.overlay import draw_overlay
from qualitylib.assessment.results import Assessment
from qualitylib.batch.pool import Steps
from qualitylib.core.enums import Status
from qualitylib.core.errors import NO_FACE_REASON
from qualitylib.core.files import derived_name, save_png
from qualitylib.core.text import printable
from qualitylib.elements import unified
from qualitylib.elements.registry import Element
from qualitylib.io.columns import MILLISECONDS
from qualitylib.io.inputs import Input
from qualitylib.io.vectors import to_row
from qualitylib.io.writing import Row

_PAUSED_BYTES = 3_000_000  # larger pictures are finished at once, to bound the memory


@dataclass(frozen=True)
class Scoring:
    assessor: Assessor
    all_faces: bool = False
    overlays: Path | None = None

    def __call__(self, item: Input) -> Steps[list[Row]]:
        start = time.perf_counter()
        faces = self.assessor.faces(item.source)
        if faces and faces[0].picture.rgb.nbytes <= _PAUSED_BYTES:
            for element in self._elements:
                start -= time.perf_counter()  # the pause is other images' time
                yield
                start += time.perf_counter()
                with contextlib.suppress(Exception):  # it is recorded below
                    element.measure(faces[0])  # the face keeps the value
        results = self.assessor.assess_faces(faces if self.all_faces else faces[:1])
        elapsed = round(1000 * (time.perf_counter() - start))
        if self.overlays and faces:
            drawn = draw_overlay(faces[: len(results)])
            save_png(drawn, self.overlays / f"{derived_name(item.path)}.png")
        return [self._row(item, result) | {MILLISECONDS: elapsed} for result in results]

    @property
    def _elements(self) -> list[Element]:
        """Without the unified score, which would take all the others' steps at once."""
        return [each for each in self.assessor.elements if each.family != unified.family.title]

    def failed(self, item: Input, reason: str) -> list[Row]:
        status = Status.NO_FACE if reason == NO_FACE_REASON else Status.ERROR
        return [self._row(item, self.assessor.failure(status, reason))]

    def _row(self, item: Input, result: Assessment) -> Row:
        return to_row(item.path, result) | {"subject": printable(item.subject)}
