"""What fails a run. A gate sees only the binding trials and cells, and gives its reasons."""

from collections.abc import Callable, Iterator, Sequence

from skillgrid.scoring.cells import known_mean
from skillgrid.scoring.grid import Grid, Observation, group
from skillgrid.scoring.schemas import CellScore, Finding
from skillgrid.scoring.scores import score
from skillgrid.terms import Outcome
from skillgrid.text import count

Gate = Callable[[Grid, Sequence[Observation], Sequence[CellScore]], Iterator[Finding]]


def scores_gate(
    grid: Grid, trials: Sequence[Observation], _cells: Sequence[CellScore]
) -> Iterator[Finding]:
    for name, value in score(trials, grid.providers).values().items():
        if value is not None and value < (least := getattr(grid.thresholds, name)):
            detail = f"{name} is {value:.2f}, under {least:g}."
            yield Finding(code="score_under_threshold", detail=detail)
    yield from _weak_targets(grid, trials)
    yield from _failed_checks(grid, trials)


def cells_gate(
    _grid: Grid, _trials: Sequence[Observation], cells: Sequence[CellScore]
) -> Iterator[Finding]:
    for cell in cells:
        if cell.outcome is Outcome.FAILED:
            yield Finding(code="case_failed", detail=f"{cell.case_key} fails on {cell.target}.")


def _weak_targets(grid: Grid, trials: Sequence[Observation]) -> Iterator[Finding]:
    """An average can hide a target on which the skill never fires, or never answers."""
    probes = (trial for trial in trials if trial.case.should_trigger is not None)
    for (target, positive), own in group(
        probes, lambda t: (t.target, t.case.should_trigger)
    ).items():
        marks = [False if trial.lacks_answer else trial.activation_right for trial in own]
        known = [mark for mark in marks if mark is not None]
        if known and sum(known) / len(known) < grid.thresholds.target_accuracy:
            kind = "trigger" if positive else "non-trigger"
            detail = f"{target} got {sum(known)} of {count(len(known), f'{kind} trial')} right."
            yield Finding(code="target_under_threshold", detail=detail)


def _failed_checks(grid: Grid, trials: Sequence[Observation]) -> Iterator[Finding]:
    graded = (trial for trial in trials if trial.checks_outcome is not Outcome.UNGRADED)
    for (key, target, _), own in group(graded, lambda t: (t.case.key, t.target, t.arm)).items():
        rate = known_mean(trial.checks_outcome is Outcome.PASSED for trial in own)
        if rate is not None and rate < grid.thresholds.pass_rate:
            yield Finding(code="check_failed", detail=f"{key} fails its checks on {target}.")
