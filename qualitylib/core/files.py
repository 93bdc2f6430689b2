"""Write a file so that nothing that was there before is lost."""

import hashlib
import itertools
import logging
import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qualitylib.core.errors import InputError
from qualitylib.core.locations import is_url, location, store_errors

_OWNER_ALONE = 0o600

_log = logging.getLogger(__name__)


def check_target(
    target: Path, inputs: Iterable[str | Path] = (), marks: Iterable[str] = ()
) -> None:
    """Refuse, before any work is done, an output that cannot or must not be written.

    A file of that name must hold the `marks` of an earlier result of the same kind.
    """
    with store_errors(target):
        _check_target(target, inputs, marks)


def _check_target(target: Path, inputs: Iterable[str | Path], marks: Iterable[str]) -> None:
    if not is_url(target) and not target.parent.is_dir():
        raise InputError(f"cannot write {target}: the folder {target.parent} does not exist")
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {target}: it is a device or a pipe")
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
    other = location(str(other))
    if is_url(target) or is_url(other):
        return str(target) == str(other)
    return os.path.exists(other) and target.samefile(other)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def replacing(target: Path, *, private: bool = False, backup: bool = True) -> Iterator[Path]:
    """Yield a scratch file that becomes `target`, in one step, when it is complete.

    A link keeps its target, and a rewritten file its mode.

    Args:
        target: A local path or a URL.
        private: The content shows or identifies faces. Only its owner may read a new file, or
            one that anybody could read before.
        backup: Keep a different file of that name as NAME.~1~, NAME.~2~ and so on, and log it.
    """
    check_target(target)
    remote = is_url(target)
    if not remote and target.is_symlink():
        target = Path(os.path.realpath(target))
    name = f".{target.name[:40]}.{secrets.token_hex(4)}.tmp"
    scratch = Path(name) if remote else target.with_name(name)
    # Nobody may open the scratch file who could not open the result.
    guarded = private or remote or target.exists()
    scratch.touch(_OWNER_ALONE if guarded else 0o666, exist_ok=False)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        with store_errors(target):
            if backup and _differs(target, scratch):
                _back_up(target, private)
            if remote:
                _upload(scratch, target)
                return
        if target.exists():
            _inherit_access(target, scratch, private)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def _differs(target: Path, scratch: Path) -> bool:
    return target.is_file() and target.stat().st_size > 0 and _digest(target) != _digest(scratch)


def _upload(source: Path, target: Path) -> None:
    with source.open("rb") as content, target.open("wb") as remote:
        shutil.copyfileobj(content, remote)


def _back_up(target: Path, private: bool) -> None:
    """Copy, so that the name is never without a file."""
    names = (target.with_name(f"{target.name}.~{number}~") for number in itertools.count(1))
    copy = next(name for name in names if not name.exists())
    if is_url(target):
        _upload(target, copy)
    else:
        try:
            copy.hardlink_to(target)
        except OSError:  # not every file system has hard links
            shutil.copy2(target, copy)
        _inherit_access(target, copy, private)
    _log.warning("The earlier %s is kept as %s.", target, copy.name)


def _inherit_access(earlier: Path, file: Path, private: bool) -> None:
    before = earlier.stat()
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(file, -1, before.st_gid)
            os.chown(file, before.st_uid, -1)
    exposed = private and before.st_mode & stat.S_IROTH
    with suppress(PermissionError):  # a file system without modes
        file.chmod(_OWNER_ALONE if exposed else stat.S_IMODE(before.st_mode))
