"""The comparison of two runs, case by case."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.by_check import TrialsPair, measure_by_check
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import CellScore, Change, CheckEffect, Effect
from skillgrid.scoring.stats.effects import measure_effect
from skillgrid.scoring.stats.permutation import Stratum

Column = tuple[str, Arm]
# A case takes the first of these that any of its cells has.
_PRECEDENCE = (Change.REGRESSED, Change.FIXED, Change.UNGRADED, Change.UNCHANGED)


@dataclass(frozen=True)
class Results:
    cases: Sequence[Case]
    cells: Sequence[CellScore]
    trials: Sequence[Observation]
    whole: bool = True
    """False if the run took only some of its suite's cases."""
    resampled: Sequence[Observation] = ()
    """Fresh trials of its own version, which are in no cell."""

    def without_grades(self) -> Self:
        cells = [cell.model_copy(update={"outcome": Outcome.UNGRADED}) for cell in self.cells]
        trials = [replace(trial, outcome=Outcome.UNGRADED, checks=()) for trial in self.trials]
        return replace(self, cells=cells, trials=trials, resampled=())

    def by_case(self) -> dict[str, dict[Column, CellScore]]:
        cells: dict[str, dict[Column, CellScore]] = {case.key: {} for case in self.cases}
        for cell in self.cells:
            if cell.arm is not Arm.BASELINE:
                cells[cell.case_key][cell.target, cell.arm] = cell
        return cells


@dataclass(frozen=True)
class CellPair:
    change: Change
    base: CellScore | None
    head: CellScore | None


@dataclass(frozen=True)
class CasePair:
    case: Case
    change: Change
    cells: list[CellPair]
    """Its cells, with the one that decides its change first."""
    was_advisory: bool = False


def compare(base: Results, head: Results) -> list[CasePair]:
    before, after = base.by_case(), head.by_case()
    # Every case of a run has the same columns.
    columns = pair_columns(next(iter(before.values()), {}), next(iter(after.values()), {}))
    earlier = {case.key: case for case in base.cases}
    pairs = []
    for case in head.cases:
        if case.key not in earlier:
            pairs.append(_unpaired(case, Change.ADDED, after[case.key].values()))
            continue
        edited = case.fingerprint != earlier[case.key].fingerprint
        cells = [_pair(before[case.key][old], after[case.key][new], edited) for old, new in columns]
        if not edited:
            cells.sort(key=lambda pair: _PRECEDENCE.index(pair.change))
        pairs.append(CasePair(case, cells[0].change, cells, bool(earlier[case.key].advisory)))
    removed = (case for case in base.cases if case.key not in after and head.whole)
    return pairs + [_unpaired(case, Change.REMOVED, before[case.key].values()) for case in removed]


def shared_attempts(base: Results, head: Results) -> set[str]:
    return {trial.attempt_id for trial in base.trials} & {trial.attempt_id for trial in head.trials}


def comparable_trials(
    base: Results, head: Results, pairs: Iterable[CasePair]
) -> Iterator[tuple[CellPair, TrialsPair]]:
    """Yield the comparable cells with their trials. An attempt on both sides counts on neither."""
    shared = shared_attempts(base, head)
    before = group((t for t in base.trials if t.attempt_id not in shared), lambda t: t.cell)
    after = group((t for t in head.trials if t.attempt_id not in shared), lambda t: t.cell)
    for pair in pairs:
        for cell in pair.cells:
            if cell.base and cell.head and cell.change is not Change.EDITED:
                yield cell, (before[cell.base.place], after[cell.head.place])


def measure_change(
    base: Results, head: Results, pairs: Iterable[CasePair]
) -> tuple[Effect, CheckEffect]:
    """Return the change in pass rate, and in check rate."""
    trials = [sides for _, sides in comparable_trials(base, head, pairs)]
    return measure_effect(map(passes, trials)), measure_by_check(trials, measure_effect)


def passes(pair: TrialsPair) -> Stratum:
    return Stratum.of_known(*((trial.whole_passed for trial in side) for side in pair))


def count_changes(pairs: Iterable[CasePair]) -> dict[Change, int]:
    counted = Counter(pair.change for pair in pairs)
    return {change: counted[change] for change in Change}


def pair_columns(base: Collection[Column], head: Collection[Column]) -> list[tuple[Column, Column]]:
    """Pair equal columns, or else equal targets, or else (as after a change of model) in order."""
    same = [(column, column) for column in head if column in base]
    same_target = [(old, new) for old in base for new in head if old[0] == new[0]]
    return same or same_target or list(zip(base, head, strict=False))


def _pair(base: CellScore, head: CellScore, edited: bool) -> CellPair:
    match base.outcome, head.outcome:
        case _ if edited:
            change = Change.EDITED
        case Outcome.PASSED, Outcome.FAILED:
            change = Change.REGRESSED
        case Outcome.FAILED, Outcome.PASSED:
            change = Change.FIXED
        case (Outcome.PASSED, Outcome.PASSED) | (Outcome.FAILED, Outcome.FAILED):
            change = Change.UNCHANGED
        case _:
            change = Change.UNGRADED
    return CellPair(change, base, head)


def _unpaired(case: Case, change: Change, cells: Iterable[CellScore]) -> CasePair:
    worst_first = sorted(cells, key=lambda cell: cell.outcome is Outcome.PASSED)
    sides = [(None, cell) if change is Change.ADDED else (cell, None) for cell in worst_first]
    return CasePair(case, change, [CellPair(change, *side) for side in sides])
