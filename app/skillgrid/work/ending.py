"""The end of a run: its last event, and its webhook."""

import structlog
from sqlalchemy import delete, select, update
from sqlalchemy.orm import undefer

from skillgrid.execution.diagnosis import ENDED_EARLY, store_diagnosis
from skillgrid.execution.reporting import load_results, score_run
from skillgrid.execution.trials import TrialCloser
from skillgrid.jobs.steps import count_step, steps_of
from skillgrid.kit import metrics
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import Outcome, RunStatus, TrialStatus
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.runs import store
from skillgrid.runs.tables import CallRow, CommandRow, TrialRow
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.outages import through_outages
from skillgrid.webhooks.outbox import announce
from skillgrid.webhooks.schemas import EndedRun
from skillgrid.work.events import RunFinished
from skillgrid.work.recorder import Recorder, take_lease

log = structlog.get_logger(__name__)

_STATUS_AFTER = {
    FaultCode.CANCELLED: RunStatus.CANCELLED,
    FaultCode.BUDGET_EXHAUSTED: RunStatus.BUDGET_EXHAUSTED,
    FaultCode.CALL_LIMIT: RunStatus.BUDGET_EXHAUSTED,
}


async def fail_run(
    services: Services, recorder: Recorder, detail: str, *, score: bool = True
) -> None:
    """Ends a run that cannot go on, keeping and scoring what is done."""
    fault = Fault(code=FaultCode.INTERNAL_ERROR, detail=detail)
    async with alongside(recorder.write_batches()):
        recorder.change_run(error=fault)
        for step in (await steps_of(services, recorder.run))[recorder.run.steps_done :]:
            if step_recorder := await take_lease(services, step.id):
                await fail_run(services, step_recorder, detail, score=score)
            count_step(recorder, step)
        try:
            if score:
                await _close_trials(services, recorder, fault)
            if score and not recorder.run.job_type:
                await score_run(services, recorder)
        except Exception:
            # This may be the very thing that is broken, and the run must still end.
            log.exception("run.unscorable")
        if recorder.run.diagnosis is None and not recorder.run.job_type:
            store_diagnosis(recorder, ENDED_EARLY)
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
    recorder.add_write(
        lambda db: db.execute(update(CallRow).filter_by(run_id=run.id).values(reply=None))
    )
    recorder.add_write(lambda db: db.execute(delete(CommandRow).filter_by(run_id=run.id)))
    if not (run.job_type or run.job_id):
        scores = run.report.scores if run.report else None
        ended = EndedRun.model_validate(
            {**dict(store.show_run(run)), "result": result, "scores": scores}
        )
        recorder.add_write(lambda db: announce(db, services.queue, run.project_id, ended))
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
