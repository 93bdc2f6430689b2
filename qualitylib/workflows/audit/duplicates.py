"""The duplicates in a gallery, by name."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from qualitylib.core.arrays import Array
from qualitylib.evaluation.statistics import codes
from qualitylib.matching.duplicates import (
    FINGERPRINT_LENGTH,
    first_copies,
    nearest_of_other_subjects,
    same_face_threshold,
)
from qualitylib.workflows.audit.results import Duplicate


def find_duplicates(signatures: Array, paths: Sequence[str], subjects: Array) -> list[Duplicate]:
    """Each photo that is filed twice, then each two subjects with one face, the surest first."""
    templates = signatures[:, FINGERPRINT_LENGTH:]
    firsts = first_copies(signatures[:, :FINGERPRINT_LENGTH], templates)
    copies = defaultdict(list)
    for row in np.flatnonzero(firsts != np.arange(len(firsts))).tolist():
        copies[int(firsts[row])].append(row)

    def named(rows: list[int]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return tuple(paths[row] for row in rows), tuple(subjects[rows].tolist())

    found = [Duplicate("same_photo", *named([first, *rows])) for first, rows in copies.items()]
    people = np.where(subjects == "", -1, codes(subjects))
    if (people < 0).all():
        return found
    told = {
        frozenset(people[[first, row]].tolist()) for first, rows in copies.items() for row in rows
    }
    nearest, scores = nearest_of_other_subjects(templates, people)
    alike = np.flatnonzero(scores >= same_face_threshold(len(paths)))
    for row in alike[np.argsort(-scores[alike], kind="stable")].tolist():
        rows = [int(nearest[row]), row]
        couple = frozenset(people[rows].tolist())
        if couple not in told and firsts[row] != firsts[rows[0]]:
            told.add(couple)
            found.append(Duplicate("same_face", *named(rows), round(float(scores[row]), 4)))
    return found
