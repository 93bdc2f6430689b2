"""Choose a threshold, once and again in each bootstrap replicate. Scores here are similarities."""

import math
from dataclasses import dataclass, replace

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.evaluation.comparisons import Comparisons, Scores, joined
from qualitylib.evaluation.rates import allowed_errors

DEFAULT_STARTING_ERROR = 0.05
_DEFAULT_FMRS = (0.0001, 0.001, 0.01, 0.1)
_SAMPLE = 20_000


@dataclass(frozen=True)
class ThresholdRule:
    """A fixed threshold, a wanted FMR or a wanted FNMR: at most one of them."""

    threshold: float | None = None
    fmr: float | None = None
    starting_error: float | None = None

    def __post_init__(self) -> None:
        given = [value for value in vars(self).values() if value is not None]
        if len(given) > 1:
            raise InputError("give only one of a threshold, an FMR and a starting error")
        if given and math.isnan(given[0]):
            raise InputError("the threshold, FMR or starting error is not a number")
        if self.starting_error is not None and not 0 < self.starting_error < 1:
            raise InputError(f"a starting error lies between 0 and 1, not {self.starting_error}")

    def settled(self, non_mated: int) -> "ThresholdRule":
        """The rule itself or, if it makes no choice, the default for so many non-mated scores.

        That is the lowest usual FMR that allows ten errors; for fewer scores, the highest usual
        FMR or else 0; and for mated scores alone, a starting error of 5%.
        """
        if self.fmr is not None and not non_mated:
            raise InputError(
                "an FMR needs non-mated comparisons, and there are none: "
                "give a threshold or a starting error"
            )
        if self != ThresholdRule():
            return self
        if not non_mated:
            return ThresholdRule(starting_error=DEFAULT_STARTING_ERROR)
        for fmr in _DEFAULT_FMRS:
            if fmr * non_mated >= 10:
                return ThresholdRule(fmr=fmr)
        is_resolved = _DEFAULT_FMRS[-1] * non_mated >= 1
        return ThresholdRule(fmr=_DEFAULT_FMRS[-1] if is_resolved else 0.0)

    def signed(self, sign: float) -> "ThresholdRule":
        """The rule for similarities, where `sign` is −1 if it was given for distances."""
        return self if self.threshold is None else replace(self, threshold=sign * self.threshold)

    def __str__(self) -> str:
        if self.fmr is not None:
            return f"set for an FMR of {self.fmr:.3g}"
        if self.starting_error is not None:
            return f"set for a starting error of {self.starting_error:g}"
        return "as given"


def threshold_at_error(mated: Array, starting_error: float) -> float:
    """The interpolated quantile of the mated scores; ties can make the FNMR fall short of it."""
    if (completed := mated[mated > -np.inf]).size == 0:
        raise InputError("every mated comparison failed")
    return float(np.quantile(np.maximum(mated, completed.min()), starting_error))


class Calibration:
    """A rule applied to scores. `mated` holds their mated comparisons."""

    def __init__(self, scores: Scores, rule: ThresholdRule) -> None:
        mated, self.non_mated_count = [], 0
        for block in scores.blocks():
            mated.append(block[block.mated])
            self.non_mated_count += len(block) - len(mated[-1])
        self._scores = scores
        self.mated, self.rule = joined(mated), rule.settled(self.non_mated_count)
        if self.rule.fmr is not None:
            allowed = allowed_errors(self.rule.fmr, self.non_mated_count)
            self._tail, self._sample = _tail_and_sample(
                scores, 4 * allowed + 200, self.non_mated_count
            )
            observed = np.concatenate([self._tail.scores, self.mated.scores, [np.inf]])
            self._observed = np.unique(observed[observed > -np.inf])
            self.threshold = self._above(allowed)
        elif self.rule.starting_error is not None:
            self.threshold = threshold_at_error(self.mated.scores, self.rule.starting_error)
            self._order = np.argsort(self.mated.scores)
        else:
            self.threshold = float(self.rule.threshold or 0)

    @property
    def fmr(self) -> float:
        """What the threshold achieves."""
        matches = (((b.scores >= self.threshold) & ~b.mated).sum() for b in self._scores.blocks())
        return float(sum(matches) / (self.non_mated_count or np.nan))

    def refit(self, weights: Array) -> float:
        """The threshold when each image counts as often as its subject was drawn."""
        if self.rule.fmr is not None:
            tail, sample = (
                weights[c.reference] * weights[c.probe] for c in (self._tail, self._sample)
            )
            allowed = self.rule.fmr * self.non_mated_count * sample.mean()
            return self._above(
                min(int(tail.cumsum().searchsorted(allowed, "right")), len(tail) - 1)
            )
        if self.rule.starting_error is not None:
            counts = weights[self.mated.probe][self._order].cumsum()
            place = counts.searchsorted(self.rule.starting_error * counts[-1], "right")
            score = self.mated.scores[self._order[min(place, len(counts) - 1)]]
            return max(float(score), float(np.finfo(np.float32).min))
        return self.threshold

    def _above(self, place: int) -> float:
        """The lowest observed score above the tail's score at this place."""
        rejected = self._tail.scores[place] if place < len(self._tail) else -np.inf
        return float(
            self._observed[
                min(self._observed.searchsorted(rejected, "right"), len(self._observed) - 1)
            ]
        )


def _tail_and_sample(scores: Scores, size: int, count: int) -> tuple[Comparisons, Comparisons]:
    """The highest non-mated comparisons from the top down, and a fair sample of them all."""
    random, samples = np.random.default_rng(0), []
    tails: list[Comparisons] = []
    for block in scores.blocks():
        others = block[~block.mated]
        samples.append(others[random.random(len(others)) < _SAMPLE / count])
        both = joined([*tails, others])
        top = np.argpartition(-both.scores, size)[:size] if len(both) > size else slice(None)
        tails = [both[top]]
    return tails[0][np.argsort(-tails[0].scores)], joined(samples)
