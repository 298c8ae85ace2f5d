"""The test of whether an edit did harm: where to re-sample, and what the fresh trials prove.

The two runs only say where to look. The verdict is one bet on the fresh trials, so any rule for
choosing cells and for stopping keeps its 5% allowance. The rules here only save trials.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import hypot
from statistics import fmean

from skillgrid.scoring.confirmation import FEWEST_REPEATS
from skillgrid.scoring.falls import ADHERENCE, PASS_RATE, ComparedCell, Marks, Measure
from skillgrid.scoring.schemas import Effect, Place
from skillgrid.scoring.stats.effects import ALPHA, holm_adjusted
from skillgrid.scoring.stats.permutation import Stratum
from skillgrid.scoring.stats.sequential import (
    Fortunes,
    any_of,
    bet,
    p_value_of,
    sequential_effect,
    split,
)
from skillgrid.scoring.until_decided import most_repeats, repeats_in_round

DEEP_FALL = 0.3
"""A cell is in doubt while it has fallen by more, over all its trials."""
# Of a cell's many measures, some fall by chance in most runs.
_DEEP_FALL_OF_A_PART = 0.4
_LEAST_BROAD_FALL = 0.05

_FEWEST_TO_FORGIVE = 2
MOST_REPEATS = 20
# The suite is in doubt while the suspects keep this share of the fall that made them suspects.
_LASTING_SHARE = 0.2
MOST_SPOILT = 3
# A suite that is plainly broken is known to be after one such round, however large it is.
CELLS_IN_A_ROUND = 25
_MOST_NAMED = 5
# When every cell is re-sampled, this is the weight of a measure that showed no fall.
_UNSUSPECTED = 0.1


@dataclass(frozen=True)
class RegressionTest:
    cells: Sequence[ComparedCell]
    margin: float | None = None
    """With `until_decided`, the least fall that matters. All cells are then re-sampled."""

    @cached_property
    def suspects(self) -> list[ComparedCell]:
        """The cells that the bet is on, chosen before any fresh trial."""
        return [cell for cell in self.cells if self._weights(cell)]

    @cached_property
    def p_value(self) -> float:
        return p_value_of(any_of(self._bets)) if self.suspects else 1

    @property
    def found_harm(self) -> bool:
        return self.p_value < ALPHA

    @cached_property
    def p_values(self) -> dict[Place, float]:
        """Each suspect's own, allowing for how many there are. None is under the suite's."""
        adjusted = holm_adjusted([p_value_of(each) for each in self._bets])
        return {
            cell.flip.place: max(p_value, self.p_value)
            for cell, p_value in zip(self.suspects, adjusted, strict=True)
        }

    def next_round(self) -> list[ComparedCell]:
        """Return a cell for each pair of trials that is wanted next: none, once it is decided."""
        if self.found_harm:
            return self._to_name()
        most = most_resampled_repeats(len(self.cells), self.margin)
        if self.margin and not self.rules_out_margin:
            every = [cell for cell in self.suspects if not is_spoilt(cell)]
            so_far = min((cell.tries for cell in every), default=0)
            return every * min(repeats_in_round(so_far), most - so_far)
        due = [cell for cell in self.in_doubt if cell.tries < most and not is_spoilt(cell)]
        due.sort(key=lambda cell: cell.tries)
        return due[:CELLS_IN_A_ROUND]

    @cached_property
    def in_doubt(self) -> list[ComparedCell]:
        """The cells that have been neither cleared nor, for all that is known, harmed."""
        # With a margin, the whole rounds answer for the suite.
        measures = (lambda cell: cell.overall, lambda _: ADHERENCE)
        if not self.margin and any(map(self._may_be_broad, measures)):
            return self.suspects
        return [cell for cell in self.suspects if self._may_be_deep(cell)]

    @cached_property
    def whole_rounds(self) -> list[Stratum]:
        """The fresh scores of the rounds that took every cell, which favour none of them."""
        sampled = [cell for cell in self.suspects if not is_spoilt(cell)]
        rounds = min((cell.tries for cell in sampled), default=0)
        scores = (cell.fresh_scores(cell.overall) for cell in sampled)
        return [Stratum(before[:rounds], after[:rounds]) for before, after in scores]

    @cached_property
    def overall(self) -> Effect:
        """The change over the whole suite. It means something only with a margin."""
        return sequential_effect(self.whole_rounds)

    @property
    def rules_out_margin(self) -> bool:
        low = self.overall.low if self.margin else None
        return low is not None and low > -(self.margin or 0)

    def is_confirmed(self, cell: ComparedCell) -> bool:
        return self.p_values[cell.flip.place] < ALPHA

    def _weights(self, cell: ComparedCell) -> Marks:
        least = _UNSUSPECTED if self.margin else 0
        weights = {measure: max(fall, 0) + least for measure, fall in cell.falls.items()}
        return {measure: weight for measure, weight in weights.items() if weight}

    @cached_property
    def _bets(self) -> list[Fortunes]:
        """One for each suspect. The measures of a trial go together, so they share a fortune."""
        bets = []
        for cell in self.suspects:
            weights = self._weights(cell)
            own = [bet(cell.fresh_falls(measure)) for measure in weights]
            bets.append(split(own, list(weights.values())))
        return bets

    def _may_be_deep(self, cell: ComparedCell) -> bool:
        if cell.newly_failing and len(cell.fresh) < _FEWEST_TO_FORGIVE:
            return True
        if cell.flipped and never_passes(cell) and len(cell.fresh) < FEWEST_REPEATS:
            return True
        for measure in self._weights(cell):
            falls = cell.all_falls(measure)
            least = DEEP_FALL if measure == cell.overall else _DEEP_FALL_OF_A_PART
            if sum(falls) > least * len(falls):
                return True
        return False

    def _may_be_broad(self, measure_of: Callable[[ComparedCell], Measure]) -> bool:
        falls = [(cell, cell.falls.get(measure_of(cell))) for cell in self.cells]
        seen = [(fall, cell.repeats) for cell, fall in falls if fall is not None]
        totals = [fall * repeats for fall, repeats in seen]
        # The suite must have fallen by enough to matter, and by more than one standard error.
        least = _LEAST_BROAD_FALL * sum(repeats for _, repeats in seen)
        if sum(totals) <= max(least, hypot(*totals)):
            return False
        suspects = [cell for cell in self.suspects if measure_of(cell) in cell.falls]
        first = fmean(cell.falls[measure_of(cell)] for cell in suspects)
        so_far = fmean(fall for cell in suspects for fall in cell.all_falls(measure_of(cell)))
        return so_far > _LASTING_SHARE * first

    def _to_name(self) -> list[ComparedCell]:
        """Return the flips that have repeated every time, until each is confirmed by itself."""
        clear = [c for c in self.suspects if c.flipped and c.fresh and not is_spoilt(c)]
        clear = [cell for cell in clear if min(cell.fresh_falls(PASS_RATE)) == 1]
        if len(clear) > _MOST_NAMED:
            return []  # That the suite has regressed says enough.
        return [c for c in clear if not self.is_confirmed(c) and c.tries < MOST_REPEATS]


def most_resampled_repeats(cells: int, margin: float | None) -> int:
    """Return the most pairs of fresh trials that any one of so many cells gets."""
    return max(MOST_REPEATS, most_repeats(cells, margin) if margin else 0)


def never_passes(cell: ComparedCell) -> bool:
    """Say whether it has had fresh trials, and has failed them all, on both versions."""
    before, after = cell.fresh_scores(PASS_RATE)
    return bool(before) and not any([*before, *after])


def is_spoilt(cell: ComparedCell) -> bool:
    """Say whether faults have taken so many of its fresh trials that more would be wasted."""
    spoilt = cell.tries - len(cell.fresh)
    return spoilt >= MOST_SPOILT and spoilt > len(cell.fresh)
