"""An estimator may not drift without a new version."""

import json
import runpy

import pytest
from support import FIXTURES

PINNING = runpy.run_path(str(FIXTURES / "pin_vectors.py"))


def test_the_portraits_keep_their_pinned_vectors():
    pinned = json.loads(PINNING["pinned_file"]().read_text())
    current = PINNING["current_vectors"]()
    assert current.keys() == pinned.keys()
    for portrait, vector in pinned.items():
        assert current[portrait].keys() == vector.keys()
        for name, native in vector.items():
            # The margin is for other processors' rounding.
            expected = None if native is None else pytest.approx(native, rel=2e-3, abs=2e-3)
            assert current[portrait][name] == expected, (
                f"{name} drifted on {portrait}: raise the version and run fixtures/pin_vectors.py"
            )
