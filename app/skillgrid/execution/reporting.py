"""From a run's stored trials to its report, by way of its reference run."""

import asyncio
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from skillgrid.attempts.subscription.remarks import remarks_on
from skillgrid.attempts.workspace.sandbox import shell_is_off
from skillgrid.comparisons.compare import summarise
from skillgrid.comparisons.resampling import load_fresh_trials
from skillgrid.events.schemas import RunScored
from skillgrid.execution.drift import conditions_seen, hand_on, record_before
from skillgrid.execution.earlier_runs import EarlierRun, load_own, previous_of, reference_of
from skillgrid.execution.next_steps import next_steps_for
from skillgrid.planning.kinds import KINDS
from skillgrid.runs.grid import grid_of
from skillgrid.runs.schemas import RULES_VERSION
from skillgrid.runs.store import save_outcomes
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.by_check import TrialsPair
from skillgrid.scoring.caveats import lack_of_news, of_comparison
from skillgrid.scoring.comparison import Results, compare
from skillgrid.scoring.drift.detection import drift_test
from skillgrid.scoring.drift.gate import drift_gate, drift_of, regression_of
from skillgrid.scoring.drift.record import Record, sum_trials
from skillgrid.scoring.drift.schemas import Drift, DriftStatus
from skillgrid.scoring.falls import compared_cells, with_fresh_trials
from skillgrid.scoring.follow_up import check_themes, lasting_gaps
from skillgrid.scoring.grid import Grid
from skillgrid.scoring.next_step_schemas import NextStep
from skillgrid.scoring.regression import RegressionTest
from skillgrid.scoring.regression_gate import (
    account_for,
    confirmed_flips,
    regression_gate,
    stop_of,
)
from skillgrid.scoring.report import build_report
from skillgrid.scoring.report_schema import ProviderGap, Report
from skillgrid.scoring.schemas import Finding, Result
from skillgrid.scoring.ungraded_checks import skipped_caveats
from skillgrid.scoring.until_decided import account_for_lift, account_for_rounds
from skillgrid.services import Services
from skillgrid.work.recorder import Recorder

_COMMANDS_THAT_CALL_MODELS = ("retry", "regrade", "confirm", "improve")
_ROUGH_RATES = Finding(
    code="stopped_early",
    detail="Cells stopped once their verdict was certain. The verdicts are those of a full run, but"
    " fire rates, precision and recall are rough.",
)
_EARLIER_RULES = Finding(
    code="earlier_rules",
    detail="The run was planned under Skillgrid's earlier rules, and keeps trials from then. For a"
    " result under today's, start a new run.",
)


async def score_run(services: Services, recorder: Recorder[RunRow]) -> Report:
    run = recorder.row
    if run.report is not None:
        return run.report
    await recorder.commit()
    results = await load_own(services, run)
    reference = await reference_of(services, run)
    previous = await previous_of(services, run, results.cases)
    fresh = await load_fresh_trials(services, run.id, results.cases) if run.resampling else None
    if run.schedule_id or (run.resampling and run.resampling.stored_side):
        record = await record_before(services, run)
        report, record = await asyncio.to_thread(
            _scheduled_verdict, run, results, reference, fresh, record
        )
    else:
        report, record = await asyncio.to_thread(_verdict, run, results, reference, fresh), None
    report = await asyncio.to_thread(_with_context, report, run, results, reference, previous)
    steps = await next_steps_for(services, run, report, results, reference)
    if run.estimate.subscription_models or any(each.subscription for each in run.plan.targets):
        steps = [_with_subscription_flag(step) for step in steps]
    report = report.model_copy(update={"next_steps": steps})
    recorder.change(report=report)
    recorder.add_write(lambda db: save_outcomes(db, run.id, results))
    if record and run.schedule_id:  # A retry or a regrade is no part of the schedule.
        hand_on(recorder, report, record)
    recorder.emit(RunScored(report=report))
    return report


def _with_subscription_flag(step: NextStep) -> NextStep:
    if step.command.split()[1] not in _COMMANDS_THAT_CALL_MODELS:
        return step
    return step.model_copy(update={"command": f"{step.command} --subscription"})


def _verdict(
    run: RunRow, results: Results, reference: EarlierRun | None, fresh: TrialsPair | None
) -> Report:
    """Return the report of the run's gate: its kind's, or else the regression gate."""
    grid = _grid(run, results)
    paid_for = sum(not trial.reused for trial in chain(results.trials, *(fresh or ())))
    calls_a_trial = run.spend.calls / paid_for if paid_for else 0
    if not (reference and fresh):
        report = build_report(grid, results.trials, KINDS[run.kind].gate)
        rounds = account_for_lift(grid, results.trials, calls_a_trial)
        return report.model_copy(update={"until_decided": rounds})

    pairs = compare(reference.results, results)
    cells = with_fresh_trials(compared_cells(reference.results, results, pairs), *fresh)
    test = RegressionTest(cells, run.plan.margin)
    regression = account_for(test, results.cases)
    found: dict[str, Any] = {"regression": regression, "confirmation": confirmed_flips(test)}
    if test.margin and test.cells:
        found["until_decided"] = account_for_rounds(
            stop_of(test), test.margin, test.whole_rounds, regression.extra_trials, calls_a_trial
        )
    return build_report(grid, results.trials, regression_gate(pairs, test)).model_copy(update=found)


def _scheduled_verdict(
    run: RunRow,
    results: Results,
    reference: EarlierRun | None,
    fresh: TrialsPair | None,
    record: Record | None,
) -> tuple[Report, Record | None]:
    """Return the report, and the record with this run in it, unless it graded nothing."""
    grid, resampled = _grid(run, results), fresh[1] if fresh else []
    seen = conditions_seen(run.plan, [*results.trials, *resampled])
    stored_side = run.resampling.stored_side if run.resampling else None
    if record and stored_side:
        test = drift_test(record, stored_side.allowance, grid, results.trials, resampled)
        if test.with_a_past:
            report = build_report(grid, results.trials, drift_gate(test))
            found = {"regression": regression_of(test), "drift": drift_of(test, seen)}
            return report.model_copy(update=found), test.next_record(seen) if test.today else None

    # With its record deleted, or every case edited, a stored side has nothing in it.
    report = _verdict(run, results, None if stored_side else reference, fresh)
    sums = sum_trials(grid, results.trials, resampled)
    baseline = Record().with_run(sums, seen) if sums else None
    status = DriftStatus.BASELINE if baseline else DriftStatus.UNTESTED
    if baseline and report.regression and report.result is not Result.PASSED:
        status = DriftStatus.EDITED
    return report.model_copy(update={"drift": Drift(status=status)}), baseline


def _grid(run: RunRow, results: Results) -> Grid:
    own_trials = run.progress.total - (run.resampling.trials if run.resampling else 0)
    return grid_of(run.plan, results.cases, own_trials)


def _with_context(
    report: Report,
    run: RunRow,
    results: Results,
    reference: EarlierRun | None,
    previous: EarlierRun | None,
) -> Report:
    """Add what the earlier runs and the plan say of the result. None of it changes the result."""
    comparison, since_previous = (
        summarise(each.row, run, each.results, results) if each else None
        for each in (reference, previous)
    )
    themes = None
    # Across a change of rules, a theme could go with no help from the edit.
    same_rules = reference and reference.row.plan.rules_version == run.plan.rules_version
    if reference and same_rules and run.theme_cells is not None:
        themes = list(check_themes(run.theme_cells, reference.results.trials, results.trials))
    gaps = _gaps_since_edit(run, report, [each.row for each in (previous, reference) if each])
    caveats = [
        *lack_of_news(results.trials, run.spend.calls, report.regression),
        *of_comparison(report, comparison),
        *skipped_caveats(run.plan.skipped_checks, results.cases),
        *report.caveats,
    ]
    return report.model_copy(
        update={
            "comparison": comparison,
            "since_previous": since_previous,
            "notes": [*report.notes, *_plan_notes(run), *map(_gap_note, gaps)],
            "caveats": caveats,
            "themes": themes,
            "provider_gaps": gaps,
        }
    )


def _plan_notes(run: RunRow) -> Iterator[Finding]:
    if run.plan.stop_early:
        yield _ROUGH_RATES
    targets = (target.model for target in run.plan.targets if target.subscription)
    for remark in remarks_on([*targets, *run.estimate.subscription_models]):
        yield Finding(code="subscription", detail=remark)
    if run.plan.copies_remark:
        yield Finding(code="copies_removed", detail=run.plan.copies_remark)
    for refusal in run.plan.auto_judge.refusals if run.plan.auto_judge else []:
        detail = f'"auto" went on to its next choice, as {refusal.detail}'
        yield Finding(code="judge_replaced", detail=detail)
    if run.plan.rules_version != RULES_VERSION:
        yield _EARLIER_RULES
    if (workspace := run.plan.workspace) and workspace.shell_off:
        yield Finding(code="shell_off", detail=shell_is_off(workspace.shell_off).fault.detail)


def _gaps_since_edit(run: RunRow, report: Report, earlier: Iterable[RunRow]) -> list[ProviderGap]:
    for each in earlier:
        if each.report and each.skill_id == run.skill_id and each.version != run.version:
            gaps = lasting_gaps(each.report.scores, report.scores)
            # A provider is not to blame for missing what its agent did not show it.
            unshown = {
                target.provider
                for target in run.plan.targets
                if any(shown.hides_description for shown in report.listed_as.get(target.label, {}))
            }
            return [gap for gap in gaps if gap.measure != "recall" or gap.provider not in unshown]
    return []


def _gap_note(gap: ProviderGap) -> Finding:
    return Finding(
        code="provider_gap",
        detail=f"As before the last edit, {gap}. Consider saying so under `compatibility`.",
    )
