"""Gates, which give the reasons to fail a run. They see no advisory case or baseline cell."""

from collections.abc import Callable, Iterator, Sequence

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import count
from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.comparison import CasePair
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.lift import measure_lift
from skillgrid.scoring.schemas import (
    CellScore,
    Change,
    Conclusion,
    ConfirmedFlip,
    Finding,
    FlipStatus,
    InconclusiveReason,
)
from skillgrid.scoring.scores import score

Gate = Callable[[Grid, Sequence[Observation], Sequence[CellScore]], Iterator[Finding]]


def scores_gate(
    grid: Grid, trials: Sequence[Observation], _cells: Sequence[CellScore]
) -> Iterator[Finding]:
    trials = [trial for trial in trials if trial.arm is not Arm.BASELINE]
    for name, value in score(trials, grid.providers).values().items():
        least = getattr(grid.thresholds, name)
        if value is not None and value < least:
            detail = f"{name} is {value:.2f}, under {least:g}."
            yield Finding(code="score_under_threshold", detail=detail)
    yield from _weak_targets(grid, trials)
    yield from _failed_checks(grid, trials)


def cells_gate(
    _grid: Grid, _trials: Sequence[Observation], cells: Sequence[CellScore]
) -> Iterator[Finding]:
    for cell in cells:
        if cell.outcome is Outcome.FAILED:
            yield Finding(
                code="case_failed", detail=f"Case {cell.case_key} fails on {cell.target}."
            )


def lift_gate(
    grid: Grid, trials: Sequence[Observation], _cells: Sequence[CellScore]
) -> Iterator[Finding]:
    lift = measure_lift(grid, trials)
    if lift and lift.conclusion is Conclusion.HURTS:
        yield Finding(
            code="skill_hurts", detail="Tasks pass less often with the skill than without."
        )
    elif not (lift and lift.n):
        yield InconclusiveReason(
            code="no_lift_data", detail="No task was graded both with the skill and without."
        )
    elif lift.conclusion is Conclusion.INCONCLUSIVE:
        detail = (
            "Any difference that the skill makes is within noise. Add repeats, or harder tasks."
        )
        yield InconclusiveReason(code="no_clear_lift", detail=detail)


def regression_gate(pairs: Sequence[CasePair], flips: Sequence[ConfirmedFlip]) -> Gate:
    """Make a gate that forgives a cell only if it failed before, or if fresh samples say noise."""
    tested = {(flip.case_key, flip.target, flip.arm): flip for flip in flips}
    changes = {
        (cell.head.case_key, cell.head.target, cell.head.arm): cell.change
        for pair in pairs
        for cell in pair.cells
        # A failure that was only ever advisory excuses nothing.
        if cell.head and not (pair.was_advisory and cell.change is Change.UNCHANGED)
    }

    def gate(
        _grid: Grid, _trials: Sequence[Observation], cells: Sequence[CellScore]
    ) -> Iterator[Finding]:
        for cell in cells:
            if cell.outcome is not Outcome.FAILED:
                continue
            place = (cell.case_key, cell.target, cell.arm)
            where = f"Case {cell.case_key} on {cell.target}"
            flip = tested.get(place)
            if changes.get(place) is Change.UNCHANGED:
                continue
            if changes.get(place) is not Change.REGRESSED:
                yield Finding(
                    code="new_failure", detail=f"{where} fails, and has no earlier binding result."
                )
            elif flip is None or flip.status is FlipStatus.UNGRADED:
                yield InconclusiveReason(
                    code="regression_untested", detail=f"{where} could not be re-sampled."
                )
            elif flip.status is FlipStatus.CONFIRMED:
                yield Finding(code="confirmed_regression", detail=f"{where} has regressed.")
            elif not (flip.base.passed or flip.head.passed):
                detail = f"{where} now fails on both versions. Has the model or the judge changed?"
                yield InconclusiveReason(code="fails_on_both_versions", detail=detail)

    return gate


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
    graded = (trial for trial in trials if trial.checks_outcome is not Outcome.UNGRADED)
    for (key, target, _), own in group(graded, lambda trial: trial.cell).items():
        rate = known_mean(trial.checks_outcome is Outcome.PASSED for trial in own)
        if rate is not None and rate < grid.thresholds.pass_rate:
            yield Finding(code="check_failed", detail=f"{key} fails its checks on {target}.")
