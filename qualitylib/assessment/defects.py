"""What is measurably wrong with a photo, and can be mended."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from qualitylib.core.enums import Reason
from qualitylib.elements.declaration import Element, Measurement
from qualitylib.predictor.causes import sound_scalar

# These say that detail is lost, and others say how.
_SUMMARIES = ("Sharpness", "Resolution")

MOST_NAMED = 4  # defects in one explanation
UNEXPLAINED = "unexplained"
# Nobody can act on it, but it recovers when the defect behind it is mended.
SIDE_EFFECT = "LandmarkConfidence"


def shows_defect(element: Element, scalar: int | None) -> bool:
    """Whether this scalar is a defect. An element with no `cause` or no scalar shows none."""
    if element.cause is None or scalar is None:
        return False
    return scalar < sound_scalar(element)


def defects(
    vector: Mapping[str, Measurement], known: Mapping[str, Element]
) -> dict[Reason, list[Measurement]]:
    """For each kind of defect in a vector, the measurements that show it.

    One defect shows in several elements, as blur does in Sharpness, Defocus and Resolution.
    """
    found = defaultdict(list)
    for name, measurement in vector.items():
        element = known.get(name)
        if element and element.cause and shows_defect(element, measurement.scalar):
            found[element.cause].append(measurement)
    return dict(found)


def most_telling(measurements: Sequence[Measurement], cost: Callable[[str], float]) -> str:
    """The element that names a defect: the costliest, or in place of a summary the worst other."""
    worst_first = sorted(measurements, key=lambda measurement: measurement.scalar or 0)
    names = [measurement.name for measurement in worst_first]
    costliest = max(names, key=cost)
    if costliest not in _SUMMARIES:
        return costliest
    return next((name for name in names if name not in _SUMMARIES), costliest)
