"""From a run's stored trials to its report, by way of its reference run."""

import asyncio
from collections.abc import Iterable

from skillgrid.attempts.workspace.sandbox import shell_is_off
from skillgrid.comparisons.compare import load_reference, load_side, summarise
from skillgrid.comparisons.references import like_runs
from skillgrid.comparisons.resampling import confirm_flips, with_flips
from skillgrid.events.schemas import RunScored
from skillgrid.kit.terms import Side
from skillgrid.planning.kinds import KINDS
from skillgrid.runs import store
from skillgrid.runs.grid import grid_of
from skillgrid.runs.schemas import Resampling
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
async def load_results(services: Services, run: RunRow) -> Results:
    async with services.database.read() as db:
        return await load_side(db, run)


@through_outages
async def _load_reference(services: Services, run: RunRow) -> tuple[RunRow, Results] | None:
    async with services.database.read() as db:
        if run.reference_run_id and (reference := await db.get(RunRow, run.reference_run_id)):
            results = await (load_reference if run.resampling else load_side)(db, reference)
            if results.cases:  # Unless it is being deleted just now.
                return reference, results
    return None


async def plan_resampling(services: Services, recorder: Recorder) -> Resampling | None:
    """Picks the regressions to confirm, once: a later worker must not pick differently."""
    run = recorder.run
    if run.resampling is None or run.resampling.flips is not None:
        return run.resampling
    await recorder.commit()
    if run.error or not (reference := await _load_reference(services, run)):
        return None
    pairs = compare(reference[1], await load_results(services, run))
    binding = [pair for pair in pairs if not pair.case.advisory]
    resampling = with_flips(run.resampling, binding, [Change.REGRESSED])
    # Flips that do not fit under the limit on trials stay untested.
    room = (services.settings.max_trials - run.progress.total) // (len(Side) * resampling.repeats)
    resampling = resampling.model_copy(update={"flips": (resampling.flips or [])[: max(0, room)]})
    total = run.progress.total + resampling.trials
    recorder.change_run(
        resampling=resampling, progress=run.progress.model_copy(update={"total": total})
    )
    return resampling


async def score_run(services: Services, recorder: Recorder) -> Report:
    run = recorder.run
    if run.report is not None:
        return run.report
    await recorder.commit()
    results = await load_results(services, run)
    report = await _report(services, run, results)
    recorder.change_run(report=report)
    recorder.add_write(lambda db: store.save_outcomes(db, run.id, results))
    recorder.emit(RunScored(report=report))
    return report


@through_outages
async def _report(services: Services, run: RunRow, results: Results) -> Report:
    gate, comparison, confirmation = KINDS[run.kind].gate, None, None
    if reference := await _load_reference(services, run):
        comparison = await asyncio.to_thread(summarise, reference[0], run, reference[1], results)
        if run.resampling:
            async with services.database.read() as db:
                confirmation = await confirm_flips(db, run, results.cases)
            gate = regression_gate(compare(reference[1], results), confirmation)
    async with services.database.read() as db:
        earlier = await like_runs(db, run.suite_id, run.plan, results.cases) if run.suite_id else []
        previous_id = next((each.id for each in earlier if each.id < run.id), None)
        previous = await db.get(RunRow, previous_id) if previous_id else None
        since_previous = None
        if (
            previous
            and previous.id != run.reference_run_id
            and (before := await load_side(db, previous)).cases
        ):
            since_previous = summarise(previous, run, before, results)
    own_trials = run.progress.total - (run.resampling.trials if run.resampling else 0)
    grid = grid_of(run.plan, results.cases, own_trials)
    report = await asyncio.to_thread(build_report, grid, results.trials, gate)
    notes = report.notes + [_ROUGH_RATES] * run.plan.stop_early
    if (workspace := run.plan.workspace) and workspace.shell_off:
        notes.append(
            Finding(code="shell_off", detail=shell_is_off(workspace.shell_off).fault.detail)
        )
    themes = None
    if reference and run.symptoms is not None:
        themes = list(check_themes(run.symptoms, reference[1].trials, results.trials))
    gaps = _gaps_since_edit(run, report, [previous, reference[0] if reference else None])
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


def _gaps_since_edit(
    run: RunRow, report: Report, earlier: Iterable[RunRow | None]
) -> list[ProviderGap]:
    for each in earlier:
        if each and each.report and each.skill_id == run.skill_id and each.version != run.version:
            return lasting_gaps(each.report.scores, report.scores)
    return []


def _gap_note(gap: ProviderGap) -> Finding:
    return Finding(
        code="provider_gap",
        detail=f"As before the last edit, {gap}. Consider saying so under `compatibility`.",
    )
