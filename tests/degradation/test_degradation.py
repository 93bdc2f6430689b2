import tracemalloc

import cv2
import numpy as np
import pytest

from qualitylib.degradation import pixels
from qualitylib.degradation.kinds import KINDS, degrade
from qualitylib.degradation.original import Original
from qualitylib.images import strips
from qualitylib.images.decode import Picture


@pytest.fixture(scope="module")
def large(hopper):
    original = Original(Picture(cv2.resize(hopper, None, fx=3, fy=3)))
    degrade(original, "occlusion", 0)  # finds and aligns the face
    return original


@pytest.mark.parametrize("name", KINDS)
def test_no_kind_holds_more_than_three_images_of_arrays(large, name):
    tracemalloc.start()
    try:
        damaged = degrade(large, name, KINDS[name].levels[-1])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert damaged.rgb.shape == large.rgb.shape
    assert peak < 3.2 * large.rgb.nbytes


@pytest.mark.parametrize("name", KINDS)
def test_strips_give_the_pixels_of_the_whole_image(hopper, name, monkeypatch):
    original = Original(Picture(hopper))
    level = KINDS[name].levels[-1]
    in_strips = degrade(original, name, level, seed=3)
    monkeypatch.setattr(strips, "_STRIP_PIXELS", hopper.size)
    whole = degrade(original, name, level, seed=3)
    assert np.array_equal(in_strips.rgb, whole.rgb)
    assert not np.array_equal(whole.rgb, hopper)


def test_jpeg_2000_in_tiles_does_similar_damage(hopper, monkeypatch):
    whole = cv2.PSNR(pixels.jpeg2000(hopper, 20), hopper)
    monkeypatch.setattr(pixels, "_MAX_UNTILED_PIXELS", 0)
    monkeypatch.setattr(pixels, "_MAX_TILE_SIDE", 300)
    tiled = cv2.PSNR(pixels.jpeg2000(hopper, 20), hopper)
    assert tiled != whole
    assert tiled == pytest.approx(whole, abs=2)
