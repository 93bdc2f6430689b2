"""Users' names and paths as text."""

import unicodedata


def label(text: str) -> str:
    """A name in one Unicode form, since macOS and Windows spell the same José differently."""
    return unicodedata.normalize("NFC", text.strip())


def printable(text: str) -> str:
    """Spell out the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
