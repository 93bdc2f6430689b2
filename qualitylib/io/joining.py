"""Match the images of one table to the rows of another."""

from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np
import polars as pl

from qualitylib.core.arrays import Array
from qualitylib.core.errors import InputError
from qualitylib.io.inputs import IMAGE_SUFFIXES

Key: TypeAlias = Literal["path", "name", "stem"]

# Only an image's extension goes, so that "J.Smith_01" and "J.Smith_01.jpg" have one stem.
_EXTENSION = rf"(?i)\.({'|'.join(suffix[1:] for suffix in sorted(IMAGE_SUFFIXES))})$"


def keys_of(paths: pl.Series, key: Key = "path") -> pl.Series:
    """Paths without what Windows, macOS or a leading `./` would change, cut down to `key`."""
    keys = paths.str.replace_all("\\", "/", literal=True).str.replace(r"^(\./)+", "")
    keys = keys.str.normalize("NFC")
    if key != "path":
        keys = keys.str.replace(r"^.*/", "")
    return keys.str.replace(_EXTENSION, "") if key == "stem" else keys


def places_in(wanted: pl.Series, held: pl.Series) -> Array:
    """The first place of each wanted text among the held ones; -1 where it is absent."""
    index = held.to_frame("key").with_row_index().unique("key", keep="first")
    found = wanted.to_frame("key").join(index, "key", "left", maintain_order="left")["index"]
    return found.cast(pl.Int64).fill_null(-1).to_numpy()


def join(
    wanted: pl.Series, held: pl.Series, key: Key, files: tuple[Path, Path], *, whole: bool = False
) -> Array:
    """For each wanted path, its place among the held ones, or -1.

    Refuses keys that stand for two images, and tables that do not meet (or, if `whole`, that
    leave any wanted path out).
    """
    for paths, file in zip((wanted, held), files, strict=True):
        if clash := _collision(paths, key):
            raise InputError(f"--key {key} cannot tell {clash[0]!r} from {clash[1]!r} in {file}")
    places = places_in(keys_of(wanted, key), keys_of(held, key))
    lost = wanted.filter(places < 0)
    if len(lost) == len(wanted) or (len(lost) and (whole or _better_key(wanted, held, len(lost)))):
        better = _better_key(wanted, held, len(lost))
        raise InputError(
            f"{len(lost)} of {len(wanted)} images in {files[0]} join no row of {files[1]}: "
            f"the first has {_examples(lost)} and the second has {_examples(held)}; "
            + (f"--key {better} would join them" if better else "no --key joins more of them")
        )
    return places


def _collision(paths: pl.Series, key: Key) -> list[str]:
    if key == "path":
        return []
    distinct = keys_of(paths).unique(maintain_order=True)
    keys = keys_of(distinct, key)
    twice = keys.filter(keys.is_duplicated())
    return distinct.filter(keys == twice[0]).to_list() if len(twice) else []


def _better_key(wanted: pl.Series, held: pl.Series, lost: int) -> str | None:
    losses = {
        key: int((places_in(keys_of(wanted, key), keys_of(held, key)) < 0).sum())
        for key in get_args(Key)
        if not _collision(wanted, key) and not _collision(held, key)
    }
    best = min(losses, key=losses.__getitem__)
    return str(best) if losses[best] < lost else None


def _examples(paths: pl.Series) -> str:
    return ", ".join(map(repr, paths.head(2))) or "nothing"


def number_images(references: pl.Series, probes: pl.Series) -> tuple[pl.Series, Array, Array]:
    """The distinct images, and the number of each reference and probe among them."""
    written = pl.concat(
        [each.unique(maintain_order=True).alias("") for each in (references, probes)]
    )
    keys = keys_of(written)
    distinct = keys.is_first_distinct()
    numbers = places_in(keys, keys.filter(distinct)).astype(np.int32)
    reference, probe = (numbers[places_in(each, written)] for each in (references, probes))
    return written.filter(distinct), reference, probe
