"""What tests in every folder share, beside the fixtures of conftest.py."""

import csv
import io
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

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


def put_photos(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PORTRAITS / "hopper.jpg", path)


def iso_19794(images):
    blocks = [struct.pack(">IH", 40 + len(image), 1) + bytes(34) + image for image in images]
    return (
        b"FAC\x00010\x00"
        + struct.pack(">IH", 14 + sum(map(len, blocks)), len(images))
        + b"".join(blocks)
    )


def with_exif(rgb, **tags):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: tags[name] for name in tags})
    Image.fromarray(rgb).save(buffer, "JPEG", exif=exif, quality=95)
    return buffer.getvalue()
