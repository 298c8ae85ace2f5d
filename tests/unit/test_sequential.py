from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.sequential import any_of, bet, sequential_effect, split

scores = st.lists(st.sampled_from([0, 0.25, 0.5, 1]), max_size=40)


@pytest.mark.parametrize("chances", [(0.5, 0, 0.5), (0.1, 0.8, 0.1)])
def test_with_no_change_the_evidence_is_one_on_average(chances):
    """Two cells of two pairs each, with measures that go together in the first."""
    chance_of = dict(zip((-1, 0, 1), chances, strict=True))
    mean = 0
    for falls in product(chance_of, repeat=4):
        together = split([bet(falls[:2]), bet([fall / 2 for fall in falls[:2]])], [2, 1])
        fortunes = np.exp(any_of([together, bet(falls[2:])]))
        mean += prod(map(chance_of.get, falls)) * fortunes.mean()

    assert mean == pytest.approx(1)


@given(st.lists(st.builds(Stratum, scores, scores), max_size=3))
def test_the_interval_holds_the_change_and_agrees_with_the_test(strata):
    effect = sequential_effect(strata)

    if effect.delta is None:
        assert (effect.conclusion, effect.n) == ("inconclusive", 0)
    else:
        assert -1 <= effect.low <= effect.delta <= effect.high <= 1
        assert (effect.low > 0, effect.high < 0) == (
            effect.conclusion == "helps",
            effect.conclusion == "hurts",
        )


def test_a_sample_counts_only_with_its_partner():
    assert sequential_effect([Stratum([0] * 8, [1] * 8 + [0] * 30)]).conclusion == "helps"
