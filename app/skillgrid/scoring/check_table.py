"""How often each check of a run passed, on each target and arm."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

from skillgrid.cases.case import Case
from skillgrid.cases.naming import case_name
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.scoring.cells import tally
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.schemas import AboutCheck, Tally

CheckState = Literal["passed", "failed", "mixed", "ungraded", "not_run"]


class CheckTally(Output):
    """One check, over the trials of one cell."""

    target: str
    arm: Arm
    trials: Tally
    state: CheckState
    """`mixed` if it passed in some of the graded trials and failed in others."""
    shown: str
    """Such as "1 of 2 passed, 1 ungraded"."""


class RunCheck(AboutCheck):
    advisory: bool
    cells: list[CheckTally]
    """For each target in the run's order, one for each arm."""


def tabulate_checks(grid: Grid, trials: Sequence[Observation]) -> Iterator[RunCheck]:
    by_cell = group(trials, lambda trial: trial.cell)
    for case in grid.cases:
        for position, check in enumerate(case.checks):
            cells = [
                _check_tally(case, position, target, arm, by_cell[case.key, target, arm])
                for target, arm in product(grid.providers, grid.arms)
            ]
            yield RunCheck(
                case_key=case.key,
                case_name=case_name(case.key, case.prompt),
                text=check.statement,
                wording=check.wording,
                advisory=bool(case.advisory),
                cells=cells,
            )


def _check_tally(
    case: Case, position: int, target: str, arm: Arm, trials: Sequence[Observation]
) -> CheckTally:
    counted = tally(_outcome(case, position, trial) for trial in trials)
    shown = counted.in_words or "not run"
    return CheckTally(target=target, arm=arm, trials=counted, state=_state(counted), shown=shown)


def _outcome(case: Case, position: int, trial: Observation) -> Outcome | None:
    """Return how a check went in a trial. None if the trial was not there to grade it."""
    if len(trial.checks) == len(case.checks):
        return trial.checks[position].outcome
    return Outcome.UNGRADED if trial.fault else None


def _state(trials: Tally) -> CheckState:
    if trials.passed:
        return "mixed" if trials.failed else "passed"
    if trials.failed:
        return "failed"
    return "ungraded" if trials.ungraded else "not_run"
