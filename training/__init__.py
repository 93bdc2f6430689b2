"""Seeded recipes that rebuild every shipped model from the `fit` split. See docs/training.md."""

import os

import facequal  # noqa: F401 (one thread a process, without which forked workers can hang)

# Before anything imports ONNX Runtime, as the floor's script does by itself.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
