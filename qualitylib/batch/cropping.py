"""The job that crops one image, and assesses the file that it wrote."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

from qualitylib.assessment.cropping import cut_and_assess, sheet_of
from qualitylib.assessment.results import Assessment
from qualitylib.batch.jobs import Record
from qualitylib.batch.scoring import Scoring, record_of
from qualitylib.compliance.profile import Profile
from qualitylib.core.errors import InputError
from qualitylib.core.rows import CROP, NO_CROP
from qualitylib.images.encode import Paper, sheet_suffix
from qualitylib.io.inputs import Input
from qualitylib.io.pictures import derived_name, save_private


@dataclass(frozen=True)
class Cropping:
    """Writes each image's crop into a folder.

    Attributes:
        scoring: What to measure.
        profile: What to crop to.
        folder: For the files.
        shown_folder: That folder as the user named it, for the rows.
        sheet: The paper of a print sheet to write beside each crop.
        mirrored: The images are mirror images.
    """

    scoring: Scoring
    profile: Profile
    folder: Path
    shown_folder: str
    sheet: Paper | None = None
    mirrored: bool = False

    @property
    def settings(self) -> dict[str, object]:
        """All that decides the results, for the record of a run."""
        own = {"crop": self.folder, "sheet": self.sheet, "mirrored": self.mirrored}
        return self.scoring.settings | own | {"profile": repr(self.profile)}

    def run(self, item: Input) -> Record:
        """Crop an image, if a crop can help."""
        start = time.perf_counter()
        assessor = self.scoring.assessor
        faces = assessor.faces(item.image)
        cutting, result = cut_and_assess(faces, self.profile, assessor, mirrored=self.mirrored)
        written = "" if cutting.jpeg is None else self._write(item, cutting.jpeg)
        milliseconds = round(1000 * (time.perf_counter() - start))
        return [record_of(_with_crop(item, written, cutting.refusal), result, milliseconds)]

    def _write(self, item: Input, jpeg: bytes) -> str:
        stem = derived_name(item.path)
        save_private(jpeg, self.folder / f"{stem}.jpg")
        if self.sheet:
            sheet = sheet_of(jpeg, self.profile.output, self.sheet)
            save_private(sheet, self.folder / f"{stem}.{self.sheet}{sheet_suffix(self.sheet)}")
        return os.path.join(self.shown_folder, f"{stem}.jpg")

    def failed(self, item: Input, error: InputError) -> Record:
        """One assessment with nothing measured."""
        return self.scoring.failed(_with_crop(item, "", str(error)), error)

    def result(self, record: Record) -> list[Assessment]:
        """The assessment of the crop, or else of the image."""
        return self.scoring.result(record)


def _with_crop(item: Input, written: str, refusal: str) -> Input:
    return replace(item, details={**item.details, CROP: written, NO_CROP: refusal})
