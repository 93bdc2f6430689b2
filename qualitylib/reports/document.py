"""What every evaluation says, before it becomes terminal text, JSON, a page or a plot."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Grid:
    """A table of text. Those that are `detail` stay off the terminal."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    detail: bool = False


@dataclass(frozen=True)
class Plot:
    title: str
    draw: Callable[["Axes"], None]


@dataclass(frozen=True)
class Report:
    title: str
    conclusions: Sequence[str]
    plots: Sequence[Plot]
    grids: Sequence[Grid]
    method: Sequence[str]
    data: Mapping[str, Any] = field(default_factory=dict)


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant digits, and a dash for no value."""
    if value is None or math.isnan(value):
        return "–"
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")


def span(interval: Sequence[float] | None, digits: int = 3) -> str:
    """An interval as text, with as many more digits as it takes to tell its ends apart."""
    if not interval or math.isnan(interval[0]):
        return "no interval"
    low, high = interval
    while number(low, digits) == number(high, digits) and digits < 10:
        digits += 1
    return f"{number(low, digits)} to {number(high, digits)}"


def plain_data(value: Any) -> Any:
    """Results as JSON holds them: no NaN or infinity, and no field that is kept out of `repr`."""
    if dataclasses.is_dataclass(value):
        value = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.repr}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
