import csv
import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from onnx import TensorProto, helper
from PIL import Image

import qualitylib
from facequal.main import main

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "fixtures"
PORTRAITS = FIXTURES / "portraits"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def portrait(name):
    return np.asarray(Image.open(PORTRAITS / f"{name}.jpg"))


def natives(image, **options):
    return {name: each.native for name, each in qualitylib.assess(image, **options).items()}


def read_rows(text, **dialect):
    return list(csv.DictReader(io.StringIO(text), **dialect))


def run_process(*arguments, **options):
    command = [sys.executable, "-m", "facequal", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, timeout=120, **options)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def facequal(capfd, monkeypatch, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["facequal", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("FACEQUAL_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the face sets are not beside this checkout (see docs/training.md)")
    return folder


@pytest.fixture(scope="session")
def collins():
    return portrait("collins")


@pytest.fixture(scope="session")
def hopper():
    return portrait("hopper")


@pytest.fixture(scope="session")
def toy_matcher(tmp_path_factory):
    """An ONNX network whose template is the aligned face at 14 × 14."""
    pool = helper.make_node(
        "AveragePool", ["face"], ["template"], kernel_shape=[8, 8], strides=[8, 8]
    )
    face = helper.make_tensor_value_info("face", TensorProto.FLOAT, [1, 3, 112, 112])
    template = helper.make_tensor_value_info("template", TensorProto.FLOAT, None)
    graph = helper.make_graph([pool], "toy", [face], [template])
    file = tmp_path_factory.mktemp("matcher") / "toy.onnx"
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    file.write_bytes(model.SerializeToString())
    return file
