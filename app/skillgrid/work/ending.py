"""The end of paid work: its status, and its last event."""

from functools import partial

import structlog

from skillgrid.kit import metrics
from skillgrid.kit.tasks import alongside
from skillgrid.kit.terms import RunStatus
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.work.events import RunFinished
from skillgrid.work.handler import WorkHandlers
from skillgrid.work.journal_changes import empty_journal
from skillgrid.work.recorder import Recorder, take_lease
from skillgrid.work.steps import count_step, runs_of_batch, steps_of
from skillgrid.work.tables import WorkRow

log = structlog.get_logger(__name__)

_STATUS_AFTER = {
    FaultCode.CANCELLED: RunStatus.CANCELLED,
    FaultCode.BUDGET_EXHAUSTED: RunStatus.BUDGET_EXHAUSTED,
    FaultCode.CALL_LIMIT: RunStatus.BUDGET_EXHAUSTED,
}


async def finish_work(
    services: Services, handlers: WorkHandlers, recorder: Recorder[WorkRow]
) -> None:
    row, status = recorder.row, RunStatus.COMPLETED
    if row.error:
        status = _STATUS_AFTER.get(row.error.code, RunStatus.FAILED)
    recorder.change(status=status, finished_at=now())
    result = handlers[row.work_type].conclude(services, recorder)
    recorder.emit(RunFinished(status=status, result=result, cost_usd=row.cost_usd, error=row.error))
    if not services.settings.keep_journals_days:
        recorder.add_write(partial(empty_journal, row.id))
    await recorder.commit()
    metrics.RUNS.labels(status).inc()
    log.info("run.finished", status=status, result=result, cost_usd=row.cost_usd)


async def fail_work(
    services: Services,
    handlers: WorkHandlers,
    recorder: Recorder[WorkRow],
    detail: str,
    *,
    score: bool = True,
) -> None:
    """End work that cannot go on, and its steps or runs. With `score`, score what is done."""
    row, fault = recorder.row, Fault(code=FaultCode.INTERNAL_ERROR, detail=detail)
    async with alongside(recorder.keep_writing()):
        recorder.change(error=fault)
        for step in (await steps_of(services, row))[row.steps_done :]:
            if step_recorder := await take_lease(services, step.id):
                await fail_work(services, handlers, step_recorder, detail, score=score)
                step = step_recorder.row
            count_step(recorder, step)
        for run in await runs_of_batch(services, row.id):
            if run_recorder := await take_lease(services, run.id):
                await fail_work(services, handlers, run_recorder, detail, score=score)
        if score:
            try:
                await handlers[row.work_type].keep_what_is_done(services, recorder, fault)
            except Exception:
                # This may be the very thing that is broken, and the work must still end.
                log.exception("run.unscorable")
        await finish_work(services, handlers, recorder)
