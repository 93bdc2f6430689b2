"""Turn the arguments of `facequal match` into templates, making each one once."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from facequal.batch_options import BatchArguments, with_standard_input
from facequal.matcher_options import MatcherChoice
from facequal.terminal import note
from qualitylib.assessment.assessor import Assessor
from qualitylib.batch.enrolling import Enrolling
from qualitylib.batch.journal import journal_beside
from qualitylib.batch.running import run_batch
from qualitylib.core.arrays import Array
from qualitylib.core.errors import NO_FACE_REASON, InputError
from qualitylib.core.locations import location
from qualitylib.face.finding import MainFace
from qualitylib.io.inputs import Input
from qualitylib.io.joining import Key, join, keys_of
from qualitylib.io.listing import Inputs
from qualitylib.io.pairs import MATED, pair_images, read_pairs
from qualitylib.matching.templates import Templates, check_same_matcher

_LISTED_FAILURES = 20


class Enrolment:
    """`sources` are images or stored templates, and must all be of one matcher."""

    def __init__(
        self,
        sources: Sequence[str],
        choice: MatcherChoice,
        subject: MainFace,
        texture: bool,
        running: BatchArguments,
    ) -> None:
        self._made = {s: Templates.load(location(s)) for s in sources if s.lower().endswith(".npz")}
        if texture and (bare := [s for s, stored in self._made.items() if stored.skins is None]):
            raise InputError(
                f"{bare[0]} was saved without --texture: enrol its images again with it"
            )
        self._inputs = {}
        for source in dict.fromkeys(sources):
            if source not in self._made:
                inputs = Inputs(with_standard_input([source]))
                self._inputs[source] = list(inputs)
        names = [templates.matcher for templates in self._made.values()]
        if self._inputs or choice.matcher:
            self._job = Enrolling(Assessor(subject=subject), choice.load(), texture)
            names.append(self._job.matcher.name)
        for name in names:
            check_same_matcher(names[0], name)
        self._running, self._subject, self.unreadable = running, subject, 0

    def templates(self, source: str, store: Path | None = None) -> Templates:
        if source not in self._made:
            self._made[source] = self._enrol(self._inputs[source], store)
        elif store:
            self._made[source].save(store)
        failed = np.flatnonzero((made := self._made[source]).failures != "")
        for row in failed[:_LISTED_FAILURES]:
            note(f"{made.paths[row]}: {made.failures[row]}")
        rate = len(failed) / len(made)
        note(f"{source}: {len(failed)} of {len(made)} images failed to enrol (FTE {rate:.3g}).")
        if 0 < (unnamed := int((made.subjects == "").sum())) < len(made):
            note(f"{source}: {unnamed} images have no subject, so `mated` is empty for them.")
        return made

    def for_pairs(
        self, source: str, file: Path, key: Key, store: Path | None
    ) -> tuple[Templates, tuple[Array, Array, Array | None]]:
        """Templates of the images that the pairs name; each pair's two rows, and whether mated."""
        table = read_pairs(file)
        named, references, probes = pair_images(table)

        def rows_in(paths: Sequence[str] | Array) -> Array:
            held = pl.Series(paths)
            if os.path.isdir(source) and not keys_of(named).is_in(keys_of(held).implode()).any():
                held = pl.Series(
                    [os.path.relpath(path, source) for path in paths]
                )  # as LFW has them
            return join(named, held, key, (file, Path(source)), whole=True)

        if inputs := self._inputs.get(source):
            self._inputs[source] = [inputs[row] for row in rows_in([item.path for item in inputs])]
        templates = self.templates(source, store)
        rows, flag = rows_in(templates.paths), table.find(*MATED)
        mated = table.flags(flag) if flag and (table.text(flag) != "").any() else None
        return templates, (rows[references], rows[probes], mated)

    def _enrol(self, inputs: list[Input], store: Path | None) -> Templates:
        """A run can only be resumed where its templates were asked to be kept."""
        job, running = self._job, self._running
        running = replace(running, resume=running.resume and store is not None)
        settings = {"matcher": job.matcher.name, "subject": self._subject, "texture": job.with_skin}
        with run_batch(
            job, inputs, running.options, store and journal_beside(store), settings
        ) as records:
            templates = Templates.gather(job.matcher, records)
            if store:
                templates.save(store)
                note(f"Wrote {store}.")
        self.unreadable += int((~np.isin(templates.failures, ["", NO_FACE_REASON])).sum())
        return templates
