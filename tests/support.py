"""What tests in every folder share, beside the fixtures of conftest.py."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import qualitylib

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
PORTRAITS = FIXTURES / "portraits"


def portrait(name):
    return np.asarray(Image.open(PORTRAITS / f"{name}.jpg"))


def natives(image, **options):
    return {name: each.native for name, each in qualitylib.assess(image, **options).items()}


def read_rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text), **dialect))


def run_process(*arguments, **options):
    command = [sys.executable, "-m", "facequal", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=120, **options)
