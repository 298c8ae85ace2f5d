"""What a pass could have missed: the least fall that its gate finds four times in five."""

from collections import Counter
from collections.abc import Callable, Sequence
from math import ceil, prod
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillgrid.kit.terms import Arm
from skillgrid.scoring.grid import Grid, Observation
from skillgrid.scoring.lift import lift_strata
from skillgrid.scoring.stats.effects import detectable_change
from skillgrid.scoring.stats.numerics import chance_of_at_least

_Chances = NDArray[np.float64]

_FALLS = np.arange(1, 101) / 100
_MISSED = 0.2
# The regression gate does not follow up a fall of half this.
_LEAST_CLAIMED = 0.1


class BlindSpot(NamedTuple):
    fall: float | None
    """None if the run is too small to find any."""
    where: str = ""
    """Words that say what the fall is in, such as "in discovery"."""

    def __str__(self) -> str:
        size = "even a large fall"
        if self.fall is not None:
            size = f"a fall of under {self.fall * 100:.0f} points"
        return " ".join(filter(None, [size, self.where, "would not have shown reliably"]))


def of_cells(grid: Grid, trials: Sequence[Observation]) -> BlindSpot:
    """Return the fall, from always passing, at which some cell would fail."""
    sizes = Counter(t.cell for t in trials if t.arm is not Arm.BASELINE and t.passed is not None)
    thresholds = grid.thresholds
    share = thresholds.pass_rate if any(t.checks for t in trials) else thresholds.fire_rate

    def all_pass(rates: _Chances) -> _Chances:
        by_size = Counter(sizes.values()).items()
        chances = (_reaches(share, size, rates) ** cells for size, cells in by_size)
        return prod(chances, start=np.ones_like(rates))

    return BlindSpot(_least_found(all_pass))


def of_scores(grid: Grid, trials: Sequence[Observation]) -> BlindSpot:
    """Return the fall, from always being right, at which discovery would be under its threshold."""
    known = sum(trial.activation_right is not None for trial in trials)
    if not known:
        return BlindSpot(None, "in discovery")
    share = grid.thresholds.discovery_fidelity / 10
    return BlindSpot(_least_found(lambda rates: _reaches(share, known, rates)), "in discovery")


def of_lift(grid: Grid, trials: Sequence[Observation]) -> BlindSpot:
    """A gain over all the tasks can hide harm to one."""
    sizes = (min(map(len, stratum)) for stratum in lift_strata(grid, trials))
    return BlindSpot(detectable_change(min(sizes, default=0)), "on a single task")


def of_regression(repeats: Sequence[int]) -> BlindSpot:
    """Return the fall across the suite, given each compared cell's trials on a side.

    This is a curve fitted to simulations of the gate at its worst, where the checks of a trial all
    pass or fail together. `make error-rates` holds it to its claim.
    """
    graded = [each for each in repeats if each]
    if not graded:
        return BlindSpot(None)
    fall = 0.92 * len(graded) ** -0.37 * fmean(graded) ** -0.15
    return BlindSpot(max(ceil(100 * fall) / 100, _LEAST_CLAIMED))


def _reaches(share: float, trials: int, rates: _Chances) -> _Chances:
    """Return, for each true rate, the chance that at least this share of the trials pass."""
    return chance_of_at_least(ceil(round(share * trials, 9)), trials, rates)


def _least_found(chance_of_passing: Callable[[_Chances], _Chances]) -> float | None:
    found = _FALLS[chance_of_passing(1 - _FALLS) <= _MISSED + 1e-9]
    return float(found[0]) if len(found) else None
