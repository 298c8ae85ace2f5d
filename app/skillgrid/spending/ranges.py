"""How far a bill may lie from its estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import scipy

_UPPER_LEVEL = 0.975
# A spread is a standard deviation, as a share of the mean. Few trials say little of theirs, so
# this one is counted in as if a couple more had shown it.
_USUAL_SPREAD, _USUAL_SPREAD_DEGREES = 0.5, 2
# What moves all the trials one way, and so does not shrink with their number.
_DRIFT, _DRIFT_AFTER_AN_EDIT = 0.05, 0.15


class Range(NamedTuple):
    low_usd: float
    high_usd: float


_OF_A_KNOWN_PROMPT = Range(0.5, 1.5)
_OF_THE_UNKNOWN = Range(0.05, 3)


@dataclass(frozen=True)
class Sample:
    """What the precedents of one forecast would cost today."""

    costs_usd: Sequence[float]
    weights: Sequence[float]
    times: int
    borrowed: bool = False
    edited: bool = False

    @cached_property
    def mean_usd(self) -> float:
        return fmean(self.costs_usd, self.weights)

    @property
    def effective_size(self) -> float:
        return sum(self.weights) ** 2 / sum(weight**2 for weight in self.weights)


def assumed_range(prompts_usd: float, expected_usd: float) -> Range:
    """Return the range of calls with no precedent, of which only the first prompts are known."""
    unknown_usd = expected_usd - prompts_usd
    return Range(
        prompts_usd * _OF_A_KNOWN_PROMPT.low_usd + unknown_usd * _OF_THE_UNKNOWN.low_usd,
        prompts_usd * _OF_A_KNOWN_PROMPT.high_usd + unknown_usd * _OF_THE_UNKNOWN.high_usd,
    )


def learned_range(samples: Sequence[Sample]) -> Range:
    """Return a 95% prediction interval for the total, which is taken to be log-normal."""
    expected_usd = sum(each.mean_usd * each.times for each in samples)
    if not expected_usd:
        return Range(0, 0)
    spread, degrees = _spread(samples)
    independent = together = 0.0
    for each in samples:
        total_usd = each.mean_usd * each.times
        error_of_mean = spread / math.sqrt(each.effective_size)
        drift = _DRIFT_AFTER_AN_EDIT if each.edited else _DRIFT
        independent += (total_usd * spread) ** 2 / each.times
        if each.borrowed:
            # New cases borrow the same trials, so they share one error.
            together += total_usd * math.hypot(drift, error_of_mean)
            independent += (total_usd * _USUAL_SPREAD) ** 2
        else:
            together += total_usd * drift
            independent += (total_usd * error_of_mean) ** 2
    sigma = math.sqrt(math.log1p((independent + together**2) / expected_usd**2))
    factor = math.exp(float(scipy.special.stdtrit(degrees, _UPPER_LEVEL)) * sigma)
    return Range(expected_usd / factor, expected_usd * factor)


def _spread(samples: Sequence[Sample]) -> tuple[float, int]:
    """Return the spread of a trial's cost within its cell, and its degrees of freedom."""
    own = [each.costs_usd for each in samples if not each.borrowed]
    groups = [costs for costs in own if len(costs) > 1]
    if len(groups) * 2 <= len(own) or not own:
        # With no repeats, the differences between cells stand in for those within them.
        pooled = [cost for costs in own for cost in costs] or samples[0].costs_usd
        groups = [pooled] if len(pooled) > 1 else []
    degrees = sum(len(costs) - 1 for costs in groups)
    variances = sum(map(_squared_deviations, groups))
    squares = sum(fmean(costs) ** 2 * (len(costs) - 1) for costs in groups)
    seen = degrees * variances / squares if squares else 0
    degrees += _USUAL_SPREAD_DEGREES
    return math.sqrt((seen + _USUAL_SPREAD_DEGREES * _USUAL_SPREAD**2) / degrees), degrees + 2


def _squared_deviations(costs: Sequence[float]) -> float:
    # `statistics.variance` works in exact fractions, and takes thirty times as long.
    mean = fmean(costs)
    return math.fsum((cost - mean) ** 2 for cost in costs)
