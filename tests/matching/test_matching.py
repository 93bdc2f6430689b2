import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import polars as pl
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from support import PORTRAITS

from qualitylib import Assessor
from qualitylib.images.sampling import transform, view_matrix
from qualitylib.matching.alignment import arcface_matrix
from qualitylib.matching.matchers import load_matcher


@pytest.fixture
def people(facequal):
    for name, folder in (("collins", "people/=collins"), ("hopper", "people/hopper/old")):
        Path(folder).mkdir(parents=True)
        shutil.copy(PORTRAITS / f"{name}.jpg", f"{folder}/1.jpg")
        Image.open(PORTRAITS / f"{name}.jpg").rotate(12).save(f"{folder}/2.png")
    shutil.copy(PORTRAITS / "no_face.jpg", "people/hopper/3.jpg")


def test_alignment_undoes_a_similarity_transform():
    points = np.array(
        [
            [38.2946, 51.6963],
            [73.5318, 51.5014],
            [56.0252, 71.7366],
            [41.5493, 92.3655],
            [70.7299, 92.2041],
        ]
    )
    moved = transform(view_matrix((20, 70), 30, 2.0, 100), points)
    assert transform(arcface_matrix(moved), moved) == pytest.approx(points)


def test_every_way_of_matching_gives_the_same_scores(facequal, people, toy_matcher):
    done = facequal(
        "match", "people", "--matcher", toy_matcher, "-o", "all.csv", "--save-templates", "t.npz"
    )
    assert done.status == 0 and "1 of 5 images failed to enrol" in done.err
    table = pl.read_csv("all.csv")
    assert (len(table), table["mated"].sum(), table["score"].null_count()) == (10, 4, 4)
    assert "'=collins" in table["probe_subject"]
    table.select("reference", "probe").write_csv("pairs.csv")
    facequal("match", "t.npz", "--pairs", "pairs.csv", "-o", "listed.parquet")
    assert pl.read_parquet("listed.parquet")["score"].to_list() == table["score"].to_list()
    facequal("match", "t.npz", "-o", "matrix.npz")
    facequal("match", "t.npz", "--against", "t.npz", "--top", 1, "-o", "top.csv")
    for name in ("all.csv", "matrix.npz", "top.csv"):
        result = json.loads(facequal("evaluate", "matcher", name, "--threshold", 0.9, "--json").out)
        assert result["search"]["cmc"]["1"] == 0.8, name
        assert name == "top.csv" or (result["fnmr"], result["fmr"], result["fte"]) == (0.5, 0, 0.2)


def test_pairs_name_images_within_the_folder(facequal, people, toy_matcher):
    Path("pairs.txt").write_text("hopper/old/1 hopper/old/2 1\n")
    done = facequal(
        "match", "people/hopper", "--pairs", "pairs.txt", "--matcher", toy_matcher, "-o", "s.csv"
    )
    assert done.status == 2 and "--key stem" in done.err
    Path("pairs.txt").write_text("hopper/old/1.jpg hopper/old/2.png 1\n")
    facequal("match", "people", "--pairs", "pairs.txt", "--matcher", toy_matcher, "-o", "s.csv")
    assert pl.read_csv("s.csv").select("probe", "mated").rows() == [("people/hopper/old/2.png", 1)]


def test_templates_of_different_matchers_are_refused(facequal, toy_matcher):
    for scaling in ("raw", "imagenet"):
        more = ["--preprocess", scaling, "--save-templates", f"{scaling}.npz"]
        facequal("match", PORTRAITS / "hopper.jpg", "--matcher", toy_matcher, *more)
    done = facequal("match", "raw.npz", "--against", "imagenet.npz", "-o", "s.csv")
    assert done.status == 2 and "different matchers" in done.err


def test_dlib(collins, hopper):
    matcher = load_matcher("dlib")
    first, turned, other = (
        matcher.template(Assessor().faces(rgb)[0]) for rgb in (hopper, np.rot90(hopper), collins)
    )
    assert np.linalg.norm(first - turned) < 0.2 < 0.6 < np.linalg.norm(first - other)


def test_a_refused_download_names_the_other_choices(facequal, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    done = facequal("match", PORTRAITS, "-o", "s.csv")
    assert done.status == 2 and "--matcher FILE.onnx" in done.err and "--matcher dlib" in done.err


def test_a_file_that_is_no_network(facequal):
    Path("bad.onnx").write_text("hello")
    assert (
        "not an ONNX network"
        in facequal("match", PORTRAITS, "--matcher", "bad.onnx", "-o", "s.csv").err
    )


def test_equal_names_in_two_manifests_are_not_one_image(facequal, people, toy_matcher):
    for folder, name in (("gallery", "1.jpg"), ("probes", "2.png")):
        Path(folder).mkdir()
        shutil.copy(f"people/hopper/old/{name}", f"{folder}/1.jpg")
        Path(folder, "list.csv").write_text("path,subject\n1.jpg,hopper\n")
    facequal(
        "match",
        "probes/list.csv",
        "--against",
        "gallery/list.csv",
        "--top",
        1,
        "--matcher",
        toy_matcher,
        "-o",
        "s.csv",
    )
    assert pl.read_csv("s.csv").select("reference", "probe", "mated").rows() == [
        ("gallery/1.jpg", "1.jpg", 1)
    ]


@pytest.mark.parametrize("spelling", ["absolute", "link", "copy", "templates", "old templates"])
def test_an_image_is_not_its_own_mate(facequal, people, toy_matcher, spelling):
    shutil.rmtree("people/hopper/old")
    matcher = ["--matcher", toy_matcher]
    Path("link").symlink_to("people")
    shutil.copytree("people", "copy")
    facequal("match", "copy", *matcher, "--save-templates", "new.npz")
    with np.load("new.npz") as stored:
        np.savez("old.npz", **{name: stored[name] for name in stored if name != "digests"})
    places = {
        "absolute": Path("people").resolve(),
        "templates": "new.npz",
        "old templates": "old.npz",
    }
    command = ["match", "people", "--against", places.get(spelling, spelling), *matcher]
    facequal(*command, "--top", 1, "-o", "top.csv")
    best = pl.read_csv("top.csv").head(2)
    assert [Path(path).name for path in best["reference"]] == ["2.png", "1.jpg"]
    for name in ("all.csv", "all.npz"):
        facequal(*command, "-o", name)
        result = json.loads(facequal("evaluate", "matcher", name, "--threshold", 0.5, "--json").out)
        # Without a digest, a photo with no face has nothing to be known by.
        assert result["mated"] == (3 if spelling == "old templates" else 2)


def network(name, *steps):
    """The toy matcher after some steps, each an operator and its constant."""
    nodes, source = [], "face"
    for place, (operator, constant) in enumerate(steps):
        value = numpy_helper.from_array(np.array(constant, np.float32))
        nodes.append(helper.make_node("Constant", [], [f"c{place}"], value=value))
        nodes.append(helper.make_node(operator, [source, f"c{place}"], [f"s{place}"]))
        source = f"s{place}"
    pool = {"kernel_shape": [8, 8], "strides": [8, 8]}
    nodes.append(helper.make_node("AveragePool", [source], ["template"], **pool))
    face = helper.make_tensor_value_info("face", TensorProto.FLOAT, [1, 3, 112, 112])
    template = helper.make_tensor_value_info("template", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "toy", [face], [template])
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    Path(name).write_bytes(model.SerializeToString())
    return name


def test_networks_that_scale_their_own_input(facequal, toy_matcher):
    def compare(*options):
        return facequal("compare", PORTRAITS / "hopper.jpg", PORTRAITS / "collins.jpg", *options)

    scaling = network("scaling.onnx", ("Sub", 127.5), ("Mul", 1 / 128))
    assert compare("--matcher", scaling).out == compare("--matcher", toy_matcher).out
    for options in ([scaling, "--preprocess", "arcface"], [network("blind.onnx", ("Mul", 0))]):
        done = compare("--matcher", *options)
        assert done.status == 2 and "cannot tell unlike pictures apart" in done.err


def test_bgr(toy_matcher):
    red = np.full((112, 112, 3), [255, 0, 0], np.uint8)
    plain, swapped = load_matcher(toy_matcher), load_matcher(toy_matcher, bgr=True)
    assert np.array_equal(swapped.embed(red), plain.embed(red[..., ::-1]))
    assert swapped.name != plain.name


def test_compare_mentions_other_faces(facequal, toy_matcher):
    photos = [PORTRAITS / "two_faces.jpg", PORTRAITS / "hopper.jpg"]
    said = facequal("compare", *photos, "--matcher", toy_matcher).out
    assert "two_faces.jpg has 2 faces" in said and "hopper.jpg has" not in said
