"""Distributions and searches, on `scipy.special` alone.

`scipy.stats` and `scipy.optimize` would add a second and 50 MB to every start.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

_ROOT_STEPS = 2**40
_MOST_DIRECT_PRODUCTS = 10**6


def normal_critical(tail: float) -> float:
    """Return the value that a standard normal exceeds with this chance."""
    return -float(scipy.special.ndtri(tail))


def t_critical(tail: float, degrees: float) -> float:
    """Return the value that Student's t exceeds with this chance."""
    return -float(scipy.special.stdtrit(degrees, tail))


def chance_of_at_least(successes: int, trials: int, rate: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(scipy.special.bdtrc(min(successes - 1, trials), trials, rate))


def binomial_quantile(level: float, trials: int, rate: float) -> int:
    """Return the least number of successes that is not exceeded with at least this chance."""
    return int(np.searchsorted(scipy.special.bdtr(np.arange(trials + 1), trials, rate), level))


def first_where(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Return the least value for which it holds, given that it holds for all above that."""

    def value_at(step: int) -> float:
        return low + (high - low) * step / _ROOT_STEPS

    return value_at(bisect_left(range(_ROOT_STEPS), True, key=lambda step: holds(value_at(step))))


def convolve(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(one) * len(other) <= _MOST_DIRECT_PRODUCTS:
        return np.convolve(one, other)
    size = len(one) + len(other) - 1
    return np.fft.irfft(np.fft.rfft(one, size) * np.fft.rfft(other, size), size)
