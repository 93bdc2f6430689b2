"""The record of a long run: a line for each finished input, so that the run can go on."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from qualitylib.errors import InputError
from qualitylib.tables.inputs import Input
from qualitylib.tables.locations import is_url

FORMAT = 1


def fingerprint(inputs: Iterable[Input]) -> str:
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(
            os.fsencode(f"{item.path}\0{item.subject}\0") + os.fsencode(item.source) + b"\0"
        )
    return digest.hexdigest()


class Journal:
    """OUTPUT.part: the run's settings, then its results. `done` counts the finished inputs."""

    def __init__(self, output: Path, settings: Mapping[str, object], resume: bool) -> None:
        name = f"{output.name}.part"
        self.path = Path(name) if is_url(output) else output.with_name(name)
        header = json.loads(
            json.dumps({"journal": FORMAT, "output": output.name, **settings}, default=str)
        )
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        self._file = os.fdopen(descriptor, "r+b")
        try:
            self.done = self._recover(header, resume)
        except BaseException:
            self._file.close()
            raise

    def _recover(self, header: dict[str, Any], resume: bool) -> int:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise InputError(f"another run is writing {self.path}") from error
        start = b'{"journal"'
        if not start.startswith(self._file.read(len(start))):
            raise InputError(f"{self.path} is in the way, and is not the record of a run")
        first, end, done = None, 0, -1
        for entry, end in self._entries():  # noqa: B007 (the last one's end is wanted)
            first, done = first or entry, done + 1
        if done < 1:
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
            self.add(header)
        return max(done, 0)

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

    def add(self, entry: object) -> None:
        self._file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
        self._file.flush()

    def results(self) -> Iterator[Any]:
        entries = self._entries()
        next(entries)
        return (entry for entry, _ in entries)

    def close(self, *, finished: bool) -> None:
        try:
            self._file.close()
        finally:
            if finished:
                self.path.unlink()
