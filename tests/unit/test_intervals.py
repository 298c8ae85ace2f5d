import random
from statistics import fmean, stdev

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from skillgrid.scoring.stats.intervals import mean_interval, spread_interval

scores = st.floats(0, 10).map(lambda score: round(score, 2))


@pytest.mark.parametrize(("right", "cases"), [(0, 1), (0, 6), (3, 7), (19, 21), (25, 25)])
def test_one_trial_a_case_gives_the_clopper_pearson_interval(right, cases):
    trials = [[1]] * right + [[0]] * (cases - right)

    assert mean_interval(trials, 1) == pytest.approx(tuple(binomtest(right, cases).proportion_ci()))


@given(st.lists(st.lists(scores, min_size=1, max_size=5), min_size=1, max_size=25))
def test_an_interval_holds_its_mean_and_stays_in_range(cases):
    low, high = mean_interval(cases, 10)

    assert 0 <= low <= fmean(v for values in cases for v in values) + 1e-6
    assert fmean(v for values in cases for v in values) - 1e-6 <= high <= 10 + 1e-9
    assert low < high


@pytest.mark.parametrize("cases", [4, 12])
def test_intervals_cover_the_truth_when_a_few_cases_always_fail(cases):
    chance = random.Random(cases)

    def covers():
        rates = chance.choices([0.97, 0.05], [9, 1], k=cases)
        low, high = mean_interval([[chance.random() < r for _ in range(10)] for r in rates], 1)
        return low <= 0.9 * 0.97 + 0.1 * 0.05 <= high

    assert fmean(covers() for _ in range(400)) >= 0.95


@given(st.lists(st.lists(scores, min_size=3, max_size=3).map(sorted), min_size=2, max_size=5))
def test_the_spread_of_any_values_inside_their_intervals_is_inside_its_own(triples):
    least, greatest = spread_interval([(low, high) for low, _, high in triples])

    assert least - 1e-3 <= stdev(middle for _, middle, _ in triples) <= greatest + 1e-9
