"""Run MediaPipe's networks on LiteRT, with one single-threaded interpreter a thread."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from qualitylib.core.arrays import Array
from qualitylib.models import FOLDER

_UNSIGNED, _SIGNED = (np.linspace(low, 1, 256, dtype=np.float32) for low in (0, -1))
_local = threading.local()
_loading = threading.Lock()


@contextmanager
def _quiet_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++ and has no switch for that."""
    with _loading, open(os.devnull, "wb") as null:
        saved = os.dup(2)
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


class _Network:
    def __init__(self, name: str) -> None:
        content = (FOLDER / "mediapipe" / f"{name}.tflite").read_bytes()
        with _quiet_stderr():
            self.interpreter = Interpreter(model_content=content, num_threads=1)
            self.interpreter.allocate_tensors()
        self.input = self.interpreter.tensor(self.interpreter.get_input_details()[0]["index"])
        self.outputs = [output["index"] for output in self.interpreter.get_output_details()]


def run(name: str, rgb: Array, *, signed: bool = False) -> list[Array]:
    """Outputs for one 8-bit image, which is scaled to 0..1, or to -1..1 if `signed`."""
    networks: dict[str, _Network] = _local.__dict__
    if name not in networks:
        networks[name] = _Network(name)
    network = networks[name]
    tensor = network.input()[0]
    cv2.LUT(rgb, _SIGNED if signed else _UNSIGNED, tensor)
    del tensor  # LiteRT refuses to run while a view of its memory is alive
    network.interpreter.invoke()
    return [network.interpreter.get_tensor(index)[0] for index in network.outputs]
