"""The exact permutation test of scores from 0 to 1, within strata."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from statistics import fmean
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skillgrid.scoring.stats.numerics import convolve

_Chances = NDArray[np.float64]

# Scores are counted in whole steps. Rounding both sides alike leaves the test exact.
_STEPS = 120
# Under this, a chance is the rounding error of a long convolution.
_LEAST_CHANCE = 1e-12


class Stratum(NamedTuple):
    """The scores of one group of like samples, before and after. A pass is 1 and a failure 0."""

    before: Sequence[float]
    after: Sequence[float]

    @classmethod
    def of_known(cls, before: Iterable[float | None], after: Iterable[float | None]) -> Self:
        return cls(*([score for score in side if score is not None] for side in (before, after)))

    @property
    def samples(self) -> int:
        return len(self.before) + len(self.after)

    @property
    def weight(self) -> float:
        """Mantel and Haenszel's weight. It is the same for strata of the same size."""
        return len(self.before) * len(self.after) / self.samples if self.samples else 0

    @property
    def delta(self) -> float:
        return fmean(self.after) - fmean(self.before)


def tails(strata: Sequence[Stratum]) -> tuple[float, float]:
    """Return the chances, if nothing changed, of so low a total after and of so high a one.

    Within a stratum, the scores could have fallen on any of its samples. With one stratum of
    passes and failures, this is Fisher's test.
    """
    counted = [_in_steps(stratum) for stratum in strata]
    step = gcd(*(score for before, after in counted for score in before + after)) or 1
    chances = _chances_of_sum(
        [
            _chances_of_draw(tuple(sorted(score // step for score in before + after)), len(after))
            for before, after in counted
        ]
    )
    seen = sum(sum(after) for _, after in counted) // step
    so_low, so_high = float(chances[: seen + 1].sum()), float(chances[seen:].sum())
    return max(so_low, _LEAST_CHANCE), max(so_high, _LEAST_CHANCE)


def chance_of_so_high_a_sum(changes: Sequence[float]) -> float:
    """Return it, if each of these changes from -1 to 1 could as well have had the other sign."""
    # Scaled to whole steps if they can be, as rounding would part sums such as 1/9 + 1/9 and 2/9.
    parts = lcm(*(Fraction(change).limit_denominator(10_000).denominator for change in changes))
    scale = min(parts / _STEPS, 1)
    # Flipping a change's sign is swapping the two scores of a pair.
    _, so_high = tails([Stratum([0], [change * scale]) for change in changes])
    return so_high


def _in_steps(stratum: Stratum) -> tuple[list[int], list[int]]:
    """Return the scores as whole steps above the stratum's lowest."""
    lowest = round(min([*stratum.before, *stratum.after]) * _STEPS)
    before, after = ([round(score * _STEPS) - lowest for score in side] for side in stratum)
    return before, after


@lru_cache(maxsize=4096)
def _chances_of_draw(scores: tuple[int, ...], drawn: int) -> _Chances:
    """Return the chance of each total, when so many of these sorted scores are drawn at random."""
    width = sum(scores[len(scores) - drawn :]) + 1
    # By how many have been drawn so far, and their total.
    chances = np.zeros((drawn + 1, width))
    chances[0, 0] = 1
    wanted = np.arange(drawn, -1, -1)[:, np.newaxis]
    for passed_over, score in enumerate(scores):
        taken = chances * wanted / (len(scores) - passed_over)
        chances -= taken
        chances[1:, score:] += taken[:-1, : width - score]
    return np.array(chances[drawn])


def _chances_of_sum(parts: Sequence[_Chances]) -> _Chances:
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return convolve(_chances_of_sum(parts[:half]), _chances_of_sum(parts[half:]))
