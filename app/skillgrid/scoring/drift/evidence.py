"""The evidence that a suite's results fell after each point of its record."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from skillgrid.scoring.drift.record import Series
from skillgrid.scoring.falls import PASS_RATE, Measure
from skillgrid.scoring.grid import group
from skillgrid.scoring.stats.change_point import Flags, Numbers, evidence_of_fall, tilted_evidence
from skillgrid.scoring.stats.sequential import any_of, split

TRIALS, SCORE, GRID_TRIALS, GRID_SCORE = range(4)
"""The last axis of an array of `Sums`."""

# The pass rate takes this share of the bet, and the other kinds of measure share the rest.
_ON_PASS_RATE = 0.6
# The shares on cells that fall each in its own way, on cells that fall alike, and on the whole
# suite's rate, whose fall may be too shallow for any one cell.
_ON_SHAPES = [0.4, 0.4, 0.2]


class Evidence:
    """`before` and `after` hold sums by series and by point. All evidence is in logarithms."""

    def __init__(self, series: Sequence[Series], before: Numbers, after: Numbers) -> None:
        self.series = series
        self.before = before
        self.after = after

    @cached_property
    def by_series(self) -> Numbers:
        return evidence_of_fall(*self._sums(slice(None)))

    @cached_property
    def of_suite(self) -> Numbers:
        """By point. A trial's measures go together, so they share a fortune and do not multiply."""
        kinds = group(range(len(self.series)), lambda row: _kind(self.series[row].measure))
        bets = [
            self._of_checks(rows) if kind is None else self._of_measure(rows)
            for kind, rows in kinds.items()
        ]
        on_other = (1 - _ON_PASS_RATE) / max(1, len(kinds) - 1)
        return split(bets, [_ON_PASS_RATE if kind == PASS_RATE else on_other for kind in kinds])

    def _of_measure(self, rows: list[int]) -> Numbers:
        by_tilt = any_of(tilted_evidence(*self._sums(rows))).T
        alike = split(by_tilt, [1] * len(by_tilt))
        return split([any_of(self.by_series[rows]), alike, self._pooled(rows)], _ON_SHAPES)

    def _sums(self, rows: list[int] | slice) -> list[Numbers]:
        sides = self.before[rows], self.after[rows]
        return [side[..., column] for side in sides for column in (TRIALS, SCORE)]

    def _of_checks(self, rows: list[int]) -> Numbers:
        cells = group(rows, lambda row: self.series[row].place).values()
        return any_of([split(self.by_series[own], [1] * len(own)) for own in cells])

    def _pooled(self, rows: list[int]) -> Numbers:
        """Pool the cells with equal weights on both sides, so that no change of mix is a fall."""
        sides = self.before[rows], self.after[rows]
        # A cell that is new, or that faults have thinned, would hold all the others to its size.
        pooled = np.logical_and(*(_well_sampled(side[..., GRID_TRIALS]) for side in sides))
        sums = []
        for side in sides:
            trials = np.where(pooled, side[..., GRID_TRIALS], np.inf)
            each = np.where(pooled.any(axis=0), trials.min(axis=0), 0)
            sums += [each * pooled.sum(axis=0), each * (side[..., GRID_SCORE] / trials).sum(axis=0)]
        return evidence_of_fall(*sums)


def _kind(measure: Measure) -> Measure | None:
    """Return a measure that cells have in common, or None for a single check."""
    return measure if measure.check is None else None


def _well_sampled(trials: Numbers) -> Flags:
    return np.asarray(trials > trials.max(axis=0) / 2)
