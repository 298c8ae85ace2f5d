"""Accepting a run: plan it, estimate it, put it through the gate, and queue it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from skillgrid.comparisons.references import default_reference, find_reference
from skillgrid.comparisons.resampling import resampling_against
from skillgrid.kit.terms import FailOn
from skillgrid.planning.copies import copy_trials, forecast_with_seeds
from skillgrid.planning.kinds import KINDS
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.planner import plan_run, with_judge
from skillgrid.planning.reuse import find_reusable
from skillgrid.planning.subject import Subject, find_subject
from skillgrid.planning.workspaces import with_shell
from skillgrid.projects.store import lock_project
from skillgrid.runs import store
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.spending.estimate import estimate_run, sensitivity
from skillgrid.spending.gate import pass_gate
from skillgrid.spending.schemas import Estimate, Spending
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction
from skillgrid.work import quotas
from skillgrid.work.idempotency import Idempotency


@dataclass(frozen=True)
class Draft:
    """A run that is planned and priced. Nothing has been stored, and no model called."""

    estimate: Estimate
    spending: Spending
    add: Callable[[Transaction, Estimate], Awaitable[RunRow]]


async def draft_run(services: Services, project_id: str, request: RunRequest) -> Draft:
    settings, today = services.settings, now().date()
    subject, catalog = (
        await find_subject(services, project_id, request),
        await services.catalog(project_id),
    )
    if subject.suite and subject.suite.repeats and request.repeats is None:
        repeats = max(subject.suite.repeats, KINDS[request.kind].fewest_repeats)
        request = request.model_copy(update={"repeats": repeats})
    parts = (subject.skill, subject.cases, catalog, settings, subject.competitors, subject.setup)
    run, reference = await asyncio.to_thread(plan_run, request, *parts), None
    run = await with_shell(run, services.sandbox)
    async with services.database.read() as reading:
        if request.reference_run_id is not None:
            reference = await find_reference(reading, project_id, request.reference_run_id)
        elif subject.suite:
            reference = await default_reference(
                reading, subject.suite, run, in_ci=bool(request.git)
            )
    run = with_judge(run, catalog, today, reference.plan.judge if reference else None)
    if reference and request.fail_on is FailOn.REGRESSION:
        run = await _with_resampling(services, run, reference, subject)
    async with services.database.read() as reading:
        seeds, max_age = [], timedelta(hours=settings.reuse_max_age_hours)
        if request.reuse:
            addresses = catalog.addresses(run.model_names)
            seeds = await find_reusable(reading, project_id, run, addresses, max_age)
        seeded = {seed.trial.number for seed in seeds}
        fresh = [trial for trial in run.trials() if trial.number not in seeded]
        forecasts = await forecast_with_seeds(reading, run, seeds, fresh)
    estimate = estimate_run(run, forecasts, request, catalog, settings, today).model_copy(
        update={"reused_trials": len(seeds), "sensitivity": sensitivity(run, request.detect_change)}
    )
    links = {
        "suite_id": request.suite_id,
        "git": request.git,
        "whole_suite": subject.whole_suite,
        "reference_run_id": reference.id if reference else None,
    }

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        saved = await subject.save(db)
        row = await store.add_run(db, project_id, saved, run, estimate, request.metadata, **links)
        await copy_trials(db, row, seeds)
        return row

    return Draft(estimate, request, add)


async def _with_resampling(
    services: Services, run: PlannedRun, reference: RunRow, subject: Subject
) -> PlannedRun:
    async with services.database.read() as db:
        earlier = await skills.find_version(db, subject.project_id, *reference.skill_version)
        base_skill = await skills.load_skill(db, earlier.version)
    same_skill = (earlier.skill.slug, earlier.skill.type) == (
        subject.slug or run.skill.name,
        run.skill.type,
    )
    resampling = resampling_against(reference, earlier.skill.id if same_skill else None, run.plan)
    return replace(run, resampling=resampling, base_skill=base_skill)


async def accept(
    services: Services, idempotency: Idempotency, make_draft: Callable[[], Awaitable[Draft]]
) -> tuple[RunRow, bool]:
    """The run, and whether it is new. A run, its job and its key commit together."""
    async with services.database.read() as reading:
        if earlier := await idempotency.earlier_run(reading):
            return earlier, False
    draft = await make_draft()
    pass_gate(draft.estimate, draft.spending, services.settings)
    async with services.database.write() as db:
        project = await lock_project(db, idempotency.project_id)
        if earlier := await idempotency.earlier_run(db):
            return earlier, False
        priority = await quotas.check_queue(db, project.id, services.settings)
        row = await draft.add(db, await quotas.fit_to_month(db, project, draft.estimate))
        await idempotency.remember(db, row.id)
        await services.queue.enqueue(db, store.QUEUE, row.id, priority)
    return row, True
