"""A profile: limits on native values, read from a small TOML file."""

import difflib
import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qualitylib.core.enums import Reason
from qualitylib.core.errors import InputError
from qualitylib.elements.declaration import Advice, Element
from qualitylib.elements.registry import ELEMENTS, available_elements, find_element

FORMAT = 1
FOLDER = Path(__file__).parent / "profiles"
SHIPPED = ("icao", "enrolment", "probe")

_PROFILE_KEYS: dict[str, type] = {"format": int, "description": str, "limits": dict}
_LIMIT_KEYS: dict[str, type] = {
    "min": float,
    "max": float,
    "tolerance": float,
    "review_only": bool,
    "if_measured": bool,
    "reason": str,
    "advice": str,
    "source": str,
}
_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    bool: "true or false",
    dict: "a table",
}


@dataclass(frozen=True)
class Limit:
    """The range that one element's native value must lie in.

    Attributes:
        element: Its name.
        min: The lowest value that passes.
        max: The highest value that passes.
        tolerance: A value outside by less than this is for review, and not rejected.
        review_only: Any value outside is for review.
        if_measured: A photo passes if it has no such value, as one without EXIF has no lens.
        reason: In place of the element's own.
        advice: In place of the element's own.
        source: Where the limit comes from.
        own_element: The element itself, if it is not one of ours.
    """

    element: str
    min: float = -math.inf
    max: float = math.inf
    tolerance: float = 0.0
    review_only: bool = False
    reason: str = ""
    advice: str = ""
    source: str = ""
    if_measured: bool = False
    own_element: Element | None = field(default=None, repr=False, compare=False)

    @property
    def declaration(self) -> Element:
        """The element that is limited."""
        return self.own_element or ELEMENTS[self.element]

    def advice_for(self, *, too_high: bool) -> Advice:
        """The reason and the remedy for a value on one side of the range.

        Raises:
            InputError: Neither the limit nor its element names a known reason.
        """
        usual = self.declaration.too_high if too_high else self.declaration.too_low
        reason = self.reason or (usual.reason if usual else "")
        if reason not in set(Reason):
            raise InputError(f"needs a reason from: {', '.join(Reason)}")
        text = self.advice or (usual.text if usual else "retake the photo")
        return Advice(Reason(reason), text)

    def __str__(self) -> str:
        if math.isinf(self.min):
            return f"at most {self.max:g}"
        if math.isinf(self.max):
            return f"at least {self.min:g}"
        return f"{self.min:g} to {self.max:g}"


@dataclass(frozen=True)
class Profile:
    """A named set of limits, and the `text` of the file that it was read from."""

    name: str
    limits: tuple[Limit, ...]
    text: str = field(default="", repr=False)


def load_profile(
    choice: str | os.PathLike[str] = "icao", extra_elements: Iterable[Element] = ()
) -> Profile:
    """Read a profile.

    >>> str(load_profile("icao").limits[1])
    '-5 to 5'

    Args:
        choice: `icao`, `enrolment`, `probe`, or the path of a TOML file.
        extra_elements: Your own elements, which the file may then limit.

    Raises:
        InputError: The file cannot be read, or is not a valid profile.
    """
    path = FOLDER / f"{choice}.toml" if choice in SHIPPED else Path(choice)
    known = available_elements(extra_elements)
    try:
        text = path.read_text("utf-8-sig")
        limits = _read_limits(tomllib.loads(text), known)
    except OSError as error:
        raise InputError(
            f"cannot read the profile {choice}: {error.strerror}; ours are {', '.join(SHIPPED)}"
        ) from error
    except UnicodeError as error:
        raise InputError(f"the profile {choice} is not UTF-8 text") from error
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"in the profile {choice}: {error}") from error
    return Profile(str(choice), limits, text)


def _read_limits(content: dict[str, Any], known: Mapping[str, Element]) -> tuple[Limit, ...]:
    if content.get("format", FORMAT) != FORMAT:
        raise InputError(f"it has format {content['format']!r}, and this release knows {FORMAT}")
    _check_keys(content, _PROFILE_KEYS)
    if not content.get("limits"):
        raise InputError("it has no [limits.ELEMENT] tables")
    limits = []
    for name, table in content["limits"].items():
        element = find_element(name, known)
        try:
            limits.append(_read_limit(element, table))
        except InputError as error:
            raise InputError(f"[limits.{name}] {error}") from error
    return tuple(limits)


def _read_limit(element: Element, table: Any) -> Limit:
    if not isinstance(table, dict):
        raise InputError("must be a table with min or max")
    _check_keys(table, _LIMIT_KEYS)
    own_element = None if element.name in ELEMENTS else element
    limit = Limit(element.name, own_element=own_element, **table)
    if math.isinf(limit.min) and math.isinf(limit.max):
        raise InputError("needs min, max or both")
    if not limit.min <= limit.max:
        raise InputError("has min above max")
    if not limit.tolerance >= 0:
        raise InputError("needs a tolerance of 0 or more")
    if math.isfinite(limit.min):
        limit.advice_for(too_high=False)
    if math.isfinite(limit.max):
        limit.advice_for(too_high=True)
    return limit


def _check_keys(table: dict[str, Any], types: dict[str, type]) -> None:
    for key, value in table.items():
        if key not in types:
            choices = difflib.get_close_matches(key, types) or types
            raise InputError(f"{key!r} is not known: use {' or '.join(choices)}")
        allowed = (int, float) if types[key] is float else (types[key],)
        if type(value) not in allowed:
            raise InputError(f"{key} must be {_TYPE_NAMES[types[key]]}, not {value!r}")
