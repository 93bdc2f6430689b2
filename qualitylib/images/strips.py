"""Work on an image a few rows at a time, so that temporary arrays stay small."""

from collections.abc import Iterator

_STRIP_PIXELS = 100_000


def strips(height: int, width: int) -> Iterator[slice]:
    """Slices of rows, from the top, that together cover an image of this size."""
    rows = _STRIP_PIXELS // max(width, 1) + 1
    for top in range(0, height, rows):
        yield slice(top, min(top + rows, height))
