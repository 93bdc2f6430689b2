"""Write a file so that nothing that was there before is lost."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

from PIL import Image

from qualitylib.arrays import Array
from qualitylib.errors import InputError
from qualitylib.tables.locations import is_url


def check_target(
    target: Path, inputs: Iterable[str | Path] = (), marks: Iterable[str] = ()
) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written.

    A file of that name must hold the `marks` of an earlier result of the same kind.
    """
    if not is_url(target) and not target.parent.is_dir():
        raise InputError(f"cannot write {target}: the folder {target.parent} does not exist")
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder")
    if target.exists() and any(_same_file(target, each) for each in inputs):
        raise InputError(f"{target} is also an input: choose another name for the output")
    if target.is_file() and target.stat().st_size:
        with target.open("rb") as file:
            ends = file.read(20_000)
            file.seek(max(0, target.stat().st_size - 100_000))  # Parquet names its columns last
            ends += file.read()
        if not all(mark.encode() in ends for mark in marks):
            raise InputError(f"{target} exists and is not a result of this kind: it is left alone")


def _same_file(target: Path, other: str | Path) -> bool:
    if is_url(target) or is_url(other):
        return str(target) == str(other)
    return os.path.exists(other) and target.samefile(other)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `target` when it is complete.

    A different file of that name is kept as NAME.~1~, NAME.~2~ and so on.
    """
    check_target(target)
    name = f".{target.name}.{os.getpid()}.tmp"
    scratch = Path(name) if is_url(target) else target.with_name(name)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file() and target.stat().st_size and _digest(scratch) != _digest(target):
            backups = (target.with_name(f"{target.name}.~{n}~") for n in itertools.count(1))
            target.rename(next(backup for backup in backups if not backup.exists()))
        if is_url(target):
            with scratch.open("rb") as source, target.open("wb") as remote:
                shutil.copyfileobj(source, remote)
        else:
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
