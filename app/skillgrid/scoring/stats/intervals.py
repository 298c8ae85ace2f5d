"""95% intervals for means of bounded values, with the case as the unit of evidence."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean, stdev

from scipy.optimize import minimize_scalar
from scipy.special import betaincinv

_TAIL = 0.025


def mean_interval(cases: Sequence[Sequence[float]], top: float) -> tuple[float, float]:
    """For the mean of values from 0 to `top`, given each case's values.

    This is Gaffke's bound: a Bayesian bootstrap of the cases' means, with one unseen case added
    at the worst extreme for the lower end and at the best for the upper. With one yes or no per
    case it is the Clopper-Pearson interval. Repeats sharpen a case's mean, but add no cases.
    """
    means = [fmean(values) for values in cases]
    sizes = [len(values) for values in cases]
    # Cases count by their trials, and add up to Kish's effective number of cases.
    scale = sum(sizes) / sum(size**2 for size in sizes)
    weights = [*(size * scale for size in sizes), 1]
    return _quantile([*means, 0], weights, _TAIL), _quantile([*means, top], weights, 1 - _TAIL)


def _quantile(values: Sequence[float], weights: Sequence[float], level: float) -> float:
    """Of a Dirichlet-weighted mean, through the beta distribution with the same two moments."""
    least, span = min(values), max(values) - min(values)
    if span < 1e-9:
        return least
    scaled = [(value - least) / span for value in values]
    mean = fmean(scaled, weights)
    variance = fmean([(value - mean) ** 2 for value in scaled], weights) / (sum(weights) + 1)
    strength = mean * (1 - mean) / variance - 1
    return least + span * float(betaincinv(mean * strength, (1 - mean) * strength, level))


def spread_interval(intervals: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The least and greatest standard deviation of values that each lie in their interval."""

    def spread_around(centre: float) -> float:
        return stdev(min(max(float(centre), low), high) for low, high in intervals)

    lows, highs = zip(*intervals, strict=True)
    least = 0.0
    if min(highs) < max(lows):
        least = minimize_scalar(spread_around, bounds=(min(highs), max(lows))).fun
    return float(least), max(stdev(corner) for corner in product(*intervals))
