"""The quality elements: one module a family, gathered in `registry`."""

# Raise this whenever an estimator's output changes, and pin the new vectors.
VERSION = "2"


def estimators_number(version: str | None) -> int | None:
    """The number before any plus sign; None for what is no version of ours."""
    digits = (version or "").partition("+")[0]
    return int(digits) if digits.isdecimal() else None
