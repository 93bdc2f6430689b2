"""Measured figures beside their targets, as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.evaluation.elements import auc_interval, presence_auc
from qualitylib.evaluation.statistics import Interval, bootstrap, share_interval

MISSED = "**missed**"
_MOST_DIGITS = 8


@dataclass(frozen=True)
class Figure:
    """One measured number.

    Attributes:
        name: What was measured, with its unit.
        value: The number. NaN misses every target.
        interval: Its 95% interval, if it has one.
        at_least: The lowest value that meets the target.
        at_most: The highest value that meets the target.
        digits: How many decimals are shown.
    """

    name: str
    value: float
    interval: Interval | None = None
    at_least: float | None = None
    at_most: float | None = None
    digits: int = 3

    @property
    def cells(self) -> list[str]:
        """Name, value, interval, target, and whether the target is met."""
        value = f"{self.value:z.{self.digits}f}"
        return [self.name, value, self._interval_text(), self._target_text(), self._outcome_text()]

    def _interval_text(self) -> str:
        """With as many more digits as it takes to tell the ends apart."""
        if self.interval is None:
            return ""
        for digits in range(self.digits, _MOST_DIGITS + 1):
            low = f"{self.interval[0]:z.{digits}f}"
            high = f"{self.interval[1]:z.{digits}f}"
            if low != high:
                break
        return f"{low} to {high}"

    def _target_text(self) -> str:
        bounds = []
        if self.at_least is not None:
            bounds.append(f"≥ {round(self.at_least, 4):g}")
        if self.at_most is not None:
            bounds.append(f"≤ {round(self.at_most, 4):g}")
        return ", ".join(bounds)

    def _outcome_text(self) -> str:
        if self.at_least is None and self.at_most is None:
            return ""
        high_enough = self.at_least is None or self.value >= self.at_least
        low_enough = self.at_most is None or self.value <= self.at_most
        return "met" if high_enough and low_enough else MISSED


class Target(TypedDict, total=False):
    """The attributes of a `Figure` that are not measured."""

    at_least: float | None
    at_most: float | None
    digits: int


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    rule = ["---"] * len(header)
    lines = []
    for cells in [header, rule, *rows]:
        joined = " | ".join(str(cell) for cell in cells)
        lines.append(f"| {joined} |")
    return "\n".join(lines)


def figure_table(figures: Iterable[Figure]) -> str:
    """A Markdown table with a row for each figure."""
    header = ["Figure", "Value", "95% interval", "Target", ""]
    return table(header, [figure.cells for figure in figures])


def estimate(
    name: str,
    statistic: Callable[..., Any],
    *columns: Iterable[Any],
    people: Sequence[str] | None = None,
    **target: Unpack[Target],
) -> Figure:
    """Measure a statistic, with its 95% interval.

    Args:
        name: The figure's.
        statistic: From the columns, as arrays, to one number.
        *columns: Each has an entry for every image or pair.
        people: Whose each entry is. The bootstrap then draws people, and otherwise entries.
        **target: `at_least`, `at_most` and `digits`, as `Figure` has them.
    """
    arrays = [np.array(list(column)) for column in columns]
    value = float(statistic(*arrays))
    interval = _interval(statistic, arrays, people)
    if np.isnan(interval[0]):
        return Figure(name, value, **target)
    return Figure(name, value, interval, **target)


def _interval(
    statistic: Callable[..., Any], arrays: list[Array], people: Sequence[str] | None
) -> Interval:
    """Rates and AUCs have intervals of their own, which keep a width when nothing is wrong."""
    first = arrays[0]
    if statistic is np.mean and first.dtype == bool and first.ndim == 1:
        return share_interval(first, people)
    if statistic is presence_auc:
        return auc_interval(first, arrays[1], people)
    return bootstrap(statistic, *arrays, groups=people)
