"""Loading and running the networks."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import PORTRAITS

from qualitylib.models import runtime
from qualitylib.models.kernel import KernelRegressor


def assess_in_a_new_process(before):
    code = f"{before}; import qualitylib; qualitylib.assess({str(PORTRAITS / 'hopper.jpg')!r})"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)


def test_stderr_is_not_redirected_unasked():
    assert assess_in_a_new_process("import os; del os.dup2").stdout == b""


def test_a_program_can_hide_the_startup_notice():
    before = "from qualitylib.models import notice; notice.hide_startup_notice()"
    assert assess_in_a_new_process(before).stderr == b""


def test_each_thread_has_its_own_litert_network_with_the_same_results():
    view = np.random.default_rng(0).integers(0, 256, (192, 192, 3), dtype=np.uint8)
    network = runtime.litert_network("face_landmark")
    points, _ = runtime.run_litert("face_landmark", view)
    with ThreadPoolExecutor(1) as pool:
        other_network = pool.submit(runtime.litert_network, "face_landmark").result()
        other_points, _ = pool.submit(runtime.run_litert, "face_landmark", view).result()
    assert runtime.litert_network("face_landmark") is network
    assert other_network is not network
    assert points.size == 468 * 3
    np.testing.assert_array_equal(points, other_points)


def test_an_onnx_network_answers_for_each_image():
    points, open_logits = runtime.run_onnx("eyes", np.zeros((3, 32, 48, 3), np.uint8))
    assert points.shape == (3, 17, 2)
    assert open_logits.shape == (3,)


def test_a_kernel_regressor_adds_kernels_a_slope_and_a_constant():
    model = KernelRegressor(
        mean=np.array([1.0]),
        projection=np.array([[2.0]]),
        centres=np.array([[3.0]]),
        weights=np.array([[10.0], [0.5], [7.0]]),
    )
    # The feature 2 is projected to 2, which is 1 from the centre.
    assert model.predict(np.array([[2.0]])).item() == pytest.approx(10 * np.exp(-1) + 1 + 7)
