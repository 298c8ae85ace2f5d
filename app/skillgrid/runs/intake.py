"""Accepting a run: plan it, estimate it, put it through the gate, and queue it."""

from skillgrid.runs import store
from skillgrid.runs.estimate import estimate_run, pass_gate
from skillgrid.runs.forecast import forecast
from skillgrid.runs.plan import PlannedRun
from skillgrid.runs.planning import plan_run
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Estimate
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.storage.columns import now


async def prepare(
    services: Services, project_id: str, request: RunRequest
) -> tuple[PlannedRun, Estimate]:
    """Stores nothing and calls no model."""
    source, settings, today = request.skill, services.settings, now().date()
    if source.id is None:
        skill = skills.parse_source(source)
    else:
        async with services.database.read() as db:
            saved = await skills.find_version(db, project_id, source.id, source.version)
            skill = await skills.load_skill(db, saved.version)
    catalog = await services.catalog(project_id)
    run = plan_run(request, skill, catalog, settings, today)
    forecasts = [each async for each in forecast(run, run.trials())]
    return run, estimate_run(run, forecasts, request, catalog, settings, today)


async def accept(services: Services, project_id: str, request: RunRequest) -> RunRow:
    source = request.skill
    if source.id is not None and source.version is None:
        # Pinned, so that the version that runs is the one that was estimated.
        async with services.database.read() as db:
            current = await skills.find_version(db, project_id, source.id)
        source = source.model_copy(update={"version": current.version.number})
    run, estimate = await prepare(
        services, project_id, request.model_copy(update={"skill": source})
    )
    pass_gate(estimate, request, services.settings)
    async with services.database.write() as db:
        if source.id is None:
            saved = await skills.save_skill(db, project_id, run.skill, source.slug)
        else:
            saved = await skills.find_version(db, project_id, source.id, source.version)
        row = await store.add_run(db, saved, run, estimate, request.metadata)
        await services.queue.enqueue(db, store.QUEUE, row.id)
    return row
