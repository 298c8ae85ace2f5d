"""Ordinary runs that a job makes one after another, as its steps."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillgrid.cases.case import Case
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import count
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_trials
from skillgrid.planning.history import read_history
from skillgrid.planning.limits import trial_caps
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


@dataclass(frozen=True)
class Step:
    id: str
    trials: list[Observation]
    is_whole: bool


@dataclass
class StepRunner:
    """A resumed job finds its earlier steps here, in their order."""

    work: ActiveWork[JobRow]
    _taken: int = 0
    _trials: int = 0
    _stopped: bool = False

    async def run(self, run: PlannedRun, metadata: dict[str, str]) -> Step:
        """Make the next step. Raise CallFailed unless all of it is made."""
        number = await self._find_or_add(run, metadata)
        step = await carry_out_step(self.work, number)
        if step.error:
            raise CallFailed(step.error.name, self._as_own(step.error).detail)
        return Step(step.id, await self._load_trials(step.id, run.cases), is_whole=True)

    async def attempt(self, run: PlannedRun, metadata: dict[str, str]) -> Step | None:
        """Make as much of the next step as can be, or return None if the job must end.

        Whatever ends the job becomes its error, and the job can still report on what is done.
        """
        if self._stopped:
            return None
        try:
            self._make_room(run)
            number = await self._find_or_add(run, metadata)
        except CallFailed as failure:
            self.stop(failure.fault)
            return None
        step = await carry_out_step(self.work, number)
        if step.error:
            self.stop(self._as_own(step.error))
        return Step(step.id, await self._load_trials(step.id, run.cases), not step.error)

    def stop(self, fault: Fault) -> None:
        self._stopped = True
        self.work.recorder.change(error=self.work.row.error or fault)

    def finish(self) -> None:
        """Take the trials that turned out not to be needed off the job's total."""
        if not self.work.row.error:
            done = self.work.row.progress
            self.work.recorder.change(progress=done.skipping(done.total - done.finished))

    def _as_own(self, fault: Fault) -> Fault:
        """Word a step's fault for the job. A step's cap on calls is what the job had left."""
        job = self.work.row
        if fault.code is FaultCode.CALL_LIMIT and not self.work.budget.calls_left:
            detail = f"The job reached its cap of {count(job.estimate.max_calls, 'call')}."
            return fault.model_copy(update={"detail": detail})
        return fault

    def _make_room(self, run: PlannedRun) -> None:
        job, settings = self.work.row, self.work.services.settings
        self._trials += run.cells * run.plan.repeats
        for cap, limit in trial_caps(settings, job.estimate).items():
            if self._trials > limit:
                detail = f"Another round would pass {count(limit, 'trial')} ({cap})."
                raise CallFailed(FaultCode.CALL_LIMIT, detail)
        if self._trials > job.progress.total:
            self.work.recorder.change(
                progress=job.progress.model_copy(update={"total": self._trials})
            )

    async def _find_or_add(self, run: PlannedRun, metadata: dict[str, str]) -> int:
        number = self._taken
        self._taken += 1
        if number == len(await steps_of(self.work.services, self.work.row)):
            await self._add(run, metadata, number)
        return number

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
