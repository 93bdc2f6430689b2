import numpy as np
import pytest

from qualitylib.predictor.trend import Trend, best_share


def test_slopes_are_found_and_a_rising_feature_never_falls():
    random = np.random.default_rng(0)
    features = random.normal(size=(20_000, 4))
    scores = 0.5 + features @ [0.1, -0.05, -0.05, 0]
    features[:, 0] = np.exp(features[:, 0])  # only the rank counts
    features[:, 3] = np.nan
    trend = Trend.fit(features, scores, rising=[True, False, True, False])
    assert trend.slopes == pytest.approx([0.1, -0.05, 0, 0], abs=0.005)
    again = Trend.from_stored(trend.to_stored())
    assert again.predict(np.array([[1, 0, 0, 7]])) == pytest.approx([0.5], abs=0.005)


def test_the_share_goes_to_the_better_prediction():
    random = np.random.default_rng(0)
    scores, one_error, other_error = random.normal(size=(3, 5000))
    assert best_share(scores + one_error, scores + other_error, scores) == pytest.approx(
        0.5, abs=0.05
    )
    assert best_share(scores + one_error, scores, scores) == 0
    assert best_share(scores, scores, scores) == 0
