"""Write pictures that show faces."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from PIL import Image

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.core.files import replacing
from qualitylib.core.locations import is_url, location


def prepare_folder(folder: str | os.PathLike[str], inputs: Iterable[Path]) -> Path:
    """Make a private local folder, and give its absolute path.

    Raises:
        InputError: It is remote, a file, or inside one of the folders of `inputs`.
    """
    place = location(os.fspath(folder))
    if is_url(place) or place.is_file():
        raise InputError(f"{folder} is not a local folder")
    place = place.resolve()
    for searched in inputs:
        if not is_url(searched) and place.is_relative_to(searched.resolve()):
            raise InputError(
                f"images written to {folder} would become inputs: put them outside {searched}"
            )
    place.mkdir(0o700, parents=True, exist_ok=True)
    return place


def derived_name(path: str) -> str:
    """STEM.TAG for a file made from an input. The tag keeps equal names in two folders apart."""
    encoded = os.fsencode(path)
    file, mark, time = encoded.decode(errors="ignore").replace("\\", "/").partition("#t=")
    stem = PurePath(file).stem
    if mark and re.fullmatch(r"[\d.]+", time):
        stem = f"{stem[:34]}.{time}s"
    tag = hashlib.sha256(encoded).hexdigest()[:8]
    return f"{stem[:45].lstrip('.-') or 'image'}.{tag}"


def save_png(rgb: Array, target: Path) -> None:
    """Write a PNG that only its owner can read."""
    with replacing(target, private=True) as scratch:
        Image.fromarray(rgb).save(scratch, "PNG", compress_level=1)


def save_private(content: bytes, target: Path) -> None:
    """Write a file that only its owner can read."""
    with replacing(target, private=True) as scratch:
        scratch.write_bytes(content)
