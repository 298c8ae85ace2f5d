"""A cell's rates and outcome, from its trials."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product
from statistics import fmean

from skillgrid.cases.case import Case
from skillgrid.kit.terms import Arm, CellState, ListedAs, Outcome
from skillgrid.scoring.cell_text import cell_text
from skillgrid.scoring.grid import Grid, Observation, Thresholds, group
from skillgrid.scoring.schemas import CellScore, Tally


def tally(outcomes: Iterable[Outcome | None]) -> Tally:
    return Tally.model_validate(Counter(outcome.value for outcome in outcomes if outcome))


def known_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _rounded(value: float | None, places: int) -> float | None:
    return None if value is None else round(value, places)


def score_cells(grid: Grid, observations: Iterable[Observation], *, ended: bool) -> list[CellScore]:
    trials = group(observations, lambda trial: trial.cell)
    return [
        score_cell(case, target, arm, trials[case.key, target, arm], grid.thresholds, ended=ended)
        for case, arm, target in product(grid.cases, grid.arms, grid.providers)
    ]


def score_cell(
    case: Case,
    target: str,
    arm: Arm,
    trials: Sequence[Observation],
    thresholds: Thresholds,
    *,
    ended: bool = False,
) -> CellScore:
    outcome = _outcome(case, trials, thresholds) if trials or ended else None
    fire_rate = known_mean(trial.activated for trial in trials)
    fired = None if fire_rate is None else fire_rate >= thresholds.fire_rate
    adherence = _rounded(known_mean(trial.adherence for trial in trials), 2)
    is_low = adherence is not None and adherence < thresholds.instruction_adherence
    cell = CellScore(
        case_key=case.key,
        target=target,
        arm=arm,
        outcome=outcome,
        state=_state(case, outcome, fired),
        fire_rate=_rounded(fire_rate, 4),
        taken_by=Counter(trial.taken_by for trial in trials if trial.taken_by),
        listed_as=_least_shown(trials),
        pass_rate=_rounded(known_mean(trial.passed for trial in trials), 4),
        check_rate=_rounded(known_mean(trial.check_rate for trial in trials), 4),
        adherence=adherence,
        trials=tally(trial.outcome for trial in trials),
        low_adherence=is_low and outcome is Outcome.PASSED,
    )
    return cell.model_copy(update={"shown": cell_text(case, cell, trials)})


def _least_shown(trials: Sequence[Observation]) -> ListedAs | None:
    seen = {trial.listed_as for trial in trials}
    return next((listing for listing in reversed(ListedAs) if listing in seen), None)


def _state(case: Case, outcome: Outcome | None, fired: bool | None) -> CellState:
    match outcome, case.should_trigger, fired:
        case Outcome.PASSED, True, True:
            return CellState.FIRED
        case Outcome.PASSED, False, False:
            return CellState.DORMANT
        case Outcome.FAILED, True, False:
            return CellState.MISSED
        case Outcome.FAILED, False, True:
            return CellState.FALSE_FIRE
    return CellState(outcome) if outcome else CellState.WAITING


def _outcome(case: Case, trials: Sequence[Observation], thresholds: Thresholds) -> Outcome:
    fire_rate = known_mean(trial.activated for trial in trials)
    if fire_rate is not None and case.should_trigger is not None:
        if (fire_rate >= thresholds.fire_rate) != case.should_trigger:
            return Outcome.FAILED
        if not case.checks:
            # The fire rate has spoken for the wrong activations.
            trials = [trial for trial in trials if trial.activation_right] or trials
            if not any(trial.activation_right for trial in trials):
                return Outcome.PASSED
    pass_rate = known_mean(trial.passed for trial in trials)
    if pass_rate is None:
        return Outcome.UNGRADED
    if pass_rate >= thresholds.pass_rate:
        return Outcome.PASSED
    # A miss needs no judge to fail, so a judge's outage would leave only the failures counted.
    at_best = known_mean(_passed_at_best(trial) for trial in trials)
    return Outcome.UNGRADED if (at_best or 0) >= thresholds.pass_rate else Outcome.FAILED


def _passed_at_best(trial: Observation) -> bool | None:
    """Count an ungraded trial as a pass if its activation was right, or it could never pass."""
    if trial.passed is not None:
        return trial.passed
    return True if trial.activation_right or trial.case.ungraded_checks else None
