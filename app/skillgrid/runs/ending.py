"""The end of a run: its diagnosis, and its last event."""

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
from skillgrid.runs.events import RunDiagnosed, RunFinished
from skillgrid.runs.plan import PlannedRun
from skillgrid.runs.recorder import Recorder
from skillgrid.runs.reporting import conclude_job, load_results, score_run
from skillgrid.runs.tables import CallRow, TrialRow
from skillgrid.runs.trials import TrialCloser
from skillgrid.scoring.report_schema import Report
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
                await (conclude_job if recorder.run.job_type else score_run)(services, recorder)
        except Exception:
            # This may be the very thing that is broken, and the run must still end.
            log.exception("run.unscorable")
        if recorder.run.diagnosis is None and not recorder.run.job_type:
            _store_diagnosis(recorder, _ENDED_EARLY)
        await finish_run(services, recorder)


async def _close_trials(services: Services, recorder: Recorder, fault: Fault) -> None:
    results = await load_results(services, recorder.run)
    closer = TrialCloser(recorder, results.cases, results.trials)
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
    if not run.job_type:
        scores = run.report.scores if run.report else None
        ended = EndedRun.model_validate(
            {**dict(store.show_run(run)), "result": result, "scores": scores}
        )
        recorder.also(lambda db: announce(db, services.queue, run.project_id, ended))
    await recorder.commit()
    metrics.RUNS.labels(status).inc()
    log.info("run.finished", status=status, result=result, cost_usd=run.spend.cost_usd)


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
        .where(TrialRow.run_id == run_id, TrialRow.arm != Arm.BASELINE, TrialRow.side.is_(None))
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
