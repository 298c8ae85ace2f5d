"""Gates, which give the reasons to fail a run. They see no advisory case or baseline cell."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import count, score_text
from skillgrid.scoring import blind_spots
from skillgrid.scoring.blind_spots import BlindSpot
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.lift import effect_test, harm_is_waiting, lift_strata
from skillgrid.scoring.round_schemas import Stop
from skillgrid.scoring.schemas import CellScore, Conclusion, Finding, InconclusiveReason
from skillgrid.scoring.scores import score
from skillgrid.scoring.until_decided import stop_for


class Gate(NamedTuple):
    reasons: Callable[[Grid, Sequence[Observation], Sequence[CellScore]], Iterator[Finding]]
    blind_spot: Callable[[Grid, Sequence[Observation]], BlindSpot]
    """What it could have missed, when it finds no reason."""


def _score_reasons(
    grid: Grid, trials: Sequence[Observation], _cells: Sequence[CellScore]
) -> Iterator[Finding]:
    trials = [trial for trial in trials if trial.arm is not Arm.BASELINE]
    # The report's scores count the advisory cases too, and so may differ from these.
    scope = " on the binding cases" if any(case.advisory for case in grid.cases) else ""
    for name, value in score(trials, grid.providers).values().items():
        least = getattr(grid.thresholds, name)
        if value is not None and value < least:
            detail = f"{name.in_prose.capitalize()} is {score_text(value)}{scope}, under {least:g}."
            yield Finding(code="score_under_threshold", detail=detail)
    yield from _weak_targets(grid, trials)
    yield from _failed_checks(grid, trials)


def _cell_reasons(
    grid: Grid, _trials: Sequence[Observation], cells: Sequence[CellScore]
) -> Iterator[Finding]:
    for cell in cells:
        if cell.outcome is Outcome.FAILED:
            detail = f"Case {grid.case_names[cell.case_key]} fails on {cell.target}."
            yield Finding(code="case_failed", detail=detail)


def _lift_reasons(
    grid: Grid, trials: Sequence[Observation], _cells: Sequence[CellScore]
) -> Iterator[Finding]:
    lift = effect_test(grid)(lift_strata(grid, trials))
    if lift.conclusion is Conclusion.HURTS and harm_is_waiting(grid, trials):
        detail = "With the skill the model asks first, and nobody answered, so its work is unseen."
        yield InconclusiveReason(code="questions_unanswered", detail=detail)
    elif lift.conclusion is Conclusion.HURTS:
        yield Finding(
            code="skill_hurts", detail="Checks pass less often with the skill than without."
        )
    elif not lift.n:
        yield InconclusiveReason(
            code="no_lift_data", detail="No task was graded both with the skill and without."
        )
    elif grid.margin and stop_for(lift, grid.margin) is Stop.TOO_SMALL:
        detail = f"The skill changes the check rate by under {grid.margin * 100:.0f} points."
        yield InconclusiveReason(code="lift_too_small", detail=detail)
    elif lift.conclusion is Conclusion.INCONCLUSIVE:
        detail = (
            "Any difference that the skill makes is within noise. Add repeats, or harder tasks."
        )
        yield InconclusiveReason(code="no_clear_lift", detail=detail)


def _weak_targets(grid: Grid, trials: Sequence[Observation]) -> Iterator[Finding]:
    """Find targets on which the skill seldom fires or answers, which an average can hide."""
    probes = (trial for trial in trials if trial.case.should_trigger is not None)
    groups = group(probes, lambda trial: (trial.target, trial.case.should_trigger))
    for (target, positive), own in groups.items():
        marks = [False if trial.lacks_answer else trial.activation_right for trial in own]
        known = [mark for mark in marks if mark is not None]
        if known and sum(known) / len(known) < grid.thresholds.target_accuracy:
            kind = "trigger" if positive else "non-trigger"
            detail = f"{target} got {sum(known)} of {count(len(known), f'{kind} trial')} right."
            yield Finding(code="target_under_threshold", detail=detail)


def _failed_checks(grid: Grid, trials: Sequence[Observation]) -> Iterator[Finding]:
    # Where a check cannot be graded, only the failures would be left to count.
    graded = (
        trial
        for trial in trials
        if trial.checks_outcome is not Outcome.UNGRADED or trial.case.ungraded_checks
    )
    for (_, target, _), own in group(graded, lambda trial: trial.cell).items():
        rate = known_mean(trial.checks_outcome is not Outcome.FAILED for trial in own)
        if rate is not None and rate < grid.thresholds.pass_rate:
            detail = f"Case {own[0].case_name} fails its checks on {target}."
            yield Finding(code="check_failed", detail=detail)


SCORES_GATE = Gate(_score_reasons, blind_spots.of_scores)
CELLS_GATE = Gate(_cell_reasons, blind_spots.of_cells)
LIFT_GATE = Gate(_lift_reasons, blind_spots.of_lift)
