"""The record of a long run: a line for each finished input, so that the run can go on."""

import hashlib
import json
import os
import sys
from array import array
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from qualitylib.batch.parts import stamp
from qualitylib.batch.pool import Finished
from qualitylib.core.errors import InputError
from qualitylib.core.locations import is_url
from qualitylib.io.inputs import Input

FORMAT = 2


def fingerprint(inputs: Iterable[Input]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(
            os.fsencode(f"{item.path}\0{item.subject}\0") + os.fsencode(item.source) + b"\0"
        )
    return digest.hexdigest()


class Journal:
    """OUTPUT.part: the run's settings, then a line for each finished input.

    A line holds the input's place, the stamp of its file, and its results. A later line for the
    same place replaces an earlier one.
    """

    def __init__(self, output: Path, settings: Mapping[str, object], resume: bool) -> None:
        name = f"{output.name}.part"
        self.path = Path(name) if is_url(output) else output.with_name(name)
        header = json.loads(
            json.dumps({"journal": FORMAT, "output": output.name, **settings}, default=str)
        )
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        self._file = os.fdopen(descriptor, "r+b")
        try:
            self._starts = array("q")  # of each place's line
            self._recover(header, resume)
        except BaseException:
            self._file.close()
            raise

    def _recover(self, header: dict[str, Any], resume: bool) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise InputError(f"another run is writing {self.path}") from error
        start = b'{"journal"'
        if not start.startswith(self._file.read(len(start))):
            raise InputError(f"{self.path} is in the way, and is not the record of a run")
        first, end = None, 0
        for entry, line_end in self._entries():
            if first is None:
                first = entry
            else:
                self._index(entry[0], end)
            end = line_end
        if not self._starts:
            end = 0
        elif not resume:
            raise InputError(f"{self.path} holds an unfinished run: add --resume, or delete it")
        elif first and (changed := [key for key in header if first.get(key) != header[key]]):
            raise InputError(
                f"cannot resume: the run in {self.path} had other {', '.join(changed)}"
            )
        self._file.seek(end)
        self._file.truncate()
        if not end:
            self._write(header)

    def _index(self, place: int, start: int) -> None:
        self._starts[place : place + 1] = array("q", [start])

    def _entry(self, place: int) -> Any:
        self._file.seek(self._starts[place])
        return json.loads(self._file.readline())

    def outdated(self, inputs: Iterable[Input]) -> set[int]:
        """The places of recorded inputs that failed, or whose file has changed since."""
        places = set()
        for place, item in zip(range(self.recorded), inputs, strict=False):
            _, recorded_stamp, _ = self._entry(place)
            if not recorded_stamp or recorded_stamp != stamp(item):
                places.add(place)
        return places

    @property
    def recorded(self) -> int:
        return len(self._starts)

    def _entries(self) -> Iterator[tuple[Any, int]]:
        """Each whole line and where it ends; a stop may have cut the last one short."""
        self._file.seek(0)
        end = 0
        for line in self._file:
            try:
                entry = json.loads(line)
            except ValueError:
                return
            if not line.endswith(b"\n"):
                return
            end += len(line)
            yield entry, end

    def add(self, place: int, finished: Finished[Any]) -> None:
        self._index(place, self._file.seek(0, os.SEEK_END))
        self._write([place, finished.stamp, finished.results])

    def _write(self, entry: object) -> None:
        self._file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def results(self) -> Iterator[Any]:
        return (self._entry(place)[2] for place in range(self.recorded))

    def close(self, *, finished: bool) -> None:
        try:
            self._file.close()
        finally:
            if finished:
                self.path.unlink()
