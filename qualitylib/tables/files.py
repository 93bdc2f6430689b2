"""Write a file so that nothing that was there before is lost."""

import filecmp
import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from PIL import Image

from qualitylib.arrays import Array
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


def derived_name(path: str) -> str:
    """STEM.TAG for a file made from an input. The tag keeps equal names in two folders apart."""
    stem = PurePath(os.fsencode(path).decode(errors="ignore").replace("\\", "/")).stem
    tag = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    return f"{stem[:45].lstrip('.-') or 'image'}.{tag}"


def save_png(rgb: Array, target: Path) -> None:
    with replacing(target) as scratch:
        Image.fromarray(rgb).save(scratch, "PNG", compress_level=1)
