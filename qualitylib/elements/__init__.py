"""The quality elements: one module a family, gathered in `registry`."""

# Raise this whenever an estimator's output changes, and pin the new vectors.
VERSION = "2"
