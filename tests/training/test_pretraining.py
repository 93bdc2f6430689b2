"""The shipped detector, matcher and utility files agree with the networks of their recipes."""

import numpy as np
import pytest
import torch

from qualitylib.models import FOLDER
from qualitylib.models.runtime import onnx_session, run_onnx
from training.pretraining.export import export, shipped_network
from training.pretraining.layers import from_levels


def random_images(height, width):
    return np.random.default_rng(0).integers(0, 256, (2, height, width, 3), dtype=np.uint8)


@pytest.mark.parametrize(
    ("name", "size", "shape"),
    [
        ("detector", (64, 96), (2, 14, 8, 12)),
        ("matcher", (112, 112), (2, 128)),
        ("utility", (112, 112), (2, 68)),
    ],
)
def test_a_shipped_file_loads_into_its_network_and_gives_the_same_output(name, size, shape):
    images = random_images(*size)
    network = shipped_network(name).eval()
    with torch.no_grad():
        expected = network(from_levels(torch.from_numpy(images))).numpy()

    (output,) = run_onnx(name, images)

    assert output.shape == shape
    np.testing.assert_allclose(output, expected, atol=1e-4)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_exporting_a_shipped_network_again_loses_nothing(tmp_path):
    file = tmp_path / "utility.onnx"
    images = random_images(112, 112)

    export(shipped_network("utility"), file)

    (output,) = onnx_session(file).run(None, {"images": images})
    np.testing.assert_array_equal(output, run_onnx("utility", images)[0])
    assert file.stat().st_size == pytest.approx((FOLDER / file.name).stat().st_size, rel=0.05)
