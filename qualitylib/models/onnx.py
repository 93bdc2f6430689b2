"""Run ONNX networks on one thread, without telemetry."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from qualitylib.core.arrays import Array
from qualitylib.models import FOLDER

# ONNX Runtime reports usage to its maker unless this is set before it starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@cache
def session(path: Path) -> Any:
    """One session serves all threads."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for Windows, which ignores the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def run(name: str, images: Array) -> list[Array]:
    """Outputs of one of our networks for a stack of 8-bit images."""
    return list(session(FOLDER / f"{name}.onnx").run(None, {"images": images}))
