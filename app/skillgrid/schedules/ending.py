"""The end of a firing: its result, and the webhook for any drift."""

from sqlalchemy import JSON, select, type_coerce, update

from skillgrid.batches.tables import BatchRow
from skillgrid.runs.tables import RunRow
from skillgrid.schedules.schemas import DriftedFiring, DriftedRun, DriftMessage
from skillgrid.schedules.tables import FiringRow, ScheduleRow
from skillgrid.scoring.drift.schemas import DriftStatus
from skillgrid.scoring.schemas import Result
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.webhooks import outbox

_FALLS_IN_A_MESSAGE = 5
_HAS_DRIFTED = (
    type_coerce(RunRow.report, JSON)["drift", "status"].as_string() == DriftStatus.DRIFTED
)


async def end_firing(services: Services, db: Transaction, batch: BatchRow) -> None:
    """Run in the transaction that ends any batch, so that a crash loses and repeats nothing."""
    schedule = await db.get(ScheduleRow, batch.schedule_id) if batch.schedule_id else None
    if schedule is None:
        return
    query = select(RunRow).filter_by(batch_id=batch.id).where(_HAS_DRIFTED)
    drifted = (await db.scalars(query.order_by(RunRow.id))).all()
    await db.execute(
        update(FiringRow)
        .filter_by(schedule_id=schedule.id, batch_id=batch.id)
        .values(
            result=batch.summary.result if batch.summary else Result.INCONCLUSIVE,
            drifted_run_ids=[run.id for run in drifted],
        )
    )
    if drifted:
        firing = DriftedFiring(
            schedule_id=schedule.id,
            name=schedule.name,
            batch_id=batch.id,
            simulated=any(run.simulated for run in drifted),
            runs=[_show_drifted(run) for run in drifted],
        )
        message = DriftMessage(timestamp=now(), data=firing)
        await outbox.announce(db, services.queue, batch.project_id, message, batch.id)


def _show_drifted(run: RunRow) -> DriftedRun:
    report = run.report
    assert report is not None
    assert report.regression is not None
    return DriftedRun(
        run_id=run.id,
        reference_run_id=run.reference_run_id,
        skill_id=run.skill_id,
        skill_name=run.plan.skill_name,
        version=run.version,
        suite_id=run.suite_id,
        headline=report.headline,
        falls=report.regression.falls[:_FALLS_IN_A_MESSAGE],
        drift=report.drift,
    )
