"""Accepting a run: plan it, estimate it, put it through the gate, and queue it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from skillgrid.runs import quotas, store
from skillgrid.runs.estimate import estimate_run, pass_gate
from skillgrid.runs.forecast import forecast
from skillgrid.runs.idempotency import Idempotency
from skillgrid.runs.planning import plan_run
from skillgrid.runs.requests import RunRequest, Spending
from skillgrid.runs.schemas import Estimate
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction


@dataclass(frozen=True)
class Draft:
    """A run that is planned and priced. Nothing has been stored, and no model called."""

    estimate: Estimate
    spending: Spending
    add: Callable[[Transaction, Estimate], Awaitable[RunRow]]


async def draft_run(services: Services, project_id: str, request: RunRequest) -> Draft:
    source, settings, today = request.skill, services.settings, now().date()
    number = None
    if source.id is None:
        skill = skills.parse_source(source)
    else:
        async with services.database.read() as db:
            found = await skills.find_version(db, project_id, source.id, source.version)
            skill, number = await skills.load_skill(db, found.version), found.version.number
    catalog = await services.catalog(project_id)
    run = plan_run(request, skill, catalog, settings, today)
    forecasts = [each async for each in forecast(run, run.trials())]

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        if source.id is None:
            saved = await skills.save_skill(db, project_id, skill, source.slug)
        else:
            saved = await skills.find_version(db, project_id, source.id, number)
        return await store.add_run(db, saved, run, estimate, request.metadata)

    return Draft(estimate_run(run, forecasts, request, catalog, settings, today), request, add)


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
        project = await store.lock_project(db, idempotency.project_id)
        if earlier := await idempotency.earlier_run(db):
            return earlier, False
        await quotas.check_queue(db, project.id, services.settings)
        row = await draft.add(db, await quotas.fit_to_month(db, project, draft.estimate))
        await idempotency.remember(db, row.id)
        await services.queue.enqueue(db, store.QUEUE, row.id)
    return row, True
