"""The light stand-ins for SciPy's slow parts give what those give."""

from itertools import product

import numpy as np
import pytest
from scipy import signal, stats

from skillgrid.scoring.stats import numerics
from skillgrid.scoring.stats.permutation import chance_of_so_high_a_sum


@pytest.mark.parametrize("tail", [1e-12, 0.001, 0.025, 0.5])
def test_critical_values(tail):
    assert numerics.normal_critical(tail) == pytest.approx(stats.norm.isf(tail))
    for degrees in (1, 2, 30, 5000):
        assert numerics.t_critical(tail, degrees) == pytest.approx(stats.t.isf(tail, degrees))


def test_binomial_chances_to_their_very_ends():
    for trials, rate in product((0, 1, 7, 200), (0, 0.03, 0.5, 1)):
        chances = [numerics.chance_of_at_least(n, trials, rate) for n in range(trials + 3)]
        assert chances == pytest.approx(stats.binom.sf(np.arange(-1, trials + 2), trials, rate))
        assert numerics.binomial_quantile(0.2, trials, rate) == stats.binom.ppf(0.2, trials, rate)


@pytest.mark.parametrize("length", [1, 40, 3000])
def test_convolving_short_and_long_distributions(length):
    one, other = np.random.default_rng(1).dirichlet(np.ones(length), 2)
    assert numerics.convolve(one, other) == pytest.approx(signal.convolve(one, other), abs=1e-15)


@pytest.mark.parametrize("parts", [2, 7, 9, 18, 120])
def test_changes_that_cancel_out_are_a_tie_in_any_share(parts):
    changes = [round(change / parts, 9) for change in (1, 1, -2)]
    assert chance_of_so_high_a_sum(changes) == pytest.approx(5 / 8)


def test_the_first_value_for_which_something_holds():
    assert numerics.first_where(lambda value: value**2 >= 2, 0, 2) == pytest.approx(2**0.5)
