"""From embeddings to a paper's table and figure."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from support import FIXTURES

import qualitylib
from qualitylib import InputError, embedding_length, plot_ranking, rank_quality, score_embeddings

SUBJECTS = np.arange(240) // 4


def embedded(seed, noise):
    """Embeddings whose length says how little noise they hold, as MagFace's does."""
    random = np.random.default_rng(seed)
    strengths = np.random.default_rng(0).uniform(0.3, 3, (len(SUBJECTS), 1))
    people = random.normal(size=(60, 32))[SUBJECTS]
    return strengths * people + random.normal(0, noise, people.shape)


@pytest.fixture(scope="module")
def ranking():
    matchers = {"Net_A": embedded(1, 0.6), "Net & B": embedded(2, 0.9)}
    scores = {name: score_embeddings(each, subjects=SUBJECTS) for name, each in matchers.items()}
    algorithms = {
        "dice": np.random.default_rng(3).random(len(SUBJECTS)),
        "length": embedding_length(matchers["Net_A"]),
    }
    return rank_quality(
        {"Made": scores, "LFW": {"Net_A": FIXTURES / "scores.csv"}},
        {"Made": algorithms, "LFW": FIXTURES / "peers.csv"},
        starting_error=0.1,
        replicates=30,
    )


def test_scores_are_cosines_of_every_pair_once():
    vectors = embedded(1, 0.6)[:12]
    scores = score_embeddings(vectors, subjects=pd.Series(SUBJECTS[:12]))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    first, second = (scores[side].cast(int).to_numpy() for side in ("reference", "probe"))
    assert sorted(zip(first, second, strict=True)) == list(
        zip(*np.triu_indices(12, 1), strict=True)
    )
    assert scores["score"].to_numpy() == pytest.approx((units @ units.T)[first, second], abs=1e-5)
    assert scores["mated"].to_list() == (SUBJECTS[first] == SUBJECTS[second]).tolist()


def test_a_sample_of_strangers_keeps_every_mate():
    scores = score_embeddings(embedded(1, 0.6), subjects=SUBJECTS, non_mated=500)
    assert scores["mated"].value_counts().sort("mated").rows() == [(0, 500), (1, 360)]


@pytest.mark.parametrize(
    "arguments",
    [
        {"pairs": [[0, 1, 1], [0, 2, 0]]},
        {"pairs": np.array([[0, 1], [0, 2]]), "mated": [True, False]},
        {"pairs": [["a", "b"], ["a", "c"]], "names": "abc", "subjects": [7, 7, 8]},
        {"pairs": pd.DataFrame({"reference": [0, 0], "probe": [1, 2], "mated": [1, 0]})},
    ],
)
def test_pairs_in_any_form(arguments):
    if "names" in arguments:
        arguments = arguments | {"names": list(arguments["names"])}
    scores = score_embeddings([[3, 4], [4, 3], [0, 1]], **arguments)
    assert scores.select("score", "mated").rows() == [(0.96, 1), (0.8, 0)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give `pairs`"),
        ({"subjects": [1, 2]}, "2 entries for 3 embeddings"),
        ({"pairs": [[0, 3]]}, "rows from 0 to 2"),
        ({"pairs": [[0, 1]], "mated": [1, 0]}, "one flag for each"),
        ({"pairs": [[0, 1]], "names": ["a", "a", "b"]}, "one name"),
        ({"pairs": [[1, 2]], "names": [1, 2, 3]}, "rows or names"),
        ({"pairs": pd.DataFrame({"reference": [0], "probe": [1]}), "mated": [1]}, "has a column"),
    ],
)
def test_shapes_that_do_not_agree_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        score_embeddings([[3, 4], [4, 3], [0, 1]], **arguments)


def test_normalised_embeddings_have_no_length_to_judge():
    with pytest.raises(InputError, match="before normalising"):
        embedding_length(np.eye(3))


def test_the_command_takes_embeddings_with_names(facequal):
    np.save("mine.npy", embedded(1, 0.6))
    pl.DataFrame({"path": [f"{row}.jpg" for row in range(240)], "subject": SUBJECTS}).write_csv(
        "n.csv"
    )
    facequal("match", "mine.npy", "--names", "n.csv", "--lengths", "q.csv", "-o", "s.csv")
    result = qualitylib.evaluate_quality("s.csv", "q.csv", starting_error=0.1, replicates=20)
    assert result.algorithms["EmbeddingLength"].normalised_pauc["0.2"] < 0.7


def test_the_ranking_is_that_of_evaluate_quality(ranking):
    alone = qualitylib.evaluate_quality(
        FIXTURES / "scores.csv",
        FIXTURES / "peers.csv",
        pair="min",
        starting_error=0.1,
        replicates=5,
    )
    for row in ranking.table.filter(data_set="LFW").iter_rows(named=True):
        expected = alone.algorithms[row["algorithm"]].normalised_pauc["0.2"]
        assert row["low"] < row["normalised_pauc"] == pytest.approx(expected)
    made = ranking.table.filter(data_set="Made", rank=1)
    assert made.select("matcher", "algorithm").rows() == [
        ("Net_A", "length"),
        ("Net & B", "length"),
    ]


def test_the_table_for_a_paper(ranking, tmp_path):
    ranking.to_csv(tmp_path / "table.csv")
    assert pl.read_csv(tmp_path / "table.csv").columns == ranking.table.columns
    lines = ranking.to_latex(digits=1).splitlines()
    assert r"Algorithm & Net\_A & Net \& B & Net\_A \\" in lines
    (length,) = (line for line in lines if line.startswith("length"))
    assert length.count("textbf") == 2
    assert length.endswith(r"& \textendash{} \\")


def test_the_figure_takes_labels_and_limits_and_its_legend_covers_nothing(ranking):
    figure = plot_ranking(
        ranking, labels={"length": "Ours", "Made": "Toy", "dice": 40 * "x"}, ylim=(0, 0.3)
    )
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert legend.get_window_extent().width < figure.bbox.width
    assert "Ours" in [text.get_text() for text in legend.get_texts()]
    assert [each.get_title() for each in figure.axes] == [
        "Toy, Net_A",
        "Toy, Net & B",
        "LFW, Net_A",
    ]
    for axes in figure.axes:
        assert axes.get_ylim() == (0, 0.3)
        assert not axes.get_window_extent().overlaps(legend.get_window_extent())


def test_the_figure_goes_on_your_own_axes(ranking):
    figure = Figure()
    axes = figure.subplots(1, 3)
    assert plot_ranking(ranking, axes=axes, styles={"dice": {"color": "k"}}) is figure
    assert axes[0].lines[0].get_color() == "k"
    with pytest.raises(InputError, match="must be 3"):
        plot_ranking(ranking, axes=axes[:2])


def test_a_ranking_has_a_report(ranking, tmp_path):
    qualitylib.report(ranking).save(tmp_path / "ranking.html")
    assert "Net &amp; B" in Path(tmp_path / "ranking.html").read_text("utf-8")


def test_an_error_names_its_data_set():
    with pytest.raises(InputError, match="LFW, Net: "):
        rank_quality({"LFW": {"Net": FIXTURES / "scores.csv"}}, {"LFW": {"few": [1, 2]}})


def area_of(scores, values):
    ranking = rank_quality({"S": {"M": scores}}, {"S": values}, starting_error=0.1, replicates=2)
    return ranking.table["normalised_pauc"][0]


def test_qualities_join_by_their_names_and_never_by_luck():
    vectors = embedded(1, 0.6)
    lengths = np.linalg.norm(vectors, axis=1)
    scores = score_embeddings(pd.DataFrame(vectors).assign(subject=SUBJECTS))
    expected = area_of(score_embeddings(vectors, subjects=SUBJECTS), {"L": lengths})
    assert area_of(scores, {"L": pd.Series(lengths).sort_values()}) == expected
    assert area_of(scores, pd.DataFrame({"L": lengths})) == expected
    evaluation = qualitylib.evaluate_quality(scores, {"L": lengths}, pair="min", starting_error=0.1)
    assert evaluation.algorithms["L"].normalised_pauc["0.2"] == expected
    with pytest.raises(InputError, match="241 values"):
        area_of(scores, {"L": np.append(0, lengths)})

    names = [f"{row * 7 % 240}.jpg" for row in range(240)]
    named = score_embeddings(vectors, names=names, subjects=SUBJECTS)
    assert area_of(named, {"L": dict(zip(names, lengths, strict=True))}) == expected
    with pytest.raises(InputError, match="an array cannot be joined"):
        area_of(named, {"L": lengths})


def test_embeddings_of_a_verification_set_are_in_its_order():
    pairs = qualitylib.VerificationSet("set.bin", (b"",) * 4, (True, False))
    scores = score_embeddings([[3, 4], [4, 3], [0, 1], [1, 0]], pairs)
    assert scores.select("score", "mated").rows() == [(0.96, 1), (0, 0)]
