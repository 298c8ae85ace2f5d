"""The estimate and the stored job of an experiment, whose number of rounds is not known."""

from collections.abc import Iterator, Sequence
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
from skillgrid.spending.estimate import money_caps
from skillgrid.spending.forecast import Forecast
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft

# Showing that there is no difference takes several times the trials of showing one.
_LONG_TO_USUAL = 4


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
        high_usd = max(estimate.high_cost_usd or 0, _LONG_TO_USUAL * estimate.known_cost_usd)
        caps = money_caps(
            estimate.known_cost_usd,
            high_usd,
            estimate.largest_reservation_usd,
            self.request,
            settings,
        )
        open_ended = (
            "The estimate is for the rounds that it usually takes. It stops once it has its answer,"
            f" and until then may spend all of its budget of {dollars(caps.budget_usd)}."
        )
        sized = {
            "cells": sum(run.cells for run in outlook.first),
            "trials": min(_trials_in(expected), settings.max_trials),
            "high_cost_usd": None if estimate.high_cost_usd is None else round(high_usd, 8),
            "budget_usd": caps.budget_usd,
            "suggested_budget_usd": caps.suggested_usd,
            "warnings": [
                *estimate.warnings,
                *warnings,
                open_ended,
                *self._cap_warnings(outlook, estimate),
            ],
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

    def _cap_warnings(self, outlook: Outlook, estimate: Estimate) -> Iterator[str]:
        usual = _trials_in([*outlook.first, *outlook.likely])
        for cap, limit in limits.trial_caps(self.services.settings, estimate).items():
            if usual > limit:
                yield (
                    f"It usually takes about {usual:,} trials, and {cap} is {limit:,}, so it may"
                    " end with no answer. Raise that, or the margin."
                )

    async def _forecast(self, run: PlannedRun) -> list[Forecast]:
        history = await read_history(self.services, self.catalog, self.saved.skill.id, run)
        once = await forecast_trials(run, history, run.with_plan(repeats=1).trials())
        return [replace(each, times=each.times * run.plan.repeats) for each in once]


def _trials_in(runs: Sequence[PlannedRun]) -> int:
    return sum(run.cells * run.plan.repeats for run in runs)
