"""Write a file so that nothing that was there before is lost."""

import filecmp
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from qualitylib.errors import InputError


def check_target(target: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written."""
    if not target.parent.is_dir():
        raise InputError(f"cannot write {target}: the folder {target.parent} does not exist")
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder")
    if target.exists() and any(os.path.exists(each) and target.samefile(each) for each in inputs):
        raise InputError(f"{target} is also an input: choose another name for the output")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `target` when it is complete.

    A different file of that name is kept as NAME.~1~, NAME.~2~ and so on.
    """
    check_target(target)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file() and target.stat().st_size and not filecmp.cmp(scratch, target, False):
            backups = (target.with_name(f"{target.name}.~{n}~") for n in itertools.count(1))
            target.rename(next(backup for backup in backups if not backup.exists()))
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
