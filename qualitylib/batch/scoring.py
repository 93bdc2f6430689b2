"""The job behind `facequal score`: one input to its rows."""

import time
from dataclasses import dataclass
from pathlib import Path

from qualitylib.assessor import Assessor
from qualitylib.errors import NO_FACE_REASON
from qualitylib.reports.overlay import draw_overlay
from qualitylib.results import Assessment, Status
from qualitylib.tables.files import derived_name, save_png
from qualitylib.tables.inputs import Input
from qualitylib.tables.vectors import MILLISECONDS, to_row
from qualitylib.tables.writing import Row, printable


@dataclass(frozen=True)
class Scoring:
    assessor: Assessor
    all_faces: bool = False
    overlays: Path | None = None

    def __call__(self, item: Input) -> list[Row]:
        start = time.perf_counter()
        faces = self.assessor.faces(item.source)
        results = self.assessor.assess_faces(faces if self.all_faces else faces[:1])
        elapsed = round(1000 * (time.perf_counter() - start))
        if self.overlays and faces:
            drawn = draw_overlay(faces[: len(results)])
            save_png(drawn, self.overlays / f"{derived_name(item.path)}.png")
        return [self._row(item, result) | {MILLISECONDS: elapsed} for result in results]

    def failed(self, item: Input, reason: str) -> list[Row]:
        status = Status.NO_FACE if reason == NO_FACE_REASON else Status.ERROR
        return [self._row(item, self.assessor.failure(status, reason))]

    def _row(self, item: Input, result: Assessment) -> Row:
        return to_row(item.path, result) | {"subject": printable(item.subject)}
