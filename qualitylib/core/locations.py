"""A local path, or an fsspec URL such as s3://bucket/key, behind pathlib's methods."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from qualitylib.core.errors import InputError

# The defaults wait for many minutes on a store that does not answer.
_STORE_OPTIONS: dict[str, dict[str, Any]] = {
    "s3": {"config_kwargs": {"retries": {"total_max_attempts": 1}, "read_timeout": 10}},
}


def is_url(text: object) -> bool:
    """Whether this names a place by a protocol, `file://` included."""
    return bool(re.match(r"[a-z][a-z0-9]+://", str(text)))


def location(text: str) -> Path:
    """The path of a file or folder. A `file://` URL gives an ordinary local one.

    Raises:
        InputError: The protocol's package is not installed.
    """
    if not is_url(text):
        return Path(text)
    protocol, _, rest = text.partition("://")
    if protocol in ("file", "local"):
        return Path(re.sub(r"^localhost(?=/)|^/(?=[A-Za-z]:)", "", rest))
    try:
        from upath import UPath

        remote = UPath(text, **_STORE_OPTIONS.get(protocol, {}))
        remote.fs  # noqa: B018 (loads the protocol's package)
    except (ImportError, ValueError) as error:
        raise InputError(
            f"cannot open {text}: {error}; URLs need the extra qualitylib[cluster]"
        ) from error
    return cast(Path, remote)


@contextmanager
def store_errors(place: Path) -> Iterator[None]:
    """Turn a remote store's failures, which share no type, into a ConnectionError."""
    try:
        yield
    except (InputError, FileNotFoundError):
        raise
    except Exception as error:
        if not is_url(place):
            raise
        raise ConnectionError(f"cannot reach {place}: {error or repr(error)}") from error
