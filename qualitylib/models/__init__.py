"""Shipped weights, their cards, and the runtimes that load them."""

from pathlib import Path

FOLDER = Path(__file__).parent
