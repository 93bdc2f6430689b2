import contextlib
import struct
from pathlib import Path

import nistitl
import numpy as np
import pytest
from asn1crypto.parser import emit
from conftest import PORTRAITS, read_rows

from qualitylib import ImageError, assess
from qualitylib.images.containers import face_images, is_container
from qualitylib.images.decode import load_image

FAKES = [b"first image", b"second"]


def iso_19794(images):
    blocks = [struct.pack(">IH", 40 + len(image), 1) + bytes(34) + image for image in images]
    return (
        b"FAC\x00010\x00"
        + struct.pack(">IH", 14 + sum(map(len, blocks)), len(images))
        + b"".join(blocks)
    )


def iso_19794_of_2011(images):
    heads = (
        bytes(14) + b"\x01" + bytes(5) + struct.pack(">H", 1) + bytes(15 + 8 + 11) for _ in images
    )
    bodies = [
        head + struct.pack(">I", len(image)) + image
        for head, image in zip(heads, images, strict=True)
    ]
    blocks = b"".join(struct.pack(">I", 4 + len(body)) + body for body in bodies)
    return b"FAC\x00030\x00" + struct.pack(">IH", 17 + len(blocks), len(images)) + bytes(3) + blocks


def iso_39794(images):
    blocks = b"".join(
        emit(0, 1, 16, emit(2, 1, 1, emit(2, 1, 0, emit(2, 1, 0, emit(2, 0, 0, image)))))
        for image in images
    )
    return emit(1, 1, 5, emit(2, 1, 0, bytes(130)) + emit(2, 1, 1, blocks))


def dg2(images):
    blocks = (
        emit(1, 0, 0x2E, iso_19794(images[:1])),
        emit(1, 1, 0x2E, emit(2, 1, 1, iso_39794(images[1:]))),
    )
    return emit(
        1,
        1,
        21,
        emit(1, 1, 0x61, b"\x02\x01\x02" + b"".join(emit(1, 1, 0x60, block) for block in blocks)),
    )


def transaction(images, kinds=("TATTOO", "FACE", "FACE")):
    message = nistitl.Message()
    message.TOT = "TEST"
    for number, (kind, image) in enumerate(zip(kinds, [b"ink", *images], strict=False)):
        record = nistitl.AsciiRecord(10)
        record.IDC, record._3, record.DATA = number, kind, image
        message += record
    return message.NIST


BUILDERS = [iso_19794, iso_19794_of_2011, iso_39794, dg2, transaction]


@pytest.mark.parametrize("build", BUILDERS)
def test_every_face_is_read_and_every_cut_is_refused(build):
    data = build(FAKES)
    assert is_container(data) and face_images(data) == FAKES
    for length in range(16, len(data)):
        with pytest.raises(ImageError, match="truncated"):
            face_images(data[:length])


@pytest.mark.parametrize("build", BUILDERS)
def test_fuzzing_ends_in_images_or_a_clear_error(build):
    random, refused = np.random.default_rng(0), 0
    for _ in range(1500):
        data = np.frombuffer(build(FAKES), np.uint8).copy()
        places = random.integers(len(data), size=random.integers(1, 5))
        data[places] = random.choice(
            [0, 255, 128, ord("0"), *random.integers(256, size=3)], len(places)
        )
        refused += 1
        with contextlib.suppress(ImageError):
            assert sum(map(len, face_images(data.tobytes()))) < len(data)
            refused -= 1
    assert refused > 100


def test_several_faces_give_several_rows(facequal):
    images = [(PORTRAITS / f"{name}.jpg").read_bytes() for name in ("hopper", "collins")]
    Path("in").mkdir()
    Path("in/chip.bin").write_bytes(dg2(images))
    Path("in/other.bin").write_bytes(b"not a container")
    Path("in/ink.an2").write_bytes(transaction([]))
    assert facequal("score", "in", "-o", "v.csv").status == 0
    rows = read_rows(Path("v.csv").read_text())
    assert [(row["path"], row["status"]) for row in rows] == [
        ("in/chip.bin", "ok"),
        ("in/chip.bin#2", "ok"),
        ("in/ink.an2", "no_face"),
    ]
    (second,) = read_rows(facequal("score", "in/chip.bin#2", "--format", "csv").out)
    assert second == rows[1] and float(second["HeadSize"]) == assess(images[1])["HeadSize"].native
    assert assess("in/chip.bin") == assess(images[0]) and assess("in/ink.an2").status == "no_face"


def test_real_containers(shared):
    folder = shared / "data/containers"
    for row in read_rows((folder / "labels.csv").read_text()):
        data = (folder / row["path"]).read_bytes()
        if row["container"] != "image":
            images = face_images(data)
            assert [data.index(image) for image in images] == [int(row["offset"] or 0)] * int(
                row["face_images"]
            )
        if row["width"]:
            assert load_image(data).rgb.shape == (int(row["height"]), int(row["width"]), 3)
            assert assess(data).status == "ok"
