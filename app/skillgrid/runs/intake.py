"""Accepting a run: plan it, estimate it, put it through the gate, and queue it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from skillgrid.projects.store import lock_project
from skillgrid.runs import quotas, store
from skillgrid.runs.estimate import estimate_run, pass_gate
from skillgrid.runs.forecast import forecast
from skillgrid.runs.idempotency import Idempotency
from skillgrid.runs.planning import plan_run, with_judge
from skillgrid.runs.references import default_reference, find_reference
from skillgrid.runs.requests import RunRequest, Spending
from skillgrid.runs.schemas import Estimate
from skillgrid.runs.subject import find_subject
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import Transaction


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
    run, reference = plan_run(request, subject.skill, subject.cases, catalog, settings), None
    async with services.database.read() as reading:
        if request.reference_run_id is not None:
            reference = await find_reference(reading, project_id, request.reference_run_id)
        elif subject.suite:
            reference = await default_reference(reading, subject.suite, run.plan, subject.selection)
    run = with_judge(run, catalog, today, reference.plan.judge if reference else None)
    forecasts = [each async for each in forecast(run, run.trials())]
    links = {
        "suite_id": request.suite_id,
        "selection": subject.selection,
        "reference_run_id": reference.id if reference else None,
    }

    async def add(db: Transaction, estimate: Estimate) -> RunRow:
        return await store.add_run(
            db, await subject.save(db), run, estimate, request.metadata, **links
        )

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
        project = await lock_project(db, idempotency.project_id)
        if earlier := await idempotency.earlier_run(db):
            return earlier, False
        priority = await quotas.check_queue(db, project.id, services.settings)
        row = await draft.add(db, await quotas.fit_to_month(db, project, draft.estimate))
        await idempotency.remember(db, row.id)
        await services.queue.enqueue(db, store.QUEUE, row.id, priority)
    return row, True
