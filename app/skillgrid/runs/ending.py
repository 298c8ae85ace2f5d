"""The end of a run: its report, its diagnosis, and its last event."""

import asyncio
from collections.abc import Sequence

import structlog
from sqlalchemy import select, update
from sqlalchemy.orm import undefer

from skillgrid import metrics
from skillgrid.authoring.diagnose import Exhibit, diagnose, needs_diagnosis, not_needed
from skillgrid.authoring.schemas import Diagnosis
from skillgrid.llm.caller import Caller
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.runs import store
from skillgrid.runs.comparisons import load_side, summarise
from skillgrid.runs.events import RunDiagnosed, RunFinished, RunScored
from skillgrid.runs.kinds import KINDS
from skillgrid.runs.plan import PlannedRun, grid_of
from skillgrid.runs.recorder import Recorder
from skillgrid.runs.tables import CallRow, RunRow, TrialRow
from skillgrid.runs.trials import TrialCloser
from skillgrid.scoring.cells import score_cells
from skillgrid.scoring.comparison import Side, compare
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.report import build_report
from skillgrid.scoring.schemas import ChangeSummary, Report
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.outages import through_outages
from skillgrid.suites.cases import Case
from skillgrid.tasks import alongside
from skillgrid.terms import Arm, Outcome, Role, RunStatus, TrialStatus
from skillgrid.webhooks.outbox import announce
from skillgrid.webhooks.schemas import EndedRun

log = structlog.get_logger(__name__)

_ENDED_EARLY = Diagnosis(status="skipped", summary="There is no diagnosis: the run ended early.")
_STATUS_AFTER = {
    FaultCode.CANCELLED: RunStatus.CANCELLED,
    FaultCode.BUDGET_EXHAUSTED: RunStatus.BUDGET_EXHAUSTED,
    FaultCode.CALL_LIMIT: RunStatus.BUDGET_EXHAUSTED,
}


async def score_run(services: Services, recorder: Recorder) -> Report:
    run = recorder.run
    if run.report is not None:
        return run.report
    await recorder.commit()
    cases, observations = await _load_observations(services, run.id)
    grid = grid_of(run.plan, cases)
    report = await asyncio.to_thread(build_report, grid, observations, KINDS[run.kind].gate)
    side = Side(cases, score_cells(grid, observations, ended=True), whole=run.selection is None)
    report = report.model_copy(
        update={"comparison": await _compare_with_reference(services, run, side)}
    )
    recorder.change_run(report=report)
    recorder.also(lambda db: store.save_outcomes(db, run.id, side))
    recorder.emit(RunScored(report=report))
    return report


async def diagnose_run(
    services: Services, recorder: Recorder, run: PlannedRun, report: Report, caller: Caller
) -> None:
    if recorder.run.diagnosis is not None:
        return
    if recorder.run.error:
        diagnosis = _ENDED_EARLY
    elif not needs_diagnosis(report):
        diagnosis = not_needed(report)
    else:
        model, limit = run.plan.assistant_model, run.plan.judge_max_output_tokens
        exhibits = await _load_exhibits(services, recorder.run.id, run.cases)
        line = caller.line(model, Role.ASSISTANT)
        diagnosis = await diagnose(line, model, run.skill, report, exhibits, limit)
    _store_diagnosis(recorder, diagnosis)


def _store_diagnosis(recorder: Recorder, diagnosis: Diagnosis) -> None:
    recorder.change_run(diagnosis=diagnosis)
    recorder.emit(RunDiagnosed(diagnosis=diagnosis))


async def fail_run(
    services: Services, recorder: Recorder, detail: str, *, score: bool = True
) -> None:
    """Ends a run that cannot go on, keeping and scoring what is done."""
    fault = Fault(code=FaultCode.INTERNAL_ERROR, detail=detail)
    async with alongside(recorder.write_batches()):
        recorder.change_run(error=fault)
        try:
            if score:
                await _close_trials(services, recorder, fault)
                await score_run(services, recorder)
        except Exception:
            # This may be the very thing that is broken, and the run must still end.
            log.exception("run.unscorable")
        if recorder.run.diagnosis is None:
            _store_diagnosis(recorder, _ENDED_EARLY)
        await finish_run(services, recorder)


async def _close_trials(services: Services, recorder: Recorder, fault: Fault) -> None:
    closer = TrialCloser(recorder, *await _load_observations(services, recorder.run.id))
    for trial in await _load_unfinished(services, recorder.run.id):
        if trial.outcome is None:
            trial.outcome, trial.error, trial.reason = Outcome.UNGRADED, fault, fault.detail
        closer.close(trial)


async def finish_run(services: Services, recorder: Recorder) -> None:
    run = recorder.run
    status = (
        _STATUS_AFTER.get(run.error.code, RunStatus.FAILED) if run.error else RunStatus.COMPLETED
    )
    result = run.report.result if run.report else None
    recorder.change_run(status=status, finished_at=now())
    recorder.emit(
        RunFinished(status=status, result=result, cost_usd=run.spend.cost_usd, error=run.error)
    )
    recorder.also(
        lambda db: db.execute(update(CallRow).filter_by(run_id=run.id).values(reply=None))
    )
    scores = run.report.scores if run.report else None
    ended = EndedRun.model_validate(
        {**dict(store.show_run(run)), "result": result, "scores": scores}
    )
    recorder.also(lambda db: announce(db, services.queue, run.project_id, ended))
    await recorder.commit()
    metrics.RUNS.labels(status).inc()
    log.info("run.finished", status=status, result=result, cost_usd=run.spend.cost_usd)


@through_outages
async def _compare_with_reference(
    services: Services, run: RunRow, side: Side
) -> ChangeSummary | None:
    async with services.database.read() as db:
        if run.reference_run_id and (reference := await db.get(RunRow, run.reference_run_id)):
            before = await load_side(db, reference)
            if before.cases:  # Unless it is being deleted just now.
                return summarise(reference, run, compare(before, side))
    return None


@through_outages
async def _load_observations(
    services: Services, run_id: str
) -> tuple[Sequence[Case], list[Observation]]:
    async with services.database.read() as db:
        cases = await store.load_cases(db, run_id)
        return cases, await store.load_observations(db, run_id, cases)


@through_outages
async def _load_unfinished(services: Services, run_id: str) -> list[TrialRow]:
    query = select(TrialRow).where(
        TrialRow.run_id == run_id, TrialRow.status != TrialStatus.FINISHED
    )
    async with services.database.read() as db:
        return list(await db.scalars(query.options(undefer(TrialRow.attempt))))


@through_outages
async def _load_exhibits(services: Services, run_id: str, cases: Sequence[Case]) -> list[Exhibit]:
    prompts = {case.key: case.prompt for case in cases}
    query = (
        select(
            TrialRow.id,
            TrialRow.target,
            TrialRow.case_key,
            TrialRow.outcome,
            TrialRow.reason,
            TrialRow.adherence,
            TrialRow.reasoning,
        )
        .where(TrialRow.run_id == run_id, TrialRow.arm != Arm.BASELINE)
        .order_by(TrialRow.number)
    )
    async with services.database.read() as db:
        return [
            Exhibit(
                trial_id=row.id,
                target=row.target,
                prompt=prompts[row.case_key],
                failed=row.outcome is Outcome.FAILED,
                reason=row.reason,
                adherence=row.adherence,
                reasoning=row.reasoning,
            )
            for row in await db.execute(query)
        ]
