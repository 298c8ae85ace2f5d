"""Carrying out a batch: its runs, its report and its webhook."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import structlog

from skillgrid.batches.carrying import BatchCarrier, totals_of
from skillgrid.batches.report import report_on
from skillgrid.batches.schemas import BatchMessage, EndedBatch
from skillgrid.batches.store import show_batch
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.terms import RunStatus
from skillgrid.kit.text import count
from skillgrid.llm.faults import Fault
from skillgrid.scoring.schemas import Result
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction, is_outage
from skillgrid.webhooks import outbox
from skillgrid.webhooks.schemas import WebhookEvent
from skillgrid.work.active import ActiveWork
from skillgrid.work.recorder import Recorder
from skillgrid.work.steps import runs_of_batch

log = structlog.get_logger(__name__)

OnEnd = Callable[[Services, Transaction, BatchRow], Awaitable[None]]


@dataclass(frozen=True)
class BatchHandler:
    on_end: OnEnd
    """Runs in the transaction that ends a batch."""

    async def carry_out(self, work: ActiveWork[BatchRow]) -> None:
        carrier = await BatchCarrier.load(work)
        await carrier.carry_out_all()
        cut_short = [run for run in carrier.runs if run.status is RunStatus.BUDGET_EXHAUSTED]
        if cut_short and (fault := cut_short[0].error) and not work.row.error:
            detail = f"{count(len(cut_short), 'run')} ended early. {fault.detail}"
            work.recorder.change(error=Fault(code=fault.code, detail=detail))
        work.recorder.change(summary=await report_on(work.services, work.row))

    async def keep_what_is_done(
        self, services: Services, recorder: Recorder[BatchRow], fault: Fault
    ) -> None:
        recorder.change(**totals_of(await runs_of_batch(services, recorder.row.id)))
        recorder.change(summary=await report_on(services, recorder.row))

    def conclude(self, services: Services, recorder: Recorder[BatchRow]) -> Result | None:
        batch = recorder.row
        if batch.contents.webhook == "batch":
            recorder.add_write(partial(_announce, services, batch))
        recorder.add_write(partial(self._call_on_end, services, batch))
        return batch.summary.result if batch.summary else None

    async def _call_on_end(self, services: Services, batch: BatchRow, db: Transaction) -> None:
        try:
            async with db.begin_nested():
                await self.on_end(services, db, batch)
        except Exception as error:
            if is_outage(error):
                raise
            # It would fail again at every try, and the batch must still end.
            log.exception("batch.on_end_failed")


async def _announce(services: Services, batch: BatchRow, db: Transaction) -> None:
    ended = EndedBatch.model_validate(show_batch(batch))
    message = BatchMessage(type=WebhookEvent(f"batch.{batch.status}"), timestamp=now(), data=ended)
    await outbox.announce(db, services.queue, batch.project_id, message, batch.id)
