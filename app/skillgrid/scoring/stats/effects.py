"""The exact test of a change in pass rate, with its interval and its power."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import ceil, copysign, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.stats import hypergeom, norm

from skillgrid.scoring.stats.schemas import Conclusion, Count, Effect

ALPHA = 0.05
_Z = float(norm.isf(ALPHA / 2))
_Z_POWER = float(norm.ppf(0.8))
# Passes and failures that are imagined, over all the strata, so that a rate of 0 or 1 still varies.
_PSEUDO_COUNT = 1.5


class Stratum(NamedTuple):
    """The counts of one group of like samples, before and after."""

    before: Count
    after: Count

    @property
    def weight(self) -> float:
        """Mantel and Haenszel's weight. It is the same for strata of the same size."""
        samples = self.before.graded + self.after.graded
        return self.before.graded * self.after.graded / samples if samples else 0

    @property
    def delta(self) -> float:
        return self.after.passed / self.after.graded - self.before.passed / self.before.graded


def rounded(value: float) -> float:
    return round(value, 4) + 0  # Adding 0 turns -0.0 into 0.0.


def count_passes(marks: Iterable[bool | None]) -> Count:
    graded = [mark for mark in marks if mark is not None]
    return Count(passed=sum(graded), graded=len(graded))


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
        p_value=float(f"{p_value:.4g}"),
        conclusion=conclusion if p_value < ALPHA else Conclusion.INCONCLUSIVE,
        n=sum(stratum.before.graded + stratum.after.graded for stratum in strata),
    )


def tails(strata: Sequence[Stratum]) -> tuple[float, float]:
    """Return the chances, if nothing changed, of so few passes after and of so many.

    This is the exact permutation test: within a stratum, the passes could have fallen on any of
    its samples. With one stratum it is Fisher's.
    """
    chances = np.ones(1)
    for before, after in strata:
        passes = _chances_of_passes(
            before.graded + after.graded, before.passed + after.passed, after.graded
        )
        chances = np.convolve(chances, passes)
    seen = sum(stratum.after.passed for stratum in strata)
    return float(chances[: seen + 1].sum()), float(chances[seen:].sum())


@cache
def _chances_of_passes(samples: int, passes: int, drawn: int) -> NDArray[np.float64]:
    return np.asarray(hypergeom.pmf(range(drawn + 1), samples, passes, drawn))


def _interval(strata: Sequence[Stratum], delta: float, p_value: float) -> tuple[float, float]:
    pseudo = _PSEUDO_COUNT / len(strata)

    def variance(count: Count) -> float:
        rate = (count.passed + pseudo) / (count.graded + 2 * pseudo)
        return rate * (1 - rate) / (count.graded - 1) if count.graded > 1 else 0.25

    spread = sqrt(sum(s.weight**2 * (variance(s.before) + variance(s.after)) for s in strata))
    margin = _Z * spread / sum(stratum.weight for stratum in strata)
    size = abs(delta)
    # The interval's ends, as distances from 0 in the direction of the change.
    near, far = size - margin, size + margin
    # Whether 0 is inside is for the exact test to say.
    if p_value < ALPHA:
        near = max(near if near > 0 else size * (1 - _Z / norm.isf(p_value / 2)), 1e-4)
    elif near > 0:
        near = max(-margin, min(0, size * (1 - _Z / max(norm.isf(p_value / 2), 1e-9))))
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

    def spare(change: float) -> float:
        return change - 1 / samples_a_side - _noise(change) / sqrt(samples_a_side)

    return ceil(100 * brentq(spare, 0, 1)) / 100 if samples_a_side and spare(1) > 0 else None


def repeats_needed(change: float, strata: int) -> int:
    """Return the samples that each stratum needs on a side, for this change to be detectable."""
    noise = _noise(change)
    samples_a_side = ((noise + sqrt(noise**2 + 4 * change)) / (2 * change)) ** 2
    return ceil(samples_a_side / strata)


def _noise(change: float) -> float:
    return _Z * sqrt(0.5) + _Z_POWER * sqrt((1 - change**2) / 2)
