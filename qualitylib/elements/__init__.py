"""The quality elements: one module a family, gathered here in the order of a table's columns."""

import difflib
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from qualitylib.core.errors import InputError
from qualitylib.elements import (
    background,
    camera,
    detail,
    exposure,
    expression,
    faces,
    framing,
    lighting,
    occlusion,
    pose,
    unified,
)
from qualitylib.elements.registry import Element

# Raise this whenever an estimator's output changes: trained models record it.
VERSION = "1"

_FAMILIES = (
    unified,
    faces,
    pose,
    framing,
    exposure,
    lighting,
    background,
    occlusion,
    expression,
    detail,
    camera,
)

ELEMENTS: Mapping[str, Element] = MappingProxyType(
    {element.name: element for module in _FAMILIES for element in module.family.elements}
)


def select(names: Iterable[str] | None) -> tuple[Element, ...]:
    """The named elements in the order given, whatever their letter case; all for None."""
    if names is None:
        return tuple(ELEMENTS.values())
    known = {name.lower(): element for name, element in ELEMENTS.items()}
    chosen = {}
    for name in [names] if isinstance(names, str) else names:
        if (element := known.get(name.strip().lower())) is None:
            close = [known[key].name for key in difflib.get_close_matches(name.lower(), known)]
            hint = f"did you mean {' or '.join(close)}?" if close else "see `facequal elements`"
            raise InputError(f"no element is called {name!r}: {hint}")
        chosen[element.name] = element
    return tuple(chosen.values())
