"""Measured figures beside their targets, as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from qualitylib.evaluation.elements import auc_interval, presence_auc
from qualitylib.evaluation.statistics import bootstrap, share_interval

MISSED = "**missed**"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    interval: tuple[float, float] | None = None
    at_least: float | None = None
    at_most: float | None = None
    digits: int = 3

    @property
    def _interval_text(self) -> str:
        """With as many more digits as it takes to tell the ends apart."""
        if self.interval is None:
            return ""
        for digits in range(self.digits, 9):
            low, high = (f"{end:z.{digits}f}" for end in self.interval)
            if low != high:
                break
        return f"{low} to {high}"

    @property
    def cells(self) -> list[str]:
        bounds = [(s, b) for s, b in (("≥", self.at_least), ("≤", self.at_most)) if b is not None]
        met = all(self.value >= b if sign == "≥" else self.value <= b for sign, b in bounds)
        return [
            self.name,
            f"{self.value:z.{self.digits}f}",
            self._interval_text,
            ", ".join(f"{sign} {round(bound, 4):g}" for sign, bound in bounds),
            "" if not bounds else "met" if met else MISSED,
        ]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def figure_table(figures: Iterable[Figure]) -> str:
    return table(["Figure", "Value", "95% interval", "Target", ""], (f.cells for f in figures))


def estimate(
    name: str,
    statistic: Callable[..., float],
    *columns: Iterable,
    people: Sequence[str] | None = None,
    **target: float,
) -> Figure:
    """A statistic of the columns, with a bootstrap interval over people, or else over rows."""
    arrays = [np.array(list(column)) for column in columns]
    if statistic is np.mean and arrays[0].dtype == bool and arrays[0].ndim == 1:
        interval = share_interval(arrays[0], people)
    elif statistic is presence_auc:
        interval = auc_interval(*arrays, people)
    else:
        interval = bootstrap(statistic, *arrays, groups=people)
    known = None if np.isnan(interval[0]) else interval
    return Figure(name, float(statistic(*arrays)), known, **target)
