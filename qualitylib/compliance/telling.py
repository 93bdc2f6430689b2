"""Which findings are worth telling: those that are reliable, and can all be followed."""

import numpy as np

from qualitylib.compliance.findings import Findings
from qualitylib.core.arrays import Array
from qualitylib.core.enums import Reason, Remedy, Verdict
from qualitylib.core.runs import is_first
from qualitylib.elements.framing import MOVE_BACK, MOVE_CLOSER
from qualitylib.elements.picture import CROP_TO_SHAPE

# For a picture on its side, by the first range that holds its roll.
ROTATIONS = {
    "rotate the picture a quarter turn clockwise": (0, 135),
    "rotate the picture a quarter turn anticlockwise": (-135, 0),
    "rotate the picture by half a turn": (-np.inf, np.inf),
}

_SIDEWAYS_DEGREES = 60
_PROFILE_DEGREES = 45
_TURNED_WITH_THE_PICTURE = (Reason.POSE, Reason.FRAMING, Reason.FORMAT)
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
    Reason.EYES_CLOSED: ("Backlight",),  # which would read the lids, and so the skin's tone
    "HeadPoseRoll": ("ShoulderTilt",),
    # These are out of the ordinary with no editing.
    "ObjectAtFace": ("OrdinaryPhotograph",),
    "SunGlassesPresent": ("OrdinaryPhotograph",),
    "LensDistortion": ("OrdinaryPhotograph",),
    "HeadHeight": ("LensDistortion",),  # it learnt heads of a document's size
    "ExposureLevel": ("ColourVariety", "FaceShadow"),
}
FACE_THE_CAMERA = "face the camera, with your whole face in view"


def worth_telling(found: Findings, has_lost_landmarks: Array) -> Findings:
    """Of findings that are sorted worst first, given which photos have lost their landmarks."""
    found = _with_one_word_on_landmarks(found, has_lost_landmarks)
    is_for_review = found.where(lambda each: each.verdict is Verdict.REVIEW)
    # A mask hides the mouth: that is one reason to retake the photo, not three.
    found = found.without(_unmeasured(found) & found.beside(~is_for_review))
    for cause, spoilt in _SPOILS.items():
        found = _without_spoilt(found, cause, spoilt)
    return _without_contradiction(_in_profile(_sideways(found)))


def _unmeasured(found: Findings) -> Array:
    return found.where(lambda each: each.limit is not None and each.value is None)


def _with_one_word_on_landmarks(found: Findings, has_lost_landmarks: Array) -> Findings:
    """In place of all that could not be measured without them."""
    if not has_lost_landmarks.any():
        return found
    is_lost = _unmeasured(found) & has_lost_landmarks[found.photos]
    is_told = is_lost & is_first(is_lost, found.photos)
    advice = f"the face's landmarks cannot be found, so {FACE_THE_CAMERA}"
    told = found.changed(
        is_told, reason=Reason.POSE, advice=advice, limit=None, remedy=Remedy.RETAKE
    )
    return told.without(is_lost & ~is_told)


def _without_spoilt(found: Findings, cause: str, spoilt: tuple[str, ...]) -> Findings:
    has_cause = found.beside(found.where(lambda each: cause in (each.reason, each.element)))
    return found.without(has_cause & found.where(lambda each: each.element in spoilt))


def _sideways(found: Findings) -> Findings:
    is_sideways = _beyond(found, "HeadPoseRoll", _SIDEWAYS_DEGREES)
    if not is_sideways.any():
        return found
    is_open = is_sideways
    for advice, (least, most) in ROTATIONS.items():
        is_so = is_open & (least <= found.values) & (found.values <= most)
        found = found.changed(is_so, advice=advice)
        is_open = is_open & ~is_so
    holds = found.where(lambda each: each.reason not in _TURNED_WITH_THE_PICTURE)
    return _led_by(found, is_sideways, holds)


def _in_profile(found: Findings) -> Findings:
    is_turned = _beyond(found, "HeadPoseYaw", _PROFILE_DEGREES)
    if not is_turned.any():
        return found
    holds = found.where(lambda each: each.reason in _WITHOUT_LANDMARKS)
    return _led_by(found.changed(is_turned, advice=FACE_THE_CAMERA), is_turned, holds)


def _beyond(found: Findings, element: str, degrees: float) -> Array:
    is_own = found.where(lambda each: each.element == element)
    return np.asarray(is_own & (abs(found.values) >= degrees))


def _led_by(found: Findings, leads: Array, holds: Array) -> Findings:
    """A photo with a leading finding has that first, and then only those that still hold."""
    kept = np.flatnonzero(leads | holds | ~found.beside(leads))
    ranks = 2 * found.photos + ~leads
    return found.only(kept[np.argsort(ranks[kept], kind="stable")])


def _without_contradiction(found: Findings) -> Findings:
    """A head too small one way and too large the other is in a picture of the wrong shape."""
    closer = found.where(lambda each: each.advice == MOVE_CLOSER.text)
    back = found.where(lambda each: each.advice == MOVE_BACK.text)
    has_both = found.beside(closer) & found.beside(back)
    return found.changed(has_both & (closer | back), advice=CROP_TO_SHAPE)
