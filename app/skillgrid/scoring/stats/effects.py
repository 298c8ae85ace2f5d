"""Did a change move the pass rate? One test, for lift and for comparisons alike."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import ceil, copysign, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.stats import hypergeom, norm

from skillgrid.scoring.schemas import Conclusion, Count, Effect

ALPHA = 0.05
_Z = float(norm.isf(ALPHA / 2))
_Z_POWER = float(norm.ppf(0.8))
# Passes and failures that are imagined, over all the strata, so that a rate of 0 or 1 still varies.
_PSEUDO_TRIALS = 1.5


class Stratum(NamedTuple):
    """One case on one target, before and after."""

    before: Count
    after: Count

    @property
    def weight(self) -> float:
        """Mantel and Haenszel's: equal, unless faults have left some strata fewer trials."""
        trials = self.before.graded + self.after.graded
        return self.before.graded * self.after.graded / trials if trials else 0

    @property
    def delta(self) -> float:
        return self.after.passed / self.after.graded - self.before.passed / self.before.graded


def count_passes(marks: Iterable[bool | None]) -> Count:
    graded = [mark for mark in marks if mark is not None]
    return Count(passed=sum(graded), graded=len(graded))


def measure_effect(strata: Iterable[Stratum]) -> Effect:
    if not (strata := [stratum for stratum in strata if stratum.weight]):
        return Effect()
    total = sum(stratum.weight for stratum in strata)
    delta = sum(stratum.weight * stratum.delta for stratum in strata) / total
    p_value = min(1, 2 * min(tails(strata)))
    low, high = _interval(strata, delta, p_value)
    conclusion = Conclusion.HELPS if delta > 0 else Conclusion.HURTS
    return Effect(
        delta=round(delta, 4) + 0,
        low=low,
        high=high,
        p_value=float(f"{p_value:.4g}"),
        conclusion=conclusion if p_value < ALPHA else Conclusion.INCONCLUSIVE,
        n=sum(stratum.before.graded + stratum.after.graded for stratum in strata),
    )


def tails(strata: Sequence[Stratum]) -> tuple[float, float]:
    """If nothing changed, the chances of so few passes after, and of so many.

    This is the exact permutation test: within a stratum, the passes could have fallen on any of
    its trials. With one stratum it is Fisher's.
    """
    chances = np.ones(1)
    for before, after in strata:
        passes = _dealt(before.graded + after.graded, before.passed + after.passed, after.graded)
        chances = np.convolve(chances, passes)
    seen = sum(stratum.after.passed for stratum in strata)
    return float(chances[: seen + 1].sum()), float(chances[seen:].sum())


@cache
def _dealt(trials: int, passes: int, drawn: int) -> NDArray[np.float64]:
    return np.asarray(hypergeom.pmf(range(drawn + 1), trials, passes, drawn))


def _interval(strata: Sequence[Stratum], delta: float, p_value: float) -> tuple[float, float]:
    pseudo = _PSEUDO_TRIALS / len(strata)

    def variance(count: Count) -> float:
        rate = (count.passed + pseudo) / (count.graded + 2 * pseudo)
        return rate * (1 - rate) / (count.graded - 1) if count.graded > 1 else 0.25

    spread = sqrt(sum(s.weight**2 * (variance(s.before) + variance(s.after)) for s in strata))
    margin, size = _Z * spread / sum(stratum.weight for stratum in strata), abs(delta)
    near, far = size - margin, size + margin
    # Whether 0 is inside is for the exact test to say.
    if p_value < ALPHA:
        near = max(near if near > 0 else size * (1 - _Z / norm.isf(p_value / 2)), 1e-4)
    elif near > 0:
        near = max(-margin, min(0, size * (1 - _Z / max(norm.isf(p_value / 2), 1e-9))))
    ends = sorted(
        round(float(np.clip(copysign(1, delta) * end, -1, 1)), 4) + 0 for end in (near, far)
    )
    return ends[0], ends[1]


def detectable_change(trials_a_side: int) -> float | None:
    """The least change in pass rate that is found 4 times in 5, around the hardest rate: 0.5."""

    def spare(change: float) -> float:
        noise = _Z * sqrt(0.5) + _Z_POWER * sqrt((1 - change**2) / 2)
        return change - 1 / trials_a_side - noise / sqrt(trials_a_side)

    return ceil(100 * brentq(spare, 0, 1)) / 100 if trials_a_side and spare(1) > 0 else None


def repeats_needed(change: float, strata: int) -> int:
    noise = _Z * sqrt(0.5) + _Z_POWER * sqrt((1 - change**2) / 2)
    trials_a_side = ((noise + sqrt(noise**2 + 4 * change)) / (2 * change)) ** 2
    return ceil(trials_a_side / strata)
