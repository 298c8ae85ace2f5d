"""The job that re-samples the cells that flipped between two runs."""

from dataclasses import replace

from skillgrid.comparisons.compare import find_pair, load_side
from skillgrid.comparisons.resampling import confirm_flips, resampling_against, with_flips
from skillgrid.jobs.schemas import Confirmation, ConfirmRequest
from skillgrid.jobs.work import Work
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import JobType
from skillgrid.planning import limits
from skillgrid.planning.drafting import Draft
from skillgrid.planning.forecast import forecast
from skillgrid.prompts import VERSIONS
from skillgrid.runs import store
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import compare
from skillgrid.scoring.schemas import Change
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_run
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.storage.outages import through_outages


async def draft_confirm(services: Services, project_id: str, request: ConfirmRequest) -> Draft:
    limits.within(services.settings, "max_repeats", request.repeats or 0, "repeat")
    async with services.database.read() as db:
        base, head = await find_pair(db, project_id, request.base, request.head)
        pairs = compare(await load_side(db, base), await load_side(db, head))
        against = resampling_against(base, head.skill_id, head.plan)
        resampling = with_flips(against, pairs, (Change.REGRESSED, Change.FIXED), request.repeats)
        if not resampling.flips:
            raise Conflict("nothing_to_confirm", "No case regressed or was fixed between the runs.")
        request = request.inheriting(head.plan.allow_unpriced)
        changes = {"repeats": 0, "allow_unpriced": request.allow_unpriced, "prompts": VERSIONS}
        run = replace(
            await store.load_planned(db, head),
            plan=head.plan.model_copy(update=changes),
            resampling=resampling,
            base_skill=await skills.load_version(db, project_id, *base.skill_version),
        )
    trials = list(run.resampled_trials(resampling))
    limits.within(services.settings, "max_trials", len(trials), "trial")
    forecasts = [each async for each in forecast(run, trials)]
    catalog = await services.catalog(project_id)
    estimate = estimate_run(run, forecasts, request, catalog, services.settings, now().date())

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        saved = await skills.find_version(db, project_id, *head.skill_version)
        links = {"parent_id": head.id, "reference_run_id": base.id, "job_type": JobType.CONFIRM}
        return await store.add_run(db, project_id, saved, run, estimate, {}, **links)

    return Draft(
        estimate.model_copy(update={"trials": len(trials), "cells": len(resampling.flips)}),
        request,
        add,
    )


@through_outages
async def conclude_confirm(work: Work) -> Confirmation:
    async with work.services.database.read() as db:
        flips = await confirm_flips(db, work.job, work.run.cases)
    return Confirmation(
        base_run_id=work.job.reference_run_id, head_run_id=work.job.parent_id, flips=flips
    )
