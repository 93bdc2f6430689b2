import io

import numpy as np
import pytest
from PIL import Image

from qualitylib.images.sampling import Pyramid
from qualitylib.matching import duplicates


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(duplicates, "_BLOCK", 7)


def units(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 64))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_a_fingerprint_survives_shrinking_and_recoding(hopper, collins):
    buffer = io.BytesIO()
    Image.fromarray(hopper).resize((170, 200)).save(buffer, "JPEG", quality=30)
    own, copy, other = (
        duplicates.fingerprint(Pyramid(rgb))
        for rgb in (hopper, np.asarray(Image.open(buffer)), collins)
    )
    assert own @ copy > 0.98
    assert abs(own @ other) < 0.3


def test_blank_pictures_are_no_copies_of_each_other():
    blank = duplicates.fingerprint(Pyramid(np.full((90, 90, 3), 200, np.uint8)))
    assert duplicates.first_copies(np.array([blank, blank]), np.zeros((2, 4))).tolist() == [0, 1]


def test_copies_lead_to_the_first_across_blocks():
    prints, faces = units(30, 0), units(30, 1)
    prints[[12, 29, 20]] = prints[3]
    faces[[12, 29]] = faces[3]  # 20 is another person in the same booth
    expected = np.arange(30)
    expected[[12, 29]] = 3
    assert duplicates.first_copies(prints, faces).tolist() == expected.tolist()


def test_the_nearest_of_another_subject_is_that_of_the_whole_matrix():
    faces = units(30, 2)
    subjects = np.arange(30) // 3 - 1
    nearest, scores = duplicates.nearest_of_other_subjects(faces, subjects)
    may_meet = np.tri(30, k=-1, dtype=bool) & (subjects[:, None] != subjects) & (subjects >= 0)
    whole = np.where(may_meet, faces @ faces.T, -1)
    assert scores == pytest.approx(whole.max(axis=1), abs=1e-6)
    assert nearest[6:].tolist() == whole.argmax(axis=1)[6:].tolist()
