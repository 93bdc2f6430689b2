"""Compare two faces and decide, where a threshold is known."""

import math
from dataclasses import dataclass, replace

import numpy as np

from qualitylib.core.errors import InputError
from qualitylib.face.analysis import Face
from qualitylib.matching.matchers import Matcher, Threshold
from qualitylib.matching.second_stage import second_stage, skin_of
from qualitylib.matching.templates import Enrolled, Templates


@dataclass(frozen=True)
class Comparison:
    """`decision` is `same` or `different`, or None where no threshold is known.

    After the texture check it can also be `lookalike`, or `undetermined` with a `reason`.
    """

    score: float
    decision: str | None
    threshold: float | None
    threshold_source: str | None
    matcher: str
    texture_score: float | None = None
    reason: str = ""


def compare_faces(
    first: Face,
    second: Face,
    matcher: Matcher,
    threshold: float | None = None,
    *,
    texture: bool = False,
) -> Comparison:
    if threshold is not None and math.isnan(threshold):
        raise InputError("the threshold is not a number")
    both = Templates.gather(
        matcher, (Enrolled("", "", matcher.template(f)) for f in (first, second))
    )
    score = round(float(both.pair_scores(np.array([0]), both, np.array([1]))[0]), 6)
    known = matcher.threshold if threshold is None else Threshold(threshold, "as given")
    value, source = (known.value, known.source) if known else (None, None)
    decision = None if value is None else "same" if score >= value else "different"
    result = Comparison(score, decision, value, source, matcher.name)
    return (
        replace(result, **vars(second_stage(score, value, skin_of(first), skin_of(second))))
        if texture
        else result
    )
