"""Each person's best capture."""

import math
from collections.abc import Iterable, Iterator

from qualitylib.assessment.checking import AnyVector, Check, Vector
from qualitylib.core.enums import Status, Verdict
from qualitylib.core.errors import InputError, Setting
from qualitylib.elements.unified import UNIFIED


def require_people(subjects: Iterable[str]) -> None:
    """Refuse several images of which none names its person.

    Raises:
        InputError: Choosing among them would merge strangers.
    """
    count = 0
    for subject in subjects:
        if subject:
            return
        count += 1
    if count > 1:
        raise InputError(
            "nothing says whose photos these are: give each person a folder, or a `subject` in a "
            "manifest; if they all show one person, add ",
            Setting("one_person", True),
        )


def best_of_each(
    checks: Iterable[Check[AnyVector]], *, one_person: bool = False
) -> Iterator[Check[AnyVector]]:
    """One check for each subject, in the order of their first photos.

    The best has the best verdict, then the fewest reasons, then the highest unified score, and
    then comes last. An image with no subject is merged with no other, unless `one_person`.
    """
    best: dict[str | int, Check[AnyVector]] = {}
    for place, check in enumerate(checks):
        person = "" if one_person else check.assessment.subject or place
        if person not in best or _badness(check) <= _badness(best[person]):
            best[person] = check
    yield from best.values()


def _badness(check: Check[Vector]) -> tuple[bool, int, int, float]:
    quality = check.assessment.natives.get(UNIFIED.name)
    return (
        check.assessment.status is not Status.OK,
        list(Verdict).index(check.verdict),
        len(check.reasons),
        -quality if isinstance(quality, float) else math.inf,
    )
