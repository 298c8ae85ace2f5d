"""Carrying out a run: its trials, any rounds, the report, the diagnosis and the webhook."""

from functools import partial

from skillgrid.execution.closing import close_unfinished_trials
from skillgrid.execution.diagnosis import ENDED_EARLY, diagnose_run, store_diagnosis
from skillgrid.execution.lanes import start_trials
from skillgrid.execution.reporting import score_run
from skillgrid.execution.rounds import make_rounds
from skillgrid.kit.terms import Origin
from skillgrid.llm.faults import Fault
from skillgrid.runs.store import show_run
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.schemas import Result
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.webhooks import outbox
from skillgrid.webhooks.schemas import EndedRun, RunMessage, WebhookEvent
from skillgrid.work.active import ActiveWork
from skillgrid.work.recorder import Recorder


class RunHandler:
    async def carry_out(self, work: ActiveWork[RunRow]) -> None:
        services, recorder, row = work.services, work.recorder, work.row
        lanes = await start_trials(work, row.plan, row.resampling)
        if row.origin is Origin.REGRADE:
            await lanes.make_all(filter(lanes.is_stored, lanes.run.trials()))  # It calls no target.
        else:
            await lanes.make_all(lanes.run.trials())
            await make_rounds(work, lanes)
        report = await score_run(services, recorder)
        await diagnose_run(work, lanes.run, report)

    async def keep_what_is_done(
        self, services: Services, recorder: Recorder[RunRow], fault: Fault
    ) -> None:
        await close_unfinished_trials(services, recorder, recorder.row.plan, fault)
        await score_run(services, recorder)

    def conclude(self, services: Services, recorder: Recorder[RunRow]) -> Result | None:
        row = recorder.row
        if row.diagnosis is None:
            store_diagnosis(recorder, ENDED_EARLY)
        result = row.report.result if row.report else None
        if row.owner_id is None and not row.told_by_batch:
            recorder.add_write(partial(_announce, services, row))
        return result


async def _announce(services: Services, run: RunRow, db: Transaction) -> None:
    shown = show_run(run)
    from_report = {name: getattr(run.report, name, None) for name in ("result", "scores")}
    headline = shown.headline if run.report else None
    ended = EndedRun.model_validate({**dict(shown), **from_report, "headline": headline})
    message = RunMessage(type=WebhookEvent(f"run.{run.status}"), timestamp=now(), data=ended)
    await outbox.announce(db, services.queue, run.project_id, message, run.id)
