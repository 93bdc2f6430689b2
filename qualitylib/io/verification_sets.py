"""InsightFace's verification sets: a pickle of encoded images, two a pair, and a flag a pair.

No name in the pickle is looked up. The few that such files hold get harmless stand-ins.
"""

import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from qualitylib.core.errors import InputError
from qualitylib.core.locations import location
from qualitylib.io.inputs import Input, suffix_of

if TYPE_CHECKING:
    import polars as pl

_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"((l", b"(]")


@dataclass(frozen=True)
class VerificationSet:
    """Pairs of aligned faces. Pair k is images 2k and 2k + 1.

    Attributes:
        name: The file's.
        images: Each one's encoded bytes, as `assess` takes them with `aligned=True`.
        mated: Whether each pair shows one person.
    """

    name: str
    images: tuple[bytes, ...] = field(repr=False)
    mated: tuple[bool, ...] = field(repr=False)

    @property
    def names(self) -> list[str]:
        """Each image's name in results: NAME#1, NAME#2 and so on."""
        return [f"{self.name}#{number}" for number in range(1, len(self.images) + 1)]

    @property
    def pairs(self) -> "pl.DataFrame":
        """The columns `reference`, `probe` and `mated`."""
        import polars as pl

        names = self.names
        mated = pl.Series(self.mated, dtype=pl.Int64)
        return pl.DataFrame({"reference": names[::2], "probe": names[1::2], "mated": mated})

    def inputs(self) -> Iterator[Input]:
        """The images under their names, for `assess_many` and the like."""
        return map(Input, self.names, self.images)


class _Values:
    """Stands in for a NumPy array, scalar or type, and keeps only the bytes of its values."""

    def __init__(self, *arguments: object) -> None:
        self.content = b""

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if isinstance(state[-1], bytes):  # an array's; a type's state ends in a number
            self._take(state[2], state[-1])

    def _take(self, kind: "_Type", content: bytes) -> "_Values":
        if kind.code not in ("u1", "i1", "b1", "i4", "i8"):
            raise pickle.UnpicklingError(f"it holds an array of the type {kind.code}")
        self.content = bytes(memoryview(content))
        self.item_bytes = int(kind.code[1])
        return self

    def flags(self) -> list[bool]:
        starts = range(0, len(self.content), self.item_bytes)
        return [any(self.content[start : start + self.item_bytes]) for start in starts]


class _Type:
    def __init__(self, code: str | bytes, *arguments: object) -> None:
        self.code = code.decode() if isinstance(code, bytes) else code

    def __setstate__(self, state: object) -> None:
        """Byte order does not matter to bytes and flags."""


_STAND_INS: dict[str, Any] = {
    "ndarray": None,
    "dtype": _Type,
    "_reconstruct": _Values,
    "_frombuffer": lambda content, kind, *_: _Values()._take(kind, content),
    "scalar": lambda kind, content: _Values()._take(kind, content),
}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _STAND_INS:
            return _STAND_INS[name]
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes for Python 2
            return lambda text, _: str.encode(text, "latin-1")
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


def is_verification_set(path: str) -> bool:
    """Whether a file is called .bin and begins as a pickle does."""
    if suffix_of(path) != ".bin" or not location(path).is_file():
        return False
    with location(path).open("rb") as file:
        return file.read(3).startswith(_PICKLE_STARTS)


def read_verification_set(path: str | os.PathLike[str]) -> VerificationSet:
    """Read one of InsightFace's `.bin` files, such as `lfw.bin`, without running any of its code.

    Raises:
        InputError: It is missing or damaged, or holds anything but images and flags.
    """
    place = location(str(path))
    try:
        with place.open("rb") as file:
            images, flags = _Reader(file, encoding="bytes").load()
        contents = tuple(map(_content, images))
        mated = tuple(flags.flags() if isinstance(flags, _Values) else map(_flag, flags))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:  # a damaged pickle fails in many ways
        raise InputError(f"{path} is not a verification set: {error}") from error
    if not mated or len(contents) != 2 * len(mated):
        raise InputError(f"{path} holds {len(contents)} images for {len(mated)} pairs")
    return VerificationSet(place.name, contents, mated)


def _content(image: object) -> bytes:
    if isinstance(image, _Values):
        return image.content
    if isinstance(image, bytes | bytearray):
        return bytes(image)
    raise TypeError(f"an image is a {type(image).__name__}")


def _flag(flag: object) -> bool:
    if isinstance(flag, _Values):
        return any(flag.content)
    if flag in (0, 1):
        return bool(flag)
    raise TypeError("a pair's flag is neither true nor false")
