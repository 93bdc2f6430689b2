"""A local path, or an fsspec URL such as s3://bucket/key, behind pathlib's methods."""

import re
from pathlib import Path
from typing import cast

from qualitylib.errors import InputError


def is_url(text: object) -> bool:
    return bool(re.match(r"[a-z][a-z0-9]+://", str(text)))


def location(text: str) -> Path:
    if not is_url(text):
        return Path(text)
    try:
        from upath import UPath

        remote = UPath(text)
        remote.fs  # noqa: B018 (loads the protocol's package)
    except (ImportError, ValueError) as error:
        raise InputError(
            f"cannot open {text}: {error}; URLs need the extra qualitylib[cluster]"
        ) from error
    return cast(Path, remote)
