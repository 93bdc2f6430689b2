"""Shipped weights, their cards, and the one place that runs a network (`runtime`)."""

from pathlib import Path

FOLDER = Path(__file__).parent


def preload() -> None:
    """Load MediaPipe's networks for this thread now, and not at the first image.

    When a process loads its first network, LiteRT writes one `INFO:` line to the C standard
    error, and its Python package has no switch for that. The library leaves the stream alone.
    A program that owns its process can silence the stream around this call. The line does not
    come again, in any thread.
    """
    from qualitylib.models import runtime  # so that reading FOLDER imports no runtime

    for name in runtime.LITERT_NETWORKS:
        runtime.litert_network(name)
