"""Users' names and paths as text."""

import unicodedata


def label(text: str) -> str:
    """A name in one Unicode form, since macOS and Windows spell the same José differently."""
    return unicodedata.normalize("NFC", text.strip())


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def counted(number: int, one: str, several: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "photo"), counted(1200, "photo"), counted(2, "person", "people")
    ('1 photo', '1,200 photos', '2 people')
    """
    return f"{number:,} {one if number == 1 else several or one + 's'}"
