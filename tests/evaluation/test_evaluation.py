"""The mathematics against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from qualitylib import InputError
from qualitylib.evaluation.comparisons import Comparisons, Matrix
from qualitylib.evaluation.elements import count_accuracy, presence_accuracy, value_accuracy
from qualitylib.evaluation.identification import normalised, search, z_score
from qualitylib.evaluation.ranking import rank_algorithms
from qualitylib.evaluation.rates import Verification
from qualitylib.evaluation.reject import LIMITS, bootstrap_paucs, error_versus_reject
from qualitylib.evaluation.statistics import bootstrap_weights, spearman
from qualitylib.evaluation.thresholds import Calibration, ThresholdRule

tied = st.lists(st.integers(0, 12).map(float), min_size=1, max_size=40).map(np.array)


@given(tied, tied)
def test_corners_trace_the_whole_curve(mated, non_mated):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("qualitylib.evaluation.corners._BLOCK", 4)
        scores = Verification(mated=mated, non_mated=non_mated)
        corners = scores.det()
        every = scores.det(every_score=True)
    for threshold, fmr, fnmr in zip(corners.thresholds, corners.fmr, corners.fnmr, strict=True):
        assert fmr == (non_mated >= threshold).mean()
        assert fnmr == (mated < threshold).mean()
    assert (np.diff(corners.thresholds) > 0).all()
    between = np.interp(every.fnmr - every.fmr, corners.fnmr - corners.fmr, corners.fnmr)
    assert between == pytest.approx(every.fnmr)
    wins = (mated[:, None] > non_mated).mean() + (mated[:, None] == non_mated).mean() / 2
    assert scores.auc == pytest.approx(wins)
    assert scores.eer.interpolated == pytest.approx(
        np.interp(0, every.fnmr - every.fmr, every.fnmr)
    )


@given(tied, tied, st.floats(0, 1))
def test_threshold_at_fmr(mated, non_mated, share):
    fmr = round(share * len(non_mated)) / len(non_mated)
    candidates = [*mated, *non_mated, np.inf]
    expected = min(score for score in candidates if (non_mated >= score).mean() <= fmr)
    assert Verification(mated=mated, non_mated=non_mated).at_fmr(fmr).threshold == expected
    distances = Verification(mated=-mated, non_mated=-non_mated, distance=True)
    assert distances.at_fmr(fmr).threshold == -expected

    scores = np.concatenate([mated, non_mated])
    images = np.arange(len(scores))
    comparisons = Comparisons(scores, images < len(mated), images, images)
    calibration = Calibration(comparisons, ThresholdRule(fmr=fmr))
    assert calibration.threshold == expected


def test_failures_never_match():
    scores = Verification(mated=[np.nan, 5], non_mated=[np.nan, 1])
    assert (scores.at_fmr(1).threshold, scores.at_fmr(1).fnmr) == (1, 0.5)
    assert scores.at_threshold(-np.inf).fmr == 0.5
    assert scores.det().thresholds.tolist() == [1, 5, np.inf]


def test_an_unresolved_fmr_is_refused():
    with pytest.raises(InputError, match="at least 10000 non-mated comparisons, and there are 500"):
        Verification(mated=[1], non_mated=np.zeros(500)).at_fmr(0.0001)


@given(
    st.lists(st.tuples(st.integers(0, 6), st.booleans()), min_size=1, max_size=40), st.floats(0, 1)
)
def test_reject_points(rows, fraction):
    quality, errors = map(np.array, zip(*rows, strict=True))
    point = error_versus_reject(quality=quality, errors=errors).after_rejecting(fraction)
    lowest_kept = max(level for level in quality if (quality < level).mean() <= fraction + 1e-12)
    kept = quality >= lowest_kept
    assert point.rejected == pytest.approx(1 - kept.mean())
    assert point.error == pytest.approx(errors[kept].mean())
    assert point.isrr == pytest.approx((~kept & ~errors).mean())
    assert point.isar == pytest.approx((kept & errors).mean())


@pytest.mark.parametrize("seed", range(5))
def test_searches_and_normalisation(seed):
    random = np.random.default_rng(seed)
    scores = random.integers(0, 9, (12, 12)).astype(float)
    subjects = random.integers(0, 8, 12)
    images = np.arange(12)
    matrix = Matrix(scores, queries=images, targets=images, subjects=subjects, captures=images)
    ranks = []
    tops = []
    for query in images:
        mates = (subjects == subjects[query]) & (images != query)
        others = subjects != subjects[query]
        if mates.any():
            ranks.append(1 + (scores[query, others] >= scores[query, mates].max()).sum())
        else:
            tops.append(scores[query, others].max())
    (block,) = matrix.blocks()
    for found in (search(matrix), search(block[random.permutation(len(block))])):
        assert found.ranks.tolist() == ranks
        assert found.mateless_tops.tolist() == tops
    expected = stats.zscore(scores[images[:, None] != images].reshape(12, 11), axis=1)
    assert normalised(block, z_score).scores == pytest.approx(expected.ravel())


class Population:
    """Four probes a person, whose true quality moves their mated score."""

    def __init__(self, people):
        self.random = np.random.default_rng(0)
        images = np.arange(4 * people)
        self.subjects = images // 4
        self.quality = self.random.normal(size=len(images))
        scores = self.quality + self.random.normal(size=len(images))
        self.comparisons = Comparisons(scores, np.ones(len(images), bool), images, images)


@pytest.mark.parametrize("count", [40, 600])
def test_a_replicate_equals_repeating_the_drawn_people(count):
    population = Population(count)
    quality = population.quality.round(1)
    is_error = population.comparisons.scores < -1
    calibration = Calibration(population.comparisons, ThresholdRule(threshold=-1))
    areas = bootstrap_paucs({"q": quality}, calibration, population.subjects, replicates=3)["q"]
    for area, drawn in zip(areas, bootstrap_weights(count, 3), strict=True):
        rows = np.repeat(np.arange(4 * count), drawn[population.subjects])
        curve = error_versus_reject(quality=quality[rows], errors=is_error[rows])
        assert area == pytest.approx([curve.normalised_pauc(limit) for limit in LIMITS])


def test_the_ranking_says_which_differences_are_real():
    population = Population(400)
    qualities = {
        "useless": population.random.normal(size=1600),
        "true": population.quality,
        "twin": population.quality + population.random.normal(0, 0.01, 1600),
    }
    calibration = Calibration(population.comparisons, ThresholdRule())
    ranking = rank_algorithms(qualities, calibration, population.subjects, "min", replicates=200)
    assert list(ranking.algorithms)[-1] == "useless"
    assert ranking.algorithms["true"].beats == ["useless"]
    assert ranking.starting_error == pytest.approx(0.05)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2))
def test_spearman(rows):
    first, second = np.array([*rows, (6, 6)]).T
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second)[0])


def test_element_metrics():
    angles = value_accuracy([179, 10, np.nan], [-179, 0, 5], penalty_factor=3)
    assert (angles.mae, angles.bias, angles.missing) == (6, 4, 1)
    assert angles.rms == pytest.approx(52**0.5)
    assert angles.penalty == pytest.approx(1 - np.cos(np.radians([6, 30])).mean())
    counts = count_accuracy([1, 2, 1, np.nan], [1, 2, 2, 1])
    assert (counts.accuracy, counts.confusion.tolist()) == (0.5, [[1, 0], [1, 1]])
    glasses = presence_accuracy([0.9, 0.4, 0.1, 0.2, np.nan], [1, 1, 0, 0, 0], threshold=0.5)
    assert glasses.confusion.tolist() == [[2, 1], [1, 1]]
    assert (glasses.auc, glasses.weighted_error) == pytest.approx((2 / 3, 0.9 / 2 + 0.1 / 3))
