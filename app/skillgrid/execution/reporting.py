"""From a run's stored trials to its report, by way of its reference run."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillgrid.attempts.workspace.sandbox import shell_is_off
from skillgrid.cases.case import Case
from skillgrid.comparisons.compare import load_reference, load_results, summarise
from skillgrid.comparisons.references import comparable_runs
from skillgrid.comparisons.resampling import confirm_flips, with_flips
from skillgrid.events.schemas import RunScored
from skillgrid.kit.terms import Side
from skillgrid.planning.kinds import KINDS
from skillgrid.runs.grid import grid_of
from skillgrid.runs.schemas import Resampling
from skillgrid.runs.store import save_outcomes
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import Results, compare
from skillgrid.scoring.follow_up import check_themes, lasting_gaps
from skillgrid.scoring.gates import regression_gate
from skillgrid.scoring.report import build_report
from skillgrid.scoring.report_schema import ProviderGap, Report
from skillgrid.scoring.schemas import Change, Finding
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.work.recorder import Recorder

_ROUGH_RATES = Finding(
    code="stopped_early",
    detail="Cells stopped once their verdict was certain. The verdicts are those of a full run, but"
    " fire rates, precision and recall are rough.",
)


@through_outages
async def _load_own(services: Services, run: RunRow) -> Results:
    async with services.database.read() as db:
        return await load_results(db, run)


class _EarlierRun(NamedTuple):
    row: RunRow
    results: Results


@through_outages
async def _load_reference(services: Services, run: RunRow) -> _EarlierRun | None:
    async with services.database.read() as db:
        row = await db.get(RunRow, run.reference_run_id) if run.reference_run_id else None
        if row is None:
            return None
        results = await load_reference(db, row) if run.resampling else await load_results(db, row)
    # It has no cases if it is being deleted just now.
    return _EarlierRun(row, results) if results.cases else None


@through_outages
async def _load_previous(
    services: Services, run: RunRow, cases: Sequence[Case]
) -> _EarlierRun | None:
    """Return the suite's last comparable run before this one, unless that is the reference."""
    if run.suite_id is None:
        return None
    async with services.database.read() as db:
        earlier = await comparable_runs(db, run.suite_id, run.plan, cases)
        previous_id = next((each.id for each in earlier if each.id < run.id), None)
        if previous_id in (None, run.reference_run_id):
            return None
        row = await db.get(RunRow, previous_id)
        if row is None:
            return None
        results = await load_results(db, row)
    return _EarlierRun(row, results) if results.cases else None


async def plan_resampling(services: Services, recorder: Recorder[RunRow]) -> Resampling | None:
    """Pick the regressions to confirm, once: a later worker must not pick differently."""
    run = recorder.row
    if run.resampling is None or run.resampling.flips is not None:
        return run.resampling
    await recorder.commit()
    if run.error or not (reference := await _load_reference(services, run)):
        return None
    pairs = compare(reference.results, await _load_own(services, run))
    binding = [pair for pair in pairs if not pair.case.advisory]
    resampling = with_flips(run.resampling, binding, [Change.REGRESSED])
    # Flips that do not fit under the limit on trials stay untested.
    room = (services.settings.max_trials - run.progress.total) // (len(Side) * resampling.repeats)
    resampling = resampling.model_copy(update={"flips": (resampling.flips or [])[: max(0, room)]})
    total = run.progress.total + resampling.trials
    recorder.change(
        resampling=resampling, progress=run.progress.model_copy(update={"total": total})
    )
    return resampling


async def score_run(services: Services, recorder: Recorder[RunRow]) -> Report:
    run = recorder.row
    if run.report is not None:
        return run.report
    await recorder.commit()
    results = await _load_own(services, run)
    report = await _report(services, run, results)
    recorder.change(report=report)
    recorder.add_write(lambda db: save_outcomes(db, run.id, results))
    recorder.emit(RunScored(report=report))
    return report


async def _report(services: Services, run: RunRow, results: Results) -> Report:
    gate = KINDS[run.kind].gate
    comparison = confirmation = since_previous = None
    if reference := await _load_reference(services, run):
        comparison = await asyncio.to_thread(
            summarise, reference.row, run, reference.results, results
        )
        if run.resampling:
            confirmation = await confirm_flips(services, run.id, run.resampling, results.cases)
            gate = regression_gate(compare(reference.results, results), confirmation)
    if previous := await _load_previous(services, run, results.cases):
        since_previous = summarise(previous.row, run, previous.results, results)

    own_trials = run.progress.total - (run.resampling.trials if run.resampling else 0)
    grid = grid_of(run.plan, results.cases, own_trials)
    report = await asyncio.to_thread(build_report, grid, results.trials, gate)
    notes = list(report.notes)
    if run.plan.stop_early:
        notes.append(_ROUGH_RATES)
    if (workspace := run.plan.workspace) and workspace.shell_off:
        notes.append(
            Finding(code="shell_off", detail=shell_is_off(workspace.shell_off).fault.detail)
        )
    themes = None
    if reference and run.theme_cells is not None:
        themes = list(check_themes(run.theme_cells, reference.results.trials, results.trials))
    gaps = _gaps_since_edit(run, report, [each.row for each in (previous, reference) if each])
    return report.model_copy(
        update={
            "comparison": comparison,
            "since_previous": since_previous,
            "confirmation": confirmation,
            "notes": notes + [_gap_note(gap) for gap in gaps],
            "themes": themes,
            "provider_gaps": gaps,
        }
    )


def _gaps_since_edit(run: RunRow, report: Report, earlier: Iterable[RunRow]) -> list[ProviderGap]:
    for each in earlier:
        if each.report and each.skill_id == run.skill_id and each.version != run.version:
            return lasting_gaps(each.report.scores, report.scores)
    return []


def _gap_note(gap: ProviderGap) -> Finding:
    return Finding(
        code="provider_gap",
        detail=f"As before the last edit, {gap}. Consider saying so under `compatibility`.",
    )
