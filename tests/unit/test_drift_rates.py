"""A small, seeded part of `benchmarks/drift.py`, and the bound that its test rests on."""

from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.drift import AMONG_200, Skill, falling, nights, stable
from benchmarks.error_rates.world import alike
from skillgrid.scoring.stats.change_point import evidence_of_fall, tilted_evidence


def statuses(skill, firings, seed=1):
    return [night.status for night in islice(nights(skill, Random(seed)), firings)]


@pytest.mark.parametrize(("n_before", "n_after"), [(1, 1), (1, 80), (7, 20), (40, 3)])
def test_at_any_constant_rate_the_evidence_is_at_most_1_on_average(n_before, n_after):
    before, after = np.meshgrid(np.arange(n_before + 1.0), np.arange(n_after + 1.0))
    sums = np.full_like(before, n_before), before, np.full_like(after, n_after), after
    bets = np.exp(np.dstack([evidence_of_fall(*sums), tilted_evidence(*sums)]))

    for rate in np.linspace(0, 1, 101):
        chances = binom.pmf(before, n_before, rate) * binom.pmf(after, n_after, rate)
        assert np.tensordot(chances, bets).max() < 1 + 1e-6


def test_a_plain_fall_is_found_at_once_even_among_200_skills():
    assert statuses(replace(falling(5, 3, 1, 0, 1), allowance=AMONG_200), 2)[-1] == "drifted"


def test_slow_decay_does_not_become_the_standard():
    assert "drifted" in statuses(Skill(lambda night: alike(10, 1, 0.95 - 0.01 * night)), 60)


def test_a_noisy_skill_and_a_judge_s_long_outage_are_not_drift():
    assert "drifted" not in statuses(stable(10, 1, 0.7), 31)
    assert "drifted" not in statuses(replace(stable(10, 1, 0.7), judge_is_down=range(10, 31)), 31)
