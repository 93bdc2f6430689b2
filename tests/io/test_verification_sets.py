"""InsightFace's `.bin` files, and the pair lists of well-known sets."""

import contextlib
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import PORTRAITS, read_rows

import qualitylib
from qualitylib import InputError, read_pair_list, read_verification_set

IMAGES = [b"\xff\xd8 one", b"\xff\xd8 two", b"\xff\xd8 three", b"\xff\xd8 four"]
ARRAYS = [np.frombuffer(image, np.uint8).reshape(-1, 1) for image in IMAGES]


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("images", [IMAGES, ARRAYS], ids=["bytes", "arrays"])
@pytest.mark.parametrize("flags", [[True, False], np.array([1, 0]), list(np.array([True, False]))])
def test_every_way_in_which_such_files_are_written(tmp_path, protocol, images, flags):
    (tmp_path / "lfw.bin").write_bytes(pickle.dumps((images, flags), protocol))
    found = read_verification_set(tmp_path / "lfw.bin")
    assert found.images == tuple(IMAGES)
    assert found.pairs.rows() == [("lfw.bin#1", "lfw.bin#2", 1), ("lfw.bin#3", "lfw.bin#4", 0)]


def test_python_2_wrote_its_images_as_strings(tmp_path):
    (tmp_path / "old.bin").write_bytes(b"\x80\x02](U\x02\xff\xd8U\x02\xff\xd9e]\x88a\x86.")
    assert read_verification_set(tmp_path / "old.bin").images == (b"\xff\xd8", b"\xff\xd9")


def test_a_pickles_code_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (tmp_path / "trap.bin").write_bytes(pickle.dumps(([Trap(), Trap()], [True])))
    with pytest.raises(InputError, match=r"it would run \w+\.mkdir"):
        read_verification_set(tmp_path / "trap.bin")
    assert not (tmp_path / "sprung").exists()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.integers(0, 400), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_is_read_or_refused(tmp_path, place, junk, is_cut):
    whole = pickle.dumps((ARRAYS, np.array([1, 0])), 4)
    rest = b"" if is_cut else whole[place + len(junk) :]
    (tmp_path / "damaged.bin").write_bytes(whole[:place] + junk + rest)
    with contextlib.suppress(InputError):
        found = read_verification_set(tmp_path / "damaged.bin")
        assert len(found.images) == 2 * len(found.mated)


def test_the_commands_take_a_set_as_images_and_as_pairs(facequal):
    images = [(PORTRAITS / f"{name}.jpg").read_bytes() for name in ("hopper", "collins")]
    Path("set.bin").write_bytes(pickle.dumps((images, [False])))
    facequal("match", "set.bin", "-o", "scores.csv", "--workers", 1)
    (row,) = read_rows(Path("scores.csv").read_text())
    assert (row["reference"], row["probe"], row["mated"]) == ("set.bin#1", "set.bin#2", "0")
    assert float(row["score"]) == pytest.approx(qualitylib.compare(*images).score, abs=1e-4)


def test_cplfw_and_calfw_give_a_pair_on_two_lines(tmp_path):
    lines = ["Ann_Lee_1.jpg 1", "Ann_Lee_2.jpg 1", "Bo_0001.jpg 7", "Bo_0003.jpg 7"]
    lines += ["Ann_Lee_1.jpg 0", "Bo_0001.jpg 0"]
    (tmp_path / "pairs.txt").write_bytes("\r\n".join(lines).encode())
    assert read_pair_list(tmp_path / "pairs.txt").rows() == [
        ("Ann_Lee_1.jpg", "Ann_Lee_2.jpg", 1),
        ("Bo_0001.jpg", "Bo_0003.jpg", 1),
        ("Ann_Lee_1.jpg", "Bo_0001.jpg", 0),
    ]
    (tmp_path / "pairs.txt").write_text("\n".join(lines[1:5]))
    with pytest.raises(InputError, match="differs from the line before"):
        read_pair_list(tmp_path / "pairs.txt")


def test_xqlfw_has_the_layout_of_lfw(tmp_path):
    (tmp_path / "xqlfw_pairs.txt").write_text("10\t300\nAnn\t1\t4\nAnn\t2\tBo\t13\n")
    assert read_pair_list(tmp_path / "xqlfw_pairs.txt").rows() == [
        ("Ann/Ann_0001.jpg", "Ann/Ann_0004.jpg", 1),
        ("Ann/Ann_0002.jpg", "Bo/Bo_0013.jpg", 0),
    ]


def test_cfp_numbers_its_images_in_two_lists(tmp_path):
    for view in ("frontal", "profile"):
        lines = [f"{person} ../Data/Images/00{person}/{view}/01.jpg\n" for person in (1, 2)]
        (tmp_path / f"Pair_list_{view[0].upper()}.txt").write_text("".join(lines))
    fold = tmp_path / "Split/FP/01"
    fold.mkdir(parents=True)
    (fold / "same.txt").write_text("2,2\n")
    (fold / "diff.txt").write_text("1,2\n")
    assert read_pair_list(fold.parent).rows() == [
        ("002/frontal/01.jpg", "002/profile/01.jpg", 1),
        ("001/frontal/01.jpg", "002/profile/01.jpg", 0),
    ]
    (fold / "diff.txt").write_text("1,3\n")
    with pytest.raises(InputError, match="no listed image"):
        read_pair_list(fold.parent)
