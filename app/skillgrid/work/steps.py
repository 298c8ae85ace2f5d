"""Steps: work that other work carries out in its own worker, out of its own budget."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.services import Services
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork, HandedOver
from skillgrid.work.events import StepFinished
from skillgrid.work.recorder import Recorder
from skillgrid.work.tables import WorkRow


@through_outages
async def steps_of(services: Services, owner: WorkRow) -> Sequence[WorkRow]:
    query = select(WorkRow).filter_by(owner_id=owner.id).order_by(WorkRow.id)
    async with services.database.read() as db:
        return (await db.scalars(query)).all()


@through_outages
async def runs_of_batch(services: Services, batch_id: str) -> Sequence[WorkRow]:
    query = select(WorkRow).filter_by(batch_id=batch_id).order_by(WorkRow.id)
    async with services.database.read() as db:
        return (await db.scalars(query)).all()


async def open_steps(db: AsyncSession, owner: WorkRow) -> Sequence[WorkRow]:
    """Return the steps that have not been added to their owner yet."""
    query = select(WorkRow).filter_by(owner_id=owner.id).order_by(WorkRow.id)
    return (await db.scalars(query.offset(owner.steps_done))).all()


async def carry_out_step(work: ActiveWork[Any], number: int) -> WorkRow:
    """Bring a stored step to its end, and charge it to its owner."""
    step = (await steps_of(work.services, work.row))[number]
    while not step.status.ended:
        if await work.take_up(step.id, work.still_leased) is not None:
            raise HandedOver
        await work.recorder.commit()  # Ends this worker's part if the lease is lost.
        step = (await steps_of(work.services, work.row))[number]
    if number == work.row.steps_done:
        work.budget.charge(step.spend.charged_usd, step.spend.calls)
        count_step(work.recorder, step)
    else:
        # An earlier worker counted it, so the budget began without its cost.
        work.budget.charge(0, step.spend.calls)
    return step


def count_step(recorder: Recorder[Any], step: WorkRow) -> None:
    """Add what the step did and spent to its owner."""
    owner = recorder.row
    progress = owner.progress.with_step(step.progress)
    recorder.change(
        steps_done=owner.steps_done + 1,
        spend=owner.spend + step.spend,
        progress=progress,
        simulated=owner.simulated or step.simulated,
    )
    recorder.emit(
        StepFinished(
            step_run_id=step.id,
            metadata=step.labels,
            progress=progress,
            run_cost_usd=owner.cost_usd,
        )
    )
