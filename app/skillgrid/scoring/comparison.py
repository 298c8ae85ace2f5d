"""Two runs, case by case."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.grid import Observation, group
from skillgrid.scoring.schemas import CellScore, Change, Effect
from skillgrid.scoring.stats.effects import Stratum, count_passes, measure_effect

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
    """The most telling first."""
    was_advisory: bool = False


def compare(base: Results, head: Results) -> list[CasePair]:
    before, after = base.by_case(), head.by_case()
    columns = pair_columns(*(next(iter(side.values()), {}) for side in (before, after)))
    earlier = {case.key: case for case in base.cases}
    pairs = []
    for case in head.cases:
        if case.key not in earlier:
            pairs.append(_alone(case, Change.ADDED, after[case.key].values()))
            continue
        edited = case.fingerprint != earlier[case.key].fingerprint
        cells = [_pair(before[case.key][old], after[case.key][new], edited) for old, new in columns]
        cells.sort(key=lambda pair: 0 if edited else _PRECEDENCE.index(pair.change))
        pairs.append(CasePair(case, cells[0].change, cells, bool(earlier[case.key].advisory)))
    removed = (case for case in base.cases if case.key not in after and head.whole)
    return pairs + [_alone(case, Change.REMOVED, before[case.key].values()) for case in removed]


def shared_attempts(base: Results, head: Results) -> set[str]:
    return {trial.attempt_id for trial in base.trials} & {trial.attempt_id for trial in head.trials}


def measure_change(base: Results, head: Results, pairs: Iterable[CasePair]) -> Effect:
    """Over the cells that can be compared. An attempt that is on both sides counts on neither."""
    shared = shared_attempts(base, head)
    before, after = (
        group(
            (t for t in side.trials if t.attempt_id not in shared),
            lambda t: (t.case.key, t.target, t.arm),
        )
        for side in (base, head)
    )
    return measure_effect(
        Stratum(
            *(
                count_passes(
                    trial.whole_passed for trial in side[cell.case_key, cell.target, cell.arm]
                )
                for side, cell in ((before, each.base), (after, each.head))
            )
        )
        for pair in pairs
        for each in pair.cells
        if each.base and each.head and each.change is not Change.EDITED
    )


def count_changes(pairs: Iterable[CasePair]) -> dict[Change, int]:
    counted = Counter(pair.change for pair in pairs)
    return {change: counted[change] for change in Change}


def pair_columns(base: Collection[Column], head: Collection[Column]) -> list[tuple[Column, Column]]:
    """The same with the same. With nothing in common, such as after a change of model, in order."""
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


def _alone(case: Case, change: Change, cells: Iterable[CellScore]) -> CasePair:
    worst_first = sorted(cells, key=lambda cell: cell.outcome is Outcome.PASSED)
    sides = [(None, cell) if change is Change.ADDED else (cell, None) for cell in worst_first]
    return CasePair(case, change, [CellPair(change, *side) for side in sides])
