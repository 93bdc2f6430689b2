"""Read a profile from a small TOML file."""

import difflib
import math
import os
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from qualitylib.compliance.profile import Limit, PhotoFormat, Profile
from qualitylib.core.errors import InputError
from qualitylib.elements.declaration import Element
from qualitylib.elements.registry import ELEMENTS, available_elements, find_element

FORMAT = 2
FOLDER = Path(__file__).parent / "profiles"
SHIPPED = (
    "icao",
    "icao-child",
    "us",
    "uk",
    "schengen",
    "canada",
    "australia",
    "china",
    "india",
    "enrolment",
    "probe",
)

_MOST_ANCESTORS = 8
_OUTPUT_PIXELS = (32, 8000)
_PROFILE_KEYS: dict[str, type] = {
    "format": int,
    "description": str,
    "extends": str,
    "output": dict,
    "limits": dict,
}
_OUTPUT_KEYS: dict[str, type] = {
    "width_mm": float,
    "height_mm": float,
    "dpi": int,
    "max_kilobytes": float,
    "source": str,
}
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


def load_profile(
    choice: str | os.PathLike[str] = "icao", extra_elements: Iterable[Element] = ()
) -> Profile:
    """Read a profile.

    >>> str(load_profile("icao").limits[1])
    '-5 to 5'
    >>> load_profile("us").output.size
    (600, 600)

    Args:
        choice: The name of one of `profiles`, or the path of a TOML file.
        extra_elements: Your own elements, which the file may then limit.

    Raises:
        InputError: The file cannot be read, or is not a valid profile.
    """
    if choice in SHIPPED:
        return _shipped(str(choice))
    return _read(str(choice), Path(choice), available_elements(extra_elements), depth=0)


def profiles() -> tuple[Profile, ...]:
    """The profiles that come with the library."""
    return tuple(map(_shipped, SHIPPED))


@cache
def _shipped(name: str) -> Profile:
    return _read(name, FOLDER / f"{name}.toml", ELEMENTS, depth=0)


def _read(name: str, path: Path, known: Mapping[str, Element], depth: int) -> Profile:
    try:
        text = path.read_text("utf-8-sig")
        content = tomllib.loads(text)
        _check_format(content)
        parent = _parent(content.get("extends"), path, known, depth)
        limits = _read_limits(content.get("limits", {}), parent, known)
        output = _read_output(content.get("output", {}), parent.output)
    except OSError as error:
        raise InputError(
            f"cannot read the profile {name}: {error.strerror}; ours are {', '.join(SHIPPED)}"
        ) from error
    except UnicodeError as error:
        raise InputError(f"the profile {name} is not UTF-8 text") from error
    except (InputError, tomllib.TOMLDecodeError) as error:
        if depth > 1:
            raise
        raise InputError(f"in the profile {name}: {error}") from error
    return Profile(name, limits, text, content.get("description", ""), output)


def _check_format(content: dict[str, Any]) -> None:
    if content.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise InputError(
            f"it has format {content['format']!r}, and this release knows up to {FORMAT}"
        )
    _check_keys(content, _PROFILE_KEYS)


def _parent(name: str | None, child: Path, known: Mapping[str, Element], depth: int) -> Profile:
    if name is None:
        return Profile("", ())
    if name in SHIPPED:
        return _shipped(name)
    if depth == _MOST_ANCESTORS:
        raise InputError(f"`extends` goes in a circle, or through over {depth} files")
    return _read(name, child.parent / name, known, depth + 1)


def _read_output(table: dict[str, Any], inherited: PhotoFormat | None) -> PhotoFormat | None:
    if not table:
        return inherited
    try:
        _check_keys(table, _OUTPUT_KEYS)
    except InputError as error:
        raise InputError(f"[output] {error}") from error
    values = (vars(inherited) if inherited else {}) | table
    for key in ("width_mm", "height_mm", "dpi"):
        if not 0 < values.get(key, 0) < 10_000:
            raise InputError(f"[output] needs {key} between 0 and 10000")
    output = PhotoFormat(**values)
    least, most = _OUTPUT_PIXELS
    if not least <= min(output.size) <= max(output.size) <= most:
        raise InputError(f"[output] must give sides of {least} to {most} pixels")
    if not output.max_kilobytes > 0:
        raise InputError("[output] needs max_kilobytes above 0")
    return output


def _read_limits(
    tables: dict[str, Any], parent: Profile, known: Mapping[str, Element]
) -> tuple[Limit, ...]:
    limits = dict(parent.by_element)
    own = set()
    for name, table in tables.items():
        element = find_element(name, known)
        if table is False:
            limits.pop(element.name, None)
            continue
        try:
            limit = _read_limit(element, table)
        except InputError as error:
            raise InputError(f"[limits.{name}] {error}") from error
        # Two spellings of one element in one file both hold.
        limits[name + " again" if element.name in own else element.name] = limit
        own.add(element.name)
    if not limits:
        raise InputError("it has no [limits.ELEMENT] tables")
    return tuple(limits.values())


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
