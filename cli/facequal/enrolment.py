"""Turn the arguments of `facequal match` into templates, making each one once."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from facequal.matcher_options import MatcherChoice
from facequal.running import Running
from facequal.terminal import note
from qualitylib.arrays import Array
from qualitylib.assessor import Assessor
from qualitylib.batch.enrolling import Enrolling
from qualitylib.errors import InputError
from qualitylib.face.analysis import Subject
from qualitylib.matching.templates import Enrolled, Templates, check_same_matcher
from qualitylib.results import NO_FACE_REASON
from qualitylib.tables.inputs import Input, Inputs
from qualitylib.tables.joining import Key, join, keys_of
from qualitylib.tables.pairs import MATED, PROBE, REFERENCE, read_pairs
from qualitylib.tables.scores import number_images


class Enrolment:
    def __init__(
        self, choice: MatcherChoice, subject: Subject, running: Running, sources: Sequence[str]
    ) -> None:
        self._stored = {s: Templates.load(Path(s)) for s in sources if s.lower().endswith(".npz")}
        self._inputs = {
            s: list(Inputs([s])) for s in dict.fromkeys(sources) if s not in self._stored
        }
        names = [templates.matcher for templates in self._stored.values()]
        if self._inputs or choice.matcher:
            self._job = Enrolling(Assessor(subject=subject), choice.load())
            names.append(self._job.matcher.name)
        for name in names:
            check_same_matcher(names[0], name)
        self._running, self.unreadable = running, 0
        self._made: dict[object, Enrolled] = {}

    def templates(self, source: str) -> Templates:
        return self._reported(
            source,
            self._stored[source] if source in self._stored else self._enrol(self._inputs[source]),
        )

    def for_pairs(
        self, source: str, file: Path, key: Key
    ) -> tuple[Templates, tuple[Array, Array, Array | None]]:
        """Templates of the images that the pairs name; each pair's two rows, and whether mated."""
        table = read_pairs(file)
        if not len(table):
            raise InputError(f"{file} lists no pairs")
        named, references, probes = number_images(
            *(table.text(table.require(*side)) for side in (REFERENCE, PROBE))
        )
        stored, inputs = self._stored.get(source), self._inputs.get(source, [])
        held = pl.Series(stored.paths if stored else [item.path for item in inputs])
        if os.path.isdir(source) and not keys_of(named).is_in(keys_of(held).implode()).any():
            held = pl.Series(
                [os.path.relpath(item.path, source) for item in inputs]
            )  # as LFW lists them
        rows = join(named, held, key, (file, Path(source)), whole=True)
        if stored is None:
            stored, rows = self._enrol([inputs[row] for row in rows]), np.arange(len(rows))
        flag = table.find(*MATED)
        mated = table.flags(flag) if flag and (table.text(flag) != "").any() else None
        return self._reported(source, stored), (rows[references], rows[probes], mated)

    def _enrol(self, inputs: list[Input]) -> Templates:
        new = {item.source: item for item in inputs if item.source not in self._made}
        self._made.update(zip(new, self._running.run(self._job, list(new.values())), strict=True))
        self.unreadable += sum(self._made[each].failure not in ("", NO_FACE_REASON) for each in new)
        blanks = (self._job.failed(item, "") for item in inputs)
        named = (
            replace(self._made[item.source], path=blank.path, subject=blank.subject)
            for item, blank in zip(inputs, blanks, strict=True)
        )
        return Templates.gather(self._job.matcher, named)

    def _reported(self, source: str, templates: Templates) -> Templates:
        failed = np.flatnonzero(templates.failures != "")
        for row in failed[:20]:
            note(f"{templates.paths[row]}: {templates.failures[row]}")
        note(
            f"{source}: {len(failed)} of {len(templates)} images failed to enrol (FTE "
            f"{len(failed) / len(templates):.3g})."
        )
        return templates
