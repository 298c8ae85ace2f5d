"""The estimate and the stored job of an experiment, whose number of rounds is not known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillgrid.connections.catalog import Catalog
from skillgrid.jobs.experiments.requests import ExperimentRequest
from skillgrid.jobs.schemas import JobSettings
from skillgrid.jobs.store import add_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.terms import JobType
from skillgrid.kit.text import dollars
from skillgrid.planning import limits
from skillgrid.planning.auto import choose_assistant
from skillgrid.planning.competitors import find_versions
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_trials
from skillgrid.planning.history import read_history
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.store import freeze_inputs
from skillgrid.services import Services
from skillgrid.skills.store import SavedSkill
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft


@dataclass(frozen=True)
class Outlook:
    """The runs that an experiment will make, each with its repeats added up."""

    first: Sequence[PlannedRun]
    likely: Sequence[PlannedRun]
    """After the first."""
    longest: Sequence[PlannedRun]
    """These count only towards the cap on calls."""


@dataclass(frozen=True)
class Drafter:
    services: Services
    catalog: Catalog
    saved: SavedSkill
    request: ExperimentRequest

    def settings_for(self, run: PlannedRun) -> JobSettings:
        own = (target.model for target in self.request.models)
        named = self.request.assistant_model
        model, auto = choose_assistant(named, self.catalog, now().date(), own)
        return JobSettings.of(run.with_plan(assistant_model=model).plan, auto)

    async def estimate(
        self, outlook: Outlook, writing: Sequence[Forecast], warnings: Sequence[str]
    ) -> Estimate:
        settings = self.services.settings
        expected = list(outlook.first)
        limits.within(settings, "max_trials", _trials_in(expected), "trial")
        # On a subscription nothing is paid, and what must fit its limit is the first rounds.
        if not any(target.subscription for target in expected[0].plan.targets):
            expected += outlook.likely
        forecasts = [*writing]
        for run in expected:
            forecasts += await self._forecast(run)
        for run in outlook.longest:
            forecasts += [each.only_if_needed() for each in await self._forecast(run)]
        estimate = estimate_run(outlook.first[-1], forecasts, self.request, self.catalog, settings)
        open_ended = (
            "The estimate is for the rounds that it usually takes. It stops once it has its answer,"
            f" and until then may spend all of its budget of {dollars(estimate.budget_usd)}."
        )
        sized = {
            "cells": sum(run.cells for run in outlook.first),
            "trials": min(_trials_in(expected), settings.max_trials),
            "warnings": [*estimate.warnings, *warnings, open_ended],
        }
        return estimate.model_copy(update=sized)

    def draft(
        self,
        job_type: JobType,
        run: PlannedRun,
        settings: JobSettings,
        estimate: Estimate,
        suite_id: str | None = None,
    ) -> Draft[JobRow]:
        """`run` has the plan and the cases that are stored with the job."""
        project_id = self.saved.skill.project_id

        async def add(db: Transaction, estimate: Estimate) -> JobRow:
            await find_versions(db, project_id, run.plan.competitors)  # In case one was deleted.
            job = await add_job(
                db,
                project_id,
                job_type,
                self.request,
                settings,
                estimate,
                skill_id=self.saved.skill.id,
                version=self.saved.version.number,
                suite_id=suite_id,
                plan=run.with_plan(assistant_model=settings.assistant_model).plan,
            )
            await freeze_inputs(db, job.id, run)
            return job

        return Draft(estimate, self.request, add)

    async def _forecast(self, run: PlannedRun) -> list[Forecast]:
        history = await read_history(self.services, self.catalog, self.saved.skill.id, run)
        once = await forecast_trials(run, history, run.with_plan(repeats=1).trials())
        return [replace(each, times=each.times * run.plan.repeats) for each in once]


def _trials_in(runs: Sequence[PlannedRun]) -> int:
    return sum(run.cells * run.plan.repeats for run in runs)
