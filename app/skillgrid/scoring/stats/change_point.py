"""Evidence that a rate fell at some point, which stays valid however the samples were chosen.

It is the chance of the scores if the rate fell, averaged over a prior, divided by their chance
under the one constant rate that fits them best. If the rate is constant, that is at most a bet
against the true rate, so it ever reaches 20 at most one time in 20 (universal inference, with
Ville's inequality). Every sample on both sides is in the bet, so any of them may steer the choice
of further ones. By convexity the same holds for scores anywhere from 0 to 1.
"""

from math import log

import numpy as np
import scipy
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The prior gives this much to a side that never varies, as many tests always pass or always fail.
_CERTAIN = 0.5
_ROUNDING = 1e-9
# Changes to the log odds: every pair of one for the samples before and one for those after.
_UP, _DOWN = (each.ravel() for each in np.meshgrid([1, 2.5, 6], np.geomspace(0.1, 4, 8)))

# Every later look leans on the first few samples, so their luck is drawn once and not once a look.
_EARLY_SHARE = 0.6
_EARLY_DECAY = 1 / 3


def evidence_of_fall(
    n_before: Numbers, before: Numbers, n_after: Numbers, after: Numbers
) -> Numbers:
    """Return the evidence's logarithm, from each side's number of samples and sum of scores."""
    n, total = n_before + n_after, before + after
    rate = np.clip(total / np.maximum(n, _ROUNDING), 0, 1)
    if_constant = scipy.special.xlogy(total, np.maximum(rate, _ROUNDING))
    if_constant += scipy.special.xlogy(n - total, np.maximum(1 - rate, _ROUNDING))
    if_fallen = _chance(before, n_before - before) + _chance(n_after - after, after)
    fell = before * n_after - after * n_before > _ROUNDING
    return np.where(fell, if_fallen - if_constant, -np.inf)


def tilted_evidence(
    n_before: Numbers, before: Numbers, n_after: Numbers, after: Numbers
) -> Numbers:
    """Return the same for each of some fixed bets, along a new last axis.

    Each tilts the odds up before and down after, whatever the rate is. Groups can share one, and
    so do not each pay to learn their rates, which a few samples before could never make up for.
    """
    n_before, before, n_after, after = (
        each[..., np.newaxis] for each in (n_before, before, n_after, after)
    )
    up, down = np.expm1(_UP), -np.expm1(-_DOWN)
    n = np.maximum(n_before + n_after, _ROUNDING)
    worst_rate = np.clip((n_before * up - n_after * down) / (n * up * down), 0, 1)
    expected = n_before * np.log1p(worst_rate * up) + n_after * np.log1p(-worst_rate * down)
    return np.asarray(_UP * before - _DOWN * after - expected)


def share_of_point(looks_before: Numbers, looks_in_period: float) -> Numbers:
    """Return the share of a period's false alarms that a fall after so many looks may take.

    The first period's shares add up to at most 1, and each later period's to less.
    """
    early = (1 - _EARLY_DECAY) * _EARLY_DECAY ** (looks_before - 1)
    return np.asarray(_EARLY_SHARE * early + (1 - _EARLY_SHARE) / looks_in_period)


def _chance(expected: Numbers, others: Numbers) -> Numbers:
    """Return the logarithm of the chance of these outcomes, if most should be the expected one."""
    varying = (
        log(1 - _CERTAIN)
        + scipy.special.betaln(expected + 1, others + 0.5)
        - scipy.special.betaln(1, 0.5)
    )
    certain = np.where(others < _ROUNDING, log(_CERTAIN), -np.inf)
    return np.asarray(np.logaddexp(certain, varying))
