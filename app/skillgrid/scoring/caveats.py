"""What a result does not show, although it may look as if it did."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillgrid.kit.terms import Arm, Outcome
from skillgrid.kit.text import count, points, score_text
from skillgrid.scoring.blind_spots import BlindSpot
from skillgrid.scoring.causes import named
from skillgrid.scoring.cells import score_cells
from skillgrid.scoring.gates import CELLS_GATE, SCORES_GATE
from skillgrid.scoring.grid import Grid, Observation
from skillgrid.scoring.report_schema import Caveat, ChangeSummary, Report
from skillgrid.scoring.round_schemas import Regression
from skillgrid.scoring.schemas import Cause, Conclusion, Result, Scores


def could_have_missed(blind_spot: BlindSpot) -> Caveat:
    return Caveat(
        code="could_have_missed",
        brief=str(blind_spot),
        detail=f"With this many trials, {blind_spot}. More cases or repeats find smaller falls.",
    )


def low_scores(grid: Grid, scores: Scores) -> Iterator[Caveat]:
    """Name the scores that a pass stands over, as it can under the regression gate."""
    if not scores.instruction_adherence.n:
        return  # Only a behavioral run is held to its scores.
    for name, value in scores.values().items():
        if value is not None and value < (least := getattr(grid.thresholds, name)):
            brief = f"{name.in_prose} is {score_text(value)}, under {least:g}"
            yield Caveat(code="low_score", brief=brief, detail=f"It passed, although {brief}.")


def left_waiting(trials: Sequence[Observation]) -> Iterator[Caveat]:
    if waiting := sum(trial.left_waiting for trial in trials):
        brief = f"{count(waiting, 'trial')} ended on a question"
        yield Caveat(
            code="ended_on_question",
            brief=brief,
            detail=f"{brief} that nobody answered, and so failed before the work was done.",
        )


def lack_of_news(
    trials: Sequence[Observation], calls: int, regression: Regression | None
) -> Iterator[Caveat]:
    resampled = regression is not None and regression.extra_trials > 0
    if not trials or resampled or not all(trial.reused for trial in trials):
        return
    brief = "no new answer was measured" if calls else "nothing new was measured"
    yield Caveat(
        code="nothing_new",
        brief=brief,
        detail=f"Every answer is reused from an earlier run, so {brief}. This says nothing of how"
        " the model behaves today.",
    )


def of_comparison(report: Report, comparison: ChangeSummary | None) -> Iterator[Caveat]:
    if comparison is None:
        return
    regression = report.regression
    others = [cause for cause in comparison.causes or [] if cause is not Cause.SKILL]
    changed = comparison.regressed or report.result is Result.FAILED
    if others and (changed or Cause.RULES in others):
        yield Caveat(
            code="conditions_changed",
            brief=f"{named(others)} changed since the reference",
            detail=comparison.attribution,
        )
    effects = {"check rate": comparison.by_check, "pass rate": comparison}
    fell = [(name, e) for name, e in effects.items() if e and e.conclusion is Conclusion.HURTS]
    if fell and report.result is Result.PASSED:
        name, effect = fell[0]
        brief = f"the {name} is {points(effect.delta)} points against the reference"
        if regression:
            brief += ", which fresh trials did not confirm"
        yield Caveat(code="fell_since_reference", brief=brief, detail=f"It passed, but {brief}.")
    if regression and regression.cells_in_doubt:
        cells = count(regression.cells_in_doubt, "cell")
        yield Caveat(
            code="in_doubt",
            brief=f"{cells} still in doubt",
            detail=f"Fresh trials neither confirmed nor cleared a fall in {cells}.",
        )


def lack_of_signal(grid: Grid, trials: Sequence[Observation]) -> Iterator[Caveat]:
    without = [t.check_rate for t in trials if t.arm is Arm.BASELINE and t.check_rate is not None]
    if without and min(without) == 1:
        yield Caveat(
            code="no_signal",
            brief="no signal, as every check passes without the skill",
            detail="Every check passes without the skill, so the suite gives no signal. Add checks"
            " that only the skill's instructions would meet.",
        )
    if _catch_all_would_pass(grid, trials):
        yield Caveat(
            code="no_signal",
            brief="no signal on the description, as a catch-all would pass too",
            detail="A description that fires on every request would pass these probes too, so they"
            " give no signal on false fires. Add near misses that should leave the skill dormant.",
        )


def _catch_all_would_pass(grid: Grid, trials: Sequence[Observation]) -> bool:
    """Put the probes to the gates as if the skill had fired in every trial."""
    if Arm.BASELINE in grid.arms:
        return False  # A lift leaves activation out.
    probes = [t for t in trials if t.arm is Arm.DISCOVER and t.case.should_trigger is not None]
    fired = [
        replace(
            trial,
            activated=True,
            outcome=Outcome.PASSED if trial.case.should_trigger else Outcome.FAILED,
            checks_outcome=Outcome.PASSED,
            lacks_answer=False,
            adherence=None,
            fault=None,
        )
        for trial in probes
        if not trial.case.advisory
    ]
    if not any(trial.case.should_trigger for trial in fired):
        return False
    cells = score_cells(grid, fired, ended=False)
    return any(not any(gate.reasons(grid, fired, cells)) for gate in (SCORES_GATE, CELLS_GATE))
