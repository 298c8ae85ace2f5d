"""A batch's one result, and its runs from worst to best."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from skillgrid.batches.model_change import measure_model_change
from skillgrid.batches.schemas import BatchEntry, BatchReport, RankedRun
from skillgrid.batches.store import load_runs
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.terms import RunOutcome, RunStatus
from skillgrid.kit.text import count
from skillgrid.runs.store import show_run
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.grid import group
from skillgrid.scoring.headline import count_clauses
from skillgrid.scoring.model_change import change_clauses, result_of_change
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import WORST_FIRST, Result
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages

_WORST_OUTCOME_FIRST = (
    RunOutcome.FAILED,
    RunOutcome.CRASHED,
    RunOutcome.BUDGET_EXHAUSTED,
    RunOutcome.CANCELLED,
    RunOutcome.INCONCLUSIVE,
    RunOutcome.RUNNING,
    RunOutcome.QUEUED,
    RunOutcome.PASSED,
)
# For a caveat that each run has with figures of its own.
_CAVEATS = {
    "could_have_missed": "a smaller fall could have been missed",
    "low_score": "a score is under its threshold",
    "ended_on_question": "trials ended on a question",
    "nothing_new": "no new answer was measured",
    "conditions_changed": "more than the skill changed since the reference",
    "fell_since_reference": "results are down against the reference",
    "in_doubt": "cells are still in doubt",
    "no_signal": "the suite gives no signal",
    "not_listed": "the skill was not listed",
    "name_only": "only the skill's name was shown",
    "description_cut": "the description was cut",
    "checks_ungraded": "checks cannot be graded",
    "checks_skipped": "checks were skipped",
}


@through_outages
async def report_on(services: Services, batch: BatchRow) -> BatchReport:
    plan, change = batch.contents, None
    async with services.database.read() as db:
        runs = await load_runs(db, batch)
        if plan.compare_models:
            change = await measure_model_change(db, plan.entries, runs)
    entries = sorted(plan.entries, key=lambda entry: _rank(runs.get(entry.run_id)))
    ranked = [_ranked(entry, runs.get(entry.run_id)) for entry in entries]
    if change:
        results, clauses = [result_of_change(change)], list(change_clauses(change))
    else:
        results, clauses = [run.result for run in ranked], list(_run_clauses(ranked, runs))
    cancelled = sum(run.status is RunStatus.CANCELLED for run in ranked)
    refused = sum(each.refused for each in plan.skipped)
    # Either bars a pass, whatever the runs found.
    if cancelled or refused:
        results.append(Result.INCONCLUSIVE)
    if cancelled and change:
        clauses.append(f"{count(cancelled, 'run')} cancelled")
    if refused:
        clauses.append(f"{count(refused, 'suite')} could not run")
    result = min(results, key=WORST_FIRST.index)
    if empty := {each.skill for each in plan.skipped} - {each.skill for each in plan.entries}:
        clauses.append(f"{count(len(empty), 'skill')} not tested")
    headline = f"{result}: {'; '.join(clauses)}"
    return BatchReport(result=result, headline=headline, runs=ranked, model_change=change)


def headline_of_run(run: RunRow) -> str:
    return show_run(run).headline


def _rank(run: RunRow | None) -> tuple[int, float]:
    result = run.result if run and run.result else Result.INCONCLUSIVE
    pass_rate = run.report.pass_rate.value if run and run.report else None
    return WORST_FIRST.index(result), pass_rate or 0


def _ranked(entry: BatchEntry, run: RunRow | None) -> RankedRun:
    return RankedRun(
        **dict(entry),
        status=run.status if run else None,
        result=run.result if run and run.result else Result.INCONCLUSIVE,
        headline=headline_of_run(run) if run else f"{Result.INCONCLUSIVE}: the run was deleted",
        cost_usd=run.cost_usd if run else None,
        unconfirmed_cost_usd=run.spend.unconfirmed_cost_usd if run else 0,
    )


def _run_clauses(ranked: Sequence[RankedRun], runs: Mapping[str, RunRow]) -> Iterator[str]:
    outcomes = Counter(run.outcome for run in ranked)
    worst_first = sorted(outcomes, key=_WORST_OUTCOME_FIRST.index)
    counted = ", ".join(f"{outcomes[each]} {each.in_prose}" for each in worst_first)
    yield f"of {count(len(ranked), 'run')}, {counted}"
    unfinished = [run for run in ranked if run.status is not RunStatus.COMPLETED]
    if failing := sum(run.result is Result.FAILED for run in unfinished):
        yield f"failures in {count(failing, 'run')} that ended early"
    if reports := [run.report for run in runs.values() if run.report]:
        yield f"cells: {'; '.join(count_clauses(reports))}"
        yield from _caveat_clauses(reports)


def _caveat_clauses(reports: Sequence[Report]) -> Iterator[str]:
    caveats = (caveat for report in reports for caveat in report.caveats)
    runs = Counter(code for report in reports for code in {each.code for each in report.caveats})
    for code, own in group(caveats, lambda caveat: caveat.code).items():
        briefs = {caveat.brief for caveat in own}
        brief = briefs.pop() if len(briefs) == 1 else _CAVEATS.get(code, code.replace("_", " "))
        yield f"{brief}, in {count(runs[code], 'run')}"
