"""LiteRT writes one `INFO:` line to standard error as it starts, and has no switch for that."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_hide = threading.Event()


def hide_startup_notice() -> None:
    """Allow standard error to be closed off while the first LiteRT network loads.

    Whatever another thread writes in those milliseconds is lost, so this is only for a program
    that owns its process, as the command and the workers do. Otherwise the stream is left alone.
    """
    _hide.set()


@contextmanager
def loading_litert() -> Iterator[None]:
    """Load a network inside this, so that the notice is hidden if that was asked for."""
    if not _hide.is_set():
        yield
        return
    _hide.clear()  # the notice comes once a process
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as null:
            os.dup2(null.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
