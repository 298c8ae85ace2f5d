"""Ordinary runs that a job makes one after another, as its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_trials
from skillgrid.planning.history import read_history
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.store import add_run
from skillgrid.runs.observations import load_observations
from skillgrid.scoring.grid import Observation
from skillgrid.skills import store as skills
from skillgrid.spending.schemas import Spending
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages
from skillgrid.work.active import ActiveWork
from skillgrid.work.steps import carry_out_step, steps_of


@dataclass
class StepRunner:
    work: ActiveWork[JobRow]
    _taken: int = 0

    async def run(self, run: PlannedRun, metadata: dict[str, str]) -> tuple[str, list[Observation]]:
        """Return the step's id and its trials. A resumed job finds its earlier steps here."""
        number = self._taken
        self._taken += 1
        if number == len(await steps_of(self.work.services, self.work.row)):
            await self._add(run, metadata, number)
        step = await carry_out_step(self.work, number)
        return step.id, await self._load_trials(step.id, run.cases)

    async def _add(self, run: PlannedRun, metadata: dict[str, str], number: int) -> None:
        work, job = self.work, self.work.row
        work.raise_if_ended()
        spending = Spending(budget_usd=work.budget.left_usd, allow_unpriced=job.allow_unpriced)
        catalog = await through_outages(work.services.catalog)(job.project_id)
        history = await through_outages(read_history)(work.services, catalog, job.skill_id, run)
        forecasts = await forecast_trials(run, history, run.trials())
        try:
            estimate = estimate_run(run, forecasts, spending, catalog, work.services.settings)
        except Invalid as problem:
            raise CallFailed(FaultCode.NOT_CONNECTED, problem.detail) from None
        max_calls = min(estimate.max_calls, work.budget.calls_left)
        capped = estimate.model_copy(update={"max_calls": max_calls})
        step_id = f"run_{job.id.partition('_')[2]}{number:03}"

        async def add(db: Transaction) -> None:
            saved = await skills.find_version(db, job.project_id, *job.skill_version)
            await add_run(db, saved, run, capped, metadata, id=step_id, owner_id=job.id)

        work.recorder.add_write(add)
        await work.recorder.commit()

    @through_outages
    async def _load_trials(self, step_id: str, cases: Sequence[Case]) -> list[Observation]:
        async with self.work.services.database.read() as db:
            return await load_observations(db, step_id, cases)
