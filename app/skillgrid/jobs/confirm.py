"""The job that re-samples the cells that flipped between two runs."""

from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.compare import find_pair, load_results
from skillgrid.comparisons.resampling import confirm_flips, resampling_against, with_flips
from skillgrid.execution.lanes import start_trials
from skillgrid.jobs.schemas import Confirmation, ConfirmRequest, JobSettings
from skillgrid.jobs.store import add_job
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import JobType
from skillgrid.planning import limits
from skillgrid.planning.estimate import estimate_run
from skillgrid.planning.forecast import forecast_trials
from skillgrid.planning.history import read_history
from skillgrid.planning.planner import under_current_rules
from skillgrid.planning.programs import with_programs
from skillgrid.planning.store import freeze_inputs, load_planned
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import compare
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work.active import ActiveWork
from skillgrid.work.intake import Draft


async def draft_confirm(
    services: Services, project_id: str, request: ConfirmRequest
) -> Draft[JobRow]:
    limits.within(services.settings, "max_repeats", request.repeats or 0, "repeat")
    catalog = await services.catalog(project_id)
    async with services.database.read() as db:
        base, head = await find_pair(db, project_id, request.base, request.head)
        pairs = compare(await load_results(db, base), await load_results(db, head))
        against = resampling_against(base, head.skill_id, head.plan)
        resampling = with_flips(against, pairs, request.repeats)
        if not resampling.flips:
            raise Conflict("nothing_to_confirm", "No case regressed or was fixed between the runs.")
        request = request.inheriting(head.plan.allow_unpriced)
        # The flips are tried as the head run tried them. Its grid is not run again.
        changes = {"repeats": 0, "allow_unpriced": request.allow_unpriced}
        run = await load_planned(db, head, head.plan.model_copy(update=changes), resampling)
    run = replace(under_current_rules(run, catalog, now().date()), makes_rounds=False)
    run = await with_programs(run, services, catalog)
    trials = list(run.resampled_trials(resampling))
    limits.within(services.settings, "max_trials", len(trials), "trial")
    history = await read_history(services, catalog, head.skill_id, run)
    forecasts = await forecast_trials(run, history, trials)
    estimate = estimate_run(run, forecasts, request, catalog, services.settings)
    size = {"trials": len(trials), "cells": len(resampling.flips)}

    async def add(db: Transaction, estimate: Estimate) -> JobRow:
        job = await add_job(
            db,
            project_id,
            JobType.CONFIRM,
            request,
            JobSettings.of(run.plan),
            estimate,
            skill_id=head.skill_id,
            version=head.version,
            parent_id=head.id,
            reference_run_id=base.id,
            plan=run.plan,
            resampling=run.resampling,
        )
        await freeze_inputs(db, job.id, run)
        return job

    return Draft(estimate.model_copy(update=size), request, add)


async def find_confirm_job_ids(db: AsyncSession, base: RunRow, head: RunRow) -> list[str]:
    """Return the jobs that have re-sampled the flips between these runs, newest first."""
    query = select(JobRow.id).filter_by(
        skill_id=head.skill_id,
        job_type=JobType.CONFIRM,
        parent_id=head.id,
        reference_run_id=base.id,
    )
    return list(await db.scalars(query.order_by(JobRow.id.desc())))


async def carry_out_confirm(work: ActiveWork[JobRow]) -> Confirmation:
    job = work.row
    assert job.plan is not None
    assert job.resampling is not None
    lanes = await start_trials(work, job.plan, job.resampling)
    await lanes.make_all(lanes.run.resampled_trials(job.resampling))
    await work.recorder.commit()
    flips = await confirm_flips(work.services, job.id, job.resampling, lanes.run.cases)
    return Confirmation(base_run_id=job.reference_run_id, head_run_id=job.parent_id, flips=flips)
