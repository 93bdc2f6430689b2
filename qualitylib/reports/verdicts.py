"""The report of `facequal check`: counts, and a contact sheet of a sample for each reason."""

import contextlib
import hashlib
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from PIL import Image

from qualitylib.assessment.assessor import Assessor
from qualitylib.assessment.overlay import draw_overlay
from qualitylib.batch.parts import parts
from qualitylib.compliance.profile import Profile
from qualitylib.core.enums import Verdict
from qualitylib.core.errors import ImageError
from qualitylib.core.text import printable
from qualitylib.images.decode import load_image
from qualitylib.io.inputs import Input
from qualitylib.io.verdicts import advice_of, reasons_of
from qualitylib.io.writing import Row
from qualitylib.reports.document import Grid, Plot, Report
from qualitylib.reports.html import data_url, page

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SAMPLE = 24
THUMBNAIL = 360


def _groups(row: Row) -> list[str]:
    return reasons_of(row) or ["accepted" if row["verdict"] == Verdict.ACCEPT else "unreadable"]


class Tally:
    """Counts of a stream of verdict rows, and a fair, repeatable sample of each reason."""

    def __init__(self) -> None:
        self.verdicts: Counter[str] = Counter({str(verdict): 0 for verdict in Verdict})
        self.images = 0  # that went in, of which only each person's best may be added
        self.groups: Counter[str] = Counter()
        self._samples: dict[str, list[tuple[bytes, int, Row]]] = defaultdict(list)

    def add(self, row: Row) -> Row:
        self.verdicts[str(row["verdict"])] += 1
        entry = hashlib.sha256(str(row["path"]).encode()).digest(), self.verdicts.total(), row
        for group in _groups(row):
            self.groups[group] += 1
            self._samples[group] = sorted([*self._samples[group], entry])[:SAMPLE]
        return row

    @property
    def sampled(self) -> list[Row]:
        rows = {number: row for sample in self._samples.values() for _, number, row in sample}
        return [rows[number] for number in sorted(rows)]

    @property
    def reasons(self) -> list[tuple[str, int]]:
        return [(group, count) for group, count in self.groups.most_common() if group != "accepted"]

    def summary(self) -> list[str]:
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in self.verdicts.items())
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in self.reasons)
        judged = f"{self.images:,} images"
        if self.verdicts.total() < self.images:
            judged = f"the best {self.verdicts.total():,} of {judged}, one a person"
        return [f"Verdicts on {judged}: {verdicts}.", *[f"Reasons: {reasons}."] * bool(reasons)]


def thumbnails(rows: Iterable[Row], inputs: Iterable[Input], assessor: Assessor) -> dict[str, str]:
    """Small overlays of these rows' images by path, read again from the inputs."""
    wanted = {str(row["path"]) for row in rows if row["status"] != "error"}
    files, pictures = {path.rpartition("#")[0] for path in wanted} | wanted, {}
    for item in (item for item in inputs if printable(item.path) in files):
        with contextlib.suppress(ImageError):  # it is gone, or a container with no face
            for part in (part for part in parts(item) if printable(part.path) in wanted):
                faces, buffer = assessor.faces(part.source)[:1], io.BytesIO()
                picture = Image.fromarray(
                    draw_overlay(faces, THUMBNAIL) if faces else load_image(part.source).rgb
                )
                picture.thumbnail((THUMBNAIL, THUMBNAIL))
                picture.save(buffer, "JPEG", quality=82)
                pictures[printable(part.path)] = data_url(buffer.getvalue(), "image/jpeg")
    return pictures


def verdict_page(tally: Tally, profile: Profile, pictures: Mapping[str, str]) -> str:
    def draw(axes: "Axes") -> None:
        names, counts = zip(*tally.groups.most_common()[::-1], strict=True)
        axes.bar_label(axes.barh(names, counts), padding=3)
        axes.set(xlabel="Images")

    limits = [
        [
            limit.element,
            str(limit),
            "any" if limit.review_only else f"{limit.tolerance:g}",
            limit.source,
        ]
        for limit in profile.limits
    ]
    grids = [
        Grid("Limits", ["Element", "Limit", "Review if outside by less than", "Source"], limits)
    ]
    method = [
        "Accept means that every value is inside its limit. Review means that one is outside by "
        "less than the estimator's error, needs a person's judgement, or could not be measured.",
        "Overlays show the face's box and region, the cheek zones, the background in blue and "
        "what covers the face in red. This page holds face images: keep it as you keep them.",
    ]
    report = Report(
        f"Check against {profile.name}", tally.summary(), [Plot("Reasons", draw)], grids, method
    )
    cards = [
        {
            "row": row,
            "groups": _groups(row),
            "advice": advice_of(row),
            "picture": pictures.get(str(row["path"])),
        }
        for row in tally.sampled
    ]
    return page(
        report,
        "verdicts.html",
        cards=cards,
        groups=tally.groups.most_common(),
        total=tally.verdicts.total(),
        sample=SAMPLE,
    )
