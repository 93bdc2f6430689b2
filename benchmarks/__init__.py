"""Accuracy and speed, measured on the `test` split of the face sets. See docs/benchmarks.md."""

import training  # noqa: F401 (sets up threads and telemetry)
