from functools import reduce
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from skillgrid.scoring.confirmation import confirm, repeats_for
from skillgrid.scoring.schemas import Flip
from skillgrid.scoring.stats.agreement import measure_agreement
from skillgrid.scoring.stats.effects import (
    detectable_change,
    measure_effect,
    repeats_needed,
)
from skillgrid.scoring.stats.permutation import Stratum, tails


def stratum(before, after, graded=5):
    return Stratum(*([1] * passed + [0] * (graded - passed) for passed in (before, after)))


few = st.lists(st.sampled_from([0, 0.2, 0.5, 2 / 3, 1]), min_size=1, max_size=4)
scores = st.lists(st.sampled_from([0, 1]), max_size=8) | few


def test_one_stratum_is_fishers_test():
    assert measure_effect([stratum(1, 8, 10)]).p_value == pytest.approx(
        fisher_exact([[1, 9], [8, 2]]).pvalue, 1e-3
    )


@given(st.lists(st.builds(Stratum, few, few), min_size=1, max_size=2))
def test_the_tails_are_those_of_trying_every_way_to_deal_the_scores(strata):
    ways = [[sum(each) for each in combinations([*a, *b], len(b))] for a, b in strata]
    beyond = reduce(np.add.outer, map(np.array, ways)) - sum(sum(after) for _, after in strata)

    assert tails(strata) == pytest.approx((np.mean(beyond < 1e-9), np.mean(beyond > -1e-9)))


def test_many_small_wins_add_up_though_none_is_clear_alone():
    wins, ties, loss = [stratum(2, 4)] * 16, [stratum(3, 3)] * 8, [stratum(4, 3)]

    assert measure_effect(wins[:1]).conclusion == "inconclusive"
    assert measure_effect(wins + ties + loss).conclusion == "helps"


@given(st.lists(st.builds(Stratum, scores, scores), max_size=12))
def test_the_interval_agrees_with_the_test_and_swapping_sides_mirrors_both(strata):
    effect, mirrored = measure_effect(strata), measure_effect(Stratum(b, a) for a, b in strata)

    if effect.delta is None:
        assert (effect.conclusion, effect.n) == ("inconclusive", 0)
    else:
        assert -1 <= effect.low <= effect.delta <= effect.high <= 1
        assert (effect.low > 0, effect.high < 0) == (
            effect.conclusion == "helps",
            effect.conclusion == "hurts",
        )
        assert (mirrored.low, mirrored.p_value) == pytest.approx(
            (-effect.high, effect.p_value), abs=2e-4
        )


def test_a_flip_must_be_clearer_the_more_of_them_are_tested():
    flip = Flip(case_key="a", target="m", arm="forced", change="regressed")

    def first_of(number, sample):
        return confirm([flip] * number, [sample] + [stratum(3, 3)] * (number - 1))[0].status

    assert [first_of(n, stratum(4, 0)) for n in (1, 3)] == ["confirmed", "unconfirmed"]
    assert (first_of(1, stratum(0, 5)), first_of(1, stratum(1, 0, 2))) == (
        "unconfirmed",
        "ungraded",
    )
    assert first_of(13, stratum(5, 0)) == "ungraded"
    assert [repeats_for(n) for n in (1, 2, 3, 25)] == [5, 5, 6, 8]


@pytest.mark.parametrize("change", [0.1, 0.3, 0.6])
def test_the_repeats_needed_for_a_change_are_just_enough_to_detect_it(change):
    repeats = repeats_needed(change, 4)

    assert detectable_change(4 * repeats) <= change < detectable_change(4 * (repeats - 1))


def test_kappa_is_cohens():
    pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15

    assert measure_agreement(pairs).kappa.value == 0.4
    assert measure_agreement([(True, True)] * 3).kappa.value is None
