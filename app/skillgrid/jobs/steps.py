"""Steps: ordinary runs that a job makes one after another, out of its own budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select
from sqlalchemy.orm import aliased

from skillgrid.jobs.work import Work
from skillgrid.kit.problems import Invalid
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.forecast import forecast
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_run
from skillgrid.spending.schemas import Spending
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.work.events import StepFinished
from skillgrid.work.recorder import HandedOver, Recorder


@through_outages
async def steps_of(services: Services, job: RunRow) -> Sequence[RunRow]:
    async with services.database.read() as db:
        return (await db.scalars(select(RunRow).filter_by(job_id=job.id).order_by(RunRow.id))).all()


def count_step(recorder: Recorder, step: RunRow) -> None:
    """Adds what the step did and spent to its job."""
    job, done = recorder.run, step.progress.model_dump(exclude={"total", "skipped"})
    progress = job.progress.model_copy(
        update={name: getattr(job.progress, name) + more for name, more in done.items()}
    )
    recorder.change_run(
        steps_done=job.steps_done + 1,
        spend=job.spend.plus(**step.spend.model_dump()),
        progress=progress,
        simulated=job.simulated or step.simulated,
    )
    recorder.emit(
        StepFinished(
            step_run_id=step.id,
            metadata=step.labels,
            progress=progress,
            run_cost_usd=job.spend.cost_usd,
        )
    )


@dataclass
class Steps:
    work: Work
    _taken: int = 0

    async def take(self, run: PlannedRun, metadata: dict[str, str]) -> RunRow:
        """The step, once it has ended well. A resumed job finds its earlier steps here."""
        work, number = self.work, self._taken
        self._taken += 1
        if number == len(await steps_of(work.services, work.job)):
            await self._add(run, metadata, number)
        while not (step := (await steps_of(work.services, work.job))[number]).status.ended:
            job = aliased(RunRow)
            still_ours = exists().where(job.id == work.job.id, job.lease == work.job.lease)
            if await work.take_up(work.services, step.id, still_ours) is not None:
                raise HandedOver
            await work.recorder.commit()  # Ends this worker's part if the lease is lost.
        is_new = number == work.job.steps_done
        work.budget.charge(step.spend.charged_usd if is_new else 0, step.spend.calls)
        if is_new:
            count_step(work.recorder, step)
        if step.error:
            raise CallFailed(step.error.code, step.error.detail)
        return step

    async def _add(self, run: PlannedRun, metadata: dict[str, str], number: int) -> None:
        work, job = self.work, self.work.job
        work.stop_if_ended()
        forecasts = [each async for each in forecast(run, run.trials())]
        spending = Spending(budget_usd=work.budget.left_usd, allow_unpriced=run.plan.allow_unpriced)
        catalog = await through_outages(work.services.catalog)(job.project_id)
        try:
            estimate = estimate_run(
                run, forecasts, spending, catalog, work.services.settings, now().date()
            )
        except Invalid as problem:
            raise CallFailed(FaultCode.NOT_CONNECTED, problem.detail) from None
        capped = {"max_calls": min(estimate.max_calls, work.budget.calls_left)}

        async def add(db: Transaction) -> None:
            await store.add_run(
                db,
                job.project_id,
                await skills.find_version(db, job.project_id, *job.skill_version),
                run,
                estimate.model_copy(update=capped),
                metadata,
                id=f"run_{job.id.partition('_')[2]}{number:03}",
                job_id=job.id,
            )

        work.recorder.add_write(add)
        await work.recorder.commit()
