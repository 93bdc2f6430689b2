"""Turn findings into a few plain instructions for the person in the photo."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from qualitylib.compliance.catalogue import catalogue
from qualitylib.compliance.findings import Finding, Findings
from qualitylib.compliance.framing import Obstacle
from qualitylib.compliance.telling import FACE_THE_CAMERA, ROTATIONS
from qualitylib.core.arrays import Array
from qualitylib.core.enums import Reason, Remedy, Verdict

MOST_INSTRUCTIONS = 3

# Every code, the most useful first: what hides other faults comes before them.
CODES = (
    "unreadable", "no_face", "one_person", "rotate_picture", "face_camera", "remove_sunglasses",
    "uncover_face", "remove_glasses", "frames_off_eyes", "hair_off_eyes", "move_closer",
    "move_back", "move_left", "move_right", "camera_up", "camera_down", "turn_left", "turn_right",
    "chin_up", "chin_down", "head_upright", "more_light", "face_the_light", "less_light",
    "plain_background", "avoid_shadow", "step_from_wall", "even_light", "soften_light",
    "in_colour", "white_light", "clean_lens", "avoid_glare", "avoid_red_eye", "sharper",
    "open_eyes", "look_at_camera", "close_mouth", "neutral_expression", "level_shoulders",
    "camera_farther", "original_photo", "remove_head_covering", "crop", "needs_review",
)  # fmt: skip

_BY_REASON = {
    Reason.NO_FACE: "no_face",
    Reason.MULTIPLE_FACES: "one_person",
    Reason.POSE: "face_camera",
    Reason.RESOLUTION: "move_closer",
    Reason.FRAMING: "crop",
    Reason.FORMAT: "crop",
    Reason.UNDER_EXPOSED: "more_light",
    Reason.OVER_EXPOSED: "less_light",
    Reason.CONTRAST: "clean_lens",
    Reason.LIGHTING: "even_light",
    Reason.SHADOW: "avoid_shadow",
    Reason.COLOUR: "white_light",
    Reason.BLUR: "sharper",
    Reason.COMPRESSION: "original_photo",
    Reason.BACKGROUND: "plain_background",
    Reason.OCCLUSION: "uncover_face",
    Reason.GLASSES: "remove_glasses",
    Reason.HEAD_COVERING: "remove_head_covering",
    Reason.EYES_CLOSED: "open_eyes",
    Reason.GAZE: "look_at_camera",
    Reason.RED_EYE: "avoid_red_eye",
    Reason.GLARE: "avoid_glare",
    Reason.MOUTH_OPEN: "close_mouth",
    Reason.EXPRESSION: "neutral_expression",
    Reason.DISTORTION: "original_photo",
    Reason.ALTERED: "original_photo",
}
# Where an element says more than its reason does: for a low value, and for a high one.
_BY_ELEMENT = {
    "HeadPoseYaw": ("turn_left", "turn_right"),
    "HeadPosePitch": ("chin_down", "chin_up"),
    "HeadPoseRoll": ("head_upright", "head_upright"),
    "ShoulderTilt": ("level_shoulders", "level_shoulders"),
    "Backlight": ("face_the_light", "face_the_light"),
    "HotSpots": ("soften_light", "soften_light"),
    "BackgroundShadow": ("step_from_wall", "step_from_wall"),
    "Colourfulness": ("in_colour", "white_light"),
    "ColourVariety": ("in_colour", "white_light"),
    "SunGlassesPresent": ("remove_sunglasses", "remove_sunglasses"),
    "FramesOverEyes": ("frames_off_eyes", "frames_off_eyes"),
    "HairOverEyes": ("hair_off_eyes", "hair_off_eyes"),
    "LensDistortion": ("camera_farther", "camera_farther"),
    "CameraSubjectDistance": ("camera_farther", "move_closer"),
}
# The picture's left is the right of the person in it.
BY_OBSTACLE = {
    Obstacle.TOO_SMALL: "move_closer",
    Obstacle.TOO_CLOSE: "move_back",
    Obstacle.TOP: "camera_up",
    Obstacle.BOTTOM: "camera_down",
    Obstacle.LEFT: "move_left",
    Obstacle.RIGHT: "move_right",
    Obstacle.PROPORTIONS: "face_camera",
}
_SIDES = (("move_left", "move_right"), ("turn_left", "turn_right"))
_MIRRORED = {code: other for pair in _SIDES for code, other in (pair, pair[::-1])}
# What is not said after an earlier instruction, which contradicts or covers it.
_SILENCES = {
    "move_closer": ("move_back", "camera_farther"),
    "move_back": ("camera_farther",),
    "more_light": ("less_light", "face_the_light"),
    "face_the_light": ("less_light",),
    "remove_sunglasses": ("remove_glasses", "frames_off_eyes", "avoid_glare"),
    "remove_glasses": ("frames_off_eyes", "avoid_glare"),
    "in_colour": ("white_light",),
}
_LAST_RESORTS = CODES[-3:]
_RANK = {code: rank for rank, code in enumerate(CODES)}


class Instruction(str):
    """One short sentence for an applicant, with a `code` that is the same in every language."""

    code: str

    def __new__(cls, text: str, code: str) -> Self:
        instruction = super().__new__(cls, text)
        instruction.code = code
        return instruction

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.code

    def to_dict(self) -> dict[str, str]:
        """The code and the text, ready for JSON."""
        return {"code": self.code, "text": str(self)}


@dataclass(frozen=True)
class Wording:
    """How instructions are put. Left and right are always the applicant's own.

    Attributes:
        language: `en`, `es`, `fr`, `de`, or the path of your own `.po` file.
        mirrored: The image is a mirror image, as a front camera's preview is.

    Raises:
        InputError: The language is not known.
    """

    language: str = "en"
    mirrored: bool = False

    def __post_init__(self) -> None:
        if self.language != "en":
            catalogue(self.language)

    def instruction(self, code: str) -> Instruction:
        """The sentence for a code that was chosen for a picture that is not mirrored."""
        if self.mirrored:
            code = _MIRRORED.get(code, code)
        return Instruction(catalogue(self.language)[code], code)


ENGLISH = Wording()


def code_of(finding: Finding) -> str:
    """The instruction that would mend a finding."""
    limit = finding.limit
    if limit is None:
        return _BY_REASON[finding.reason]
    if finding.value is None:
        return "needs_review"
    if finding.advice in ROTATIONS:
        return "rotate_picture"
    if finding.advice == FACE_THE_CAMERA:
        return "face_camera"
    if limit.element in _BY_ELEMENT and not limit.reason:
        if_low, if_high = _BY_ELEMENT[limit.element]
        return if_high if finding.value > limit.max else if_low
    if finding.obstacle:
        return BY_OBSTACLE[finding.obstacle]
    return "crop" if finding.remedy is Remedy.CROP else _BY_REASON[finding.reason]


def ranked_codes(findings: Iterable[Finding]) -> list[str]:
    """The codes for one photo's findings, as `code_ranks` orders them."""
    return [CODES[rank] for rank in code_ranks(Findings.of_one_photo(findings))[1]]


def code_ranks(found: Findings) -> tuple[Array, Array]:
    """The photos, and the places in `CODES`, of all their instructions.

    A photo has each code once: what rejects it before what needs a review. Cropping and a review
    are named only if nothing calls for another photo.
    """
    ranks = found.each(lambda each: _RANK[code_of(each)], int)
    rejects = found.where(lambda each: each.verdict is not Verdict.REVIEW)
    # Codes × photos: 2 for a code that rejects, and 1 for one that needs a review.
    weights = np.zeros((len(CODES), found.count), np.int8)
    weights[ranks, found.photos] = 1
    weights[ranks[rejects], found.photos[rejects]] = 2
    for code, silenced in _SILENCES.items():
        for other in silenced:
            weights[_RANK[other]] *= weights[_RANK[code]] == 0

    covering, crop, review = (weights[_RANK[code]] for code in _LAST_RESORTS)
    needs_retake = weights[: -len(_LAST_RESORTS)].any(axis=0)
    review[needs_retake | (covering > 0) | (crop > 0)] = 0
    crop[needs_retake] = 0
    crop[(crop > 0) & (covering > 0)] = 3  # a covering may well be allowed

    photos, ranks = np.nonzero(weights.T)
    order = np.argsort(4 * photos - weights[ranks, photos], kind="stable")
    return photos[order], ranks[order]
