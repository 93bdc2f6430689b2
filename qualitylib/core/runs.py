"""Entries that belong to groups. Groups are numbers from 0, with one for each entry."""

from itertools import pairwise

import numpy as np

from qualitylib.core.arrays import Array


def earliest_alike(labels: Array, groups: Array) -> Array:
    """For each entry, the place of the first in its group with its label, a number from 0.

    >>> earliest_alike(np.array([7, 3, 7, 7]), groups=np.array([0, 0, 0, 1])).tolist()
    [0, 1, 0, 3]
    """
    span = labels.max(initial=0) + 1
    keys = groups * span + labels
    earliest = np.full((groups.max(initial=0) + 1) * span, len(keys), np.int32)
    np.minimum.at(earliest, keys, np.arange(len(keys), dtype=np.int32))
    return np.asarray(earliest[keys])


def is_first(labels: Array, groups: Array) -> Array:
    """Marks the entries that are the first in their group with their label."""
    return np.asarray(earliest_alike(labels, groups) == np.arange(len(labels)))


def joined(separator: str, texts: list[str], groups: Array, count: int) -> list[str]:
    """The texts of each of `count` groups as one. The groups must be in order.

    >>> joined(";", ["a", "b", "c"], groups=np.array([0, 0, 2]), count=3)
    ['a;b', '', 'c']
    """
    starts = groups.searchsorted(np.arange(count + 1)).tolist()
    return [separator.join(texts[start:end]) for start, end in pairwise(starts)]
