"""Let commands share a set of options by taking one dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def with_groups(command: Any) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand the command the instance."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in own if dataclasses.is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [p for p in own if p.name not in groups]
    parameters += [p for each in fields.values() for p in each.values()]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        made = {
            name: groups[name](**{f: given.pop(f) for f in each}) for name, each in fields.items()
        }
        command(**given, **made)

    keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
