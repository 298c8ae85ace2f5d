"""A change in a rate, from a fixed number of samples, with its interval and its power."""

from collections.abc import Iterable, Sequence
from math import ceil, copysign, sqrt
from statistics import NormalDist

import numpy as np

from skillgrid.scoring.stats.numerics import normal_critical
from skillgrid.scoring.stats.permutation import Stratum, tails
from skillgrid.scoring.stats.schemas import Conclusion, Count, Effect

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_Z_POWER = NormalDist().inv_cdf(0.8)
# Passes and failures that are imagined, over all the strata, so that a rate of 0 or 1 still varies.
_PSEUDO_COUNT = 1.5


def rounded(value: float) -> float:
    """Round to four places, or to more where showing it in whole points would round it twice."""
    on_half_a_point = round(value * 10_000) % 100 == 50
    return round(value, 9 if on_half_a_point else 4) + 0  # Adding 0 turns -0.0 into 0.0.


def rounded_p(p_value: float) -> float:
    return float(f"{p_value:.4g}")


def count_passes(marks: Iterable[float | None]) -> Count:
    graded = [mark for mark in marks if mark is not None]
    return Count(passed=graded.count(1), graded=len(graded))


def measure_effect(strata: Iterable[Stratum]) -> Effect:
    strata = [stratum for stratum in strata if stratum.weight]
    if not strata:
        return Effect()
    total = sum(stratum.weight for stratum in strata)
    delta = sum(stratum.weight * stratum.delta for stratum in strata) / total
    p_value = min(1, 2 * min(tails(strata)))
    low, high = _interval(strata, delta, p_value)
    conclusion = Conclusion.HELPS if delta > 0 else Conclusion.HURTS
    return Effect(
        delta=rounded(delta),
        low=low,
        high=high,
        p_value=rounded_p(p_value),
        conclusion=conclusion if p_value < ALPHA else Conclusion.INCONCLUSIVE,
        n=sum(stratum.samples for stratum in strata),
    )


def _interval(strata: Sequence[Stratum], delta: float, p_value: float) -> tuple[float, float]:
    pseudo = _PSEUDO_COUNT / len(strata)

    def variance(scores: Sequence[float]) -> float:
        samples = len(scores) + 2 * pseudo
        mean = (sum(scores) + pseudo) / samples
        mean_square = (sum(score**2 for score in scores) + pseudo) / samples
        return (mean_square - mean**2) / (len(scores) - 1) if len(scores) > 1 else 0.25

    spread = sqrt(sum(s.weight**2 * (variance(s.before) + variance(s.after)) for s in strata))
    margin = _Z * spread / sum(stratum.weight for stratum in strata)
    size = abs(delta)
    # The interval's ends, as distances from 0 in the direction of the change.
    near, far = size - margin, size + margin
    # Whether 0 is inside is for the exact test to say.
    if p_value < ALPHA:
        near = max(near if near > 0 else size * (1 - _Z / normal_critical(p_value / 2)), 1e-4)
    elif near > 0:
        near = max(-margin, min(0, size * (1 - _Z / max(normal_critical(p_value / 2), 1e-9))))
    sign = copysign(1, delta)
    low, high = sorted(rounded(float(np.clip(sign * end, -1, 1))) for end in (near, far))
    return low, high


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """Return the p-values, in the same order, with Holm's allowance for how many there are."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    smallest_first = sorted(enumerate(p_values), key=lambda pair: pair[1])
    for rank, (index, p_value) in enumerate(smallest_first):
        highest = min(1, max(highest, p_value * (len(p_values) - rank)))
        adjusted[index] = highest
    return adjusted


def detectable_change(samples_a_side: int) -> float | None:
    """Return the least change that is found 4 times in 5, around the hardest pass rate: 0.5."""

    if samples_a_side:
        for change in (points / 100 for points in range(1, 101)):
            if change > 1 / samples_a_side + _noise(change) / sqrt(samples_a_side):
                return change
    return None


def repeats_needed(change: float, strata: int) -> int:
    """Return the samples that each stratum needs on a side, for this change to be detectable."""
    noise = _noise(change)
    samples_a_side = ((noise + sqrt(noise**2 + 4 * change)) / (2 * change)) ** 2
    return ceil(samples_a_side / strata)


def _noise(change: float) -> float:
    return _Z * sqrt(0.5) + _Z_POWER * sqrt((1 - change**2) / 2)
