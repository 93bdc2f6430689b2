"""A matcher's weights are known by their checksum."""

import hashlib
from pathlib import Path

from qualitylib.core.errors import InputError

DIGITS_IN_A_NAME = 12


def sha256_of(file: Path) -> str:
    """The file's SHA-256 in hexadecimal.

    Raises:
        InputError: It cannot be read.
    """
    try:
        with file.open("rb") as weights:
            return hashlib.file_digest(weights, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
