"""Shipped weights, their cards, and the one place that runs a network (`runtime`)."""

from pathlib import Path

FOLDER = Path(__file__).parent
