"""A profile: limits on native values, read from a small TOML file."""

import difflib
import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qualitylib.compliance.advice import ADVICE, REASONS
from qualitylib.core.errors import InputError
from qualitylib.elements import select

FORMAT = 1
FOLDER = Path(__file__).parent / "profiles"
SHIPPED = ("icao", "enrolment", "probe")

_PROFILE_KEYS = {"format": int, "description": str, "limits": dict}
_LIMIT_KEYS: dict[str, type] = {"min": float, "max": float, "tolerance": float, "review_only": bool}
_LIMIT_KEYS |= {"reason": str, "advice": str, "source": str}
_KINDS = {
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    bool: "true or false",
    dict: "a table",
}


@dataclass(frozen=True)
class Limit:
    """Outside `min`..`max` by less than `tolerance`, or at all if `review_only`, is for review."""

    element: str
    min: float = -math.inf
    max: float = math.inf
    tolerance: float = 0.0
    review_only: bool = False
    reason: str = ""
    advice: str = ""
    source: str = ""

    def explain(self, too_high: bool) -> tuple[str, str]:
        """The reason code and the advice."""
        reason, advice = ADVICE.get(self.element, (("", "retake the photo"),) * 2)[too_high]
        return self.reason or reason, self.advice or advice

    def __str__(self) -> str:
        if math.isinf(self.min):
            return f"at most {self.max:g}"
        return f"at least {self.min:g}" if math.isinf(self.max) else f"{self.min:g} to {self.max:g}"


@dataclass(frozen=True)
class Profile:
    name: str
    limits: tuple[Limit, ...]
    text: str = field(default="", repr=False)


def load_profile(choice: str | Path = "icao") -> Profile:
    """A shipped profile by name, or a TOML file."""
    path = FOLDER / f"{choice}.toml" if choice in SHIPPED else Path(choice)
    try:
        content = tomllib.loads(text := path.read_text("utf-8-sig"))
        if content.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"it has format {content['format']!r}, and this release knows {FORMAT}"
            )
        _check_keys(content, _PROFILE_KEYS, "")
        if not content.get("limits"):
            raise InputError("it has no [limits.ELEMENT] tables")
        limits = tuple(_limit(name, table) for name, table in content["limits"].items())
    except OSError as error:
        raise InputError(
            f"cannot read the profile {choice}: {error.strerror}; ours are {', '.join(SHIPPED)}"
        ) from error
    except UnicodeError as error:
        raise InputError(f"the profile {choice} is not UTF-8 text") from error
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"in the profile {choice}: {error}") from error
    return Profile(str(choice), limits, text)


def _limit(name: str, table: Any) -> Limit:
    (element,), place = select([name]), f"[limits.{name}] "
    if not isinstance(table, dict):
        raise InputError(f"{place}must be a table with min or max")
    _check_keys(table, _LIMIT_KEYS, place)
    limit = Limit(element.name, **table)
    faults = {
        "needs min, max or both": math.isinf(limit.min) and math.isinf(limit.max),
        "has min above max": not limit.min <= limit.max,
        "needs a tolerance of 0 or more": not limit.tolerance >= 0,
        f"needs a reason from: {', '.join(REASONS)}": limit.explain(False)[0] not in REASONS,
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise InputError(place + fault)
    return limit


def _check_keys(table: dict[str, Any], kinds: dict[str, Any], place: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            choices = difflib.get_close_matches(key, kinds) or kinds
            raise InputError(f"{place}{key!r} is not known: use {' or '.join(choices)}")
        if type(value) is not kinds[key] and (kinds[key], type(value)) != (float, int):
            raise InputError(f"{place}{key} must be {_KINDS[kinds[key]]}, not {value!r}")
