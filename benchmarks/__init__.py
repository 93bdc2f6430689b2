"""Accuracy and speed, measured on the `test` split of the face sets. See docs/benchmarks.md."""

import os

import facequal  # noqa: F401 (one thread a process, as in the command)

# The floor's script imports ONNX Runtime itself.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
