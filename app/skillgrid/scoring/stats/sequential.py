"""Tests that stay valid however often one looks, and whenever one stops.

Each is a bet on the differences within pairs of samples. It starts with a fortune of 1, and stakes
a share of it on each difference. If the true mean is not above 0, no way of choosing pairs or of
stopping makes the fortune grow on average, so it reaches 20 at most one time in 20 (Ville's
inequality). That fortune is the evidence, and one over it is a p-value.
"""

from collections.abc import Iterable, Sequence
from math import ceil, exp, log
from statistics import fmean, pvariance

import numpy as np
from numpy.typing import NDArray

from skillgrid.scoring.stats.effects import ALPHA, rounded, rounded_p
from skillgrid.scoring.stats.numerics import first_where, normal_critical
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.schemas import Conclusion, Effect, Figure

Fortunes = NDArray[np.float64]
"""The logarithm of the fortune, for each of the stakes."""

# The fortune is split between these. Small ones suit small, noisy changes, and large ones clear.
_STAKES = np.array([0.2, 0.45, 0.7, 0.95])
_TWO_SIDED = log(2 / ALPHA)
_NEARLY_ONE = 1 - 1e-9


def bet(differences: Sequence[float], beyond: float = 0) -> Fortunes:
    """Bet that the mean of these differences, each from -1 to 1, is more than `beyond`."""
    gains = (np.asarray(differences, dtype=float) - beyond) / (1 + beyond)
    return np.asarray(np.log1p(np.outer(_STAKES, gains)).sum(axis=1))


def split(bets: Sequence[Fortunes] | Fortunes, weights: Sequence[float]) -> Fortunes:
    """Share the fortune between bets, which may depend on one another in any way."""
    shares = np.log(np.asarray(weights) / sum(weights))
    return np.asarray(np.logaddexp.reduce(np.asarray(bets) + shares[:, np.newaxis]))


def any_of(bets: Sequence[Fortunes] | Fortunes) -> Fortunes:
    """Join independent bets into one that gains whether one of them is right, or many are."""
    if len(bets) == 1:
        return np.asarray(bets[0])
    # Only a share of the fortune goes through each bet, so that a wrong one cannot lose it all.
    one, many = (
        np.logaddexp(log(1 - share), log(share) + np.asarray(bets)).sum(axis=0)
        for share in (1 / (len(bets) + 1), 0.75)
    )
    return np.asarray(np.logaddexp(one, many) - log(2))


def p_value_of(fortunes: Fortunes) -> float:
    return exp(-max(0, _total(fortunes)))


def _total(fortunes: Fortunes) -> float:
    return float(np.logaddexp.reduce(fortunes)) - log(len(fortunes))


def differences_in(strata: Iterable[Stratum]) -> list[float]:
    """Pair each stratum's samples in their order. One that has no partner yet is left out."""
    return [new - old for before, after in strata for old, new in zip(before, after, strict=False)]


def sequential_effect(strata: Iterable[Stratum]) -> Effect:
    """Measure a change, with an interval that holds at every look together 95 times in 100."""
    rises = differences_in(strata)
    if not rises:
        return Effect()
    falls = [-rise for rise in rises]
    p_value = min(1, 2 * min(p_value_of(bet(rises)), p_value_of(bet(falls))))
    conclusion = Conclusion.HELPS if fmean(rises) > 0 else Conclusion.HURTS
    return Effect(
        delta=rounded(fmean(rises)),
        low=rounded(_least_mean(rises)),
        high=rounded(-_least_mean(falls)),
        p_value=rounded_p(p_value),
        conclusion=conclusion if p_value < ALPHA else Conclusion.INCONCLUSIVE,
        n=2 * len(rises),
    )


def sequential_rate(scores: Sequence[float], cases: int) -> Figure:
    """Measure a mean of scores from 0 to 1 on these cases, with an interval of the same sort."""
    if not scores:
        return Figure()
    signed = [2 * score - 1 for score in scores]
    low, high = _least_mean(signed), -_least_mean([-each for each in signed])
    return Figure(
        value=rounded(fmean(scores)),
        low=rounded((low + 1) / 2),
        high=rounded((high + 1) / 2),
        n=len(scores),
        cases=cases,
    )


def _least_mean(differences: Sequence[float]) -> float:
    """Return the lowest mean that betting against has not ruled out."""

    def is_possible(mean: float) -> bool:
        return _total(bet(differences, mean)) <= _TWO_SIDED

    if is_possible(-_NEARLY_ONE):
        return -1
    return first_where(is_possible, -_NEARLY_ONE, fmean(differences))


def fixed_design_pairs(differences: Sequence[float], change: float) -> int:
    """Return the pairs that one fixed look needs for the same promise, given this much noise.

    The promise is 95% intervals that tell `change` from no change: each is taken for the other at
    most one time in 40.
    """
    by_noise = (2 * normal_critical(ALPHA / 2)) ** 2 * pvariance(differences) / change**2
    # Even with no noise at all, the change could hide in the samples that were not drawn.
    return ceil(max(by_noise, _TWO_SIDED / change))
