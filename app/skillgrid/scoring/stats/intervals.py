"""95% intervals for means of bounded values, with the cluster as the unit of evidence."""

from collections.abc import Sequence
from itertools import product
from statistics import fmean, stdev

import scipy

from skillgrid.scoring.stats.numerics import first_where

_TAIL = 0.025


def mean_interval(clusters: Sequence[Sequence[float]], top: float) -> tuple[float, float]:
    """Return the interval for the mean of values from 0 to `top`, given each cluster's values.

    This is Gaffke's bound: a Bayesian bootstrap of the clusters' means, with one unseen cluster
    added at the worst extreme for the lower end and at the best for the upper. With one yes or no
    per cluster it is the Clopper-Pearson interval. More values sharpen a cluster's mean, but add
    no clusters.
    """
    means = [fmean(values) for values in clusters]
    sizes = [len(values) for values in clusters]
    # Clusters count by their sizes, and add up to Kish's effective number of clusters.
    scale = sum(sizes) / sum(size**2 for size in sizes)
    weights = [*(size * scale for size in sizes), 1]
    return _quantile([*means, 0], weights, _TAIL), _quantile([*means, top], weights, 1 - _TAIL)


def _quantile(values: Sequence[float], weights: Sequence[float], level: float) -> float:
    """Return a quantile of a Dirichlet-weighted mean, from the beta with the same two moments."""
    least = min(values)
    span = max(values) - least
    if span < 1e-9:
        return least
    scaled = [(value - least) / span for value in values]
    mean = fmean(scaled, weights)
    variance = fmean([(value - mean) ** 2 for value in scaled], weights) / (sum(weights) + 1)
    strength = mean * (1 - mean) / variance - 1
    return least + span * float(
        scipy.special.betaincinv(mean * strength, (1 - mean) * strength, level)
    )


def spread_interval(intervals: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Return the least and greatest standard deviation of values that lie in these intervals."""

    def nearest_to(centre: float) -> list[float]:
        return [min(max(centre, low), high) for low, high in intervals]

    lows, highs = zip(*intervals, strict=True)
    least = 0.0
    if min(highs) < max(lows):
        # They are closest together when each is as near as it can be to their own mean.
        centre = first_where(lambda value: value >= fmean(nearest_to(value)), min(highs), max(lows))
        least = stdev(nearest_to(centre))
    return least, max(stdev(corner) for corner in product(*intervals))
