"""A retry of a batch: a child of each run that has more to do, and the other runs as they are."""

from sqlalchemy import true
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.estimate import estimate_batch
from skillgrid.batches.schemas import BatchRetries
from skillgrid.batches.store import add_batch, add_run_of, find_batch, load_runs
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.problems import Conflict
from skillgrid.planning.children import draft_child, has_more_to_do
from skillgrid.planning.retries import RUN_RETRIES
from skillgrid.runs.requests import RetryRequest
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft
from skillgrid.work.retries import RetryLine

# A batch has no child but a retry.
BATCH_RETRIES = RetryLine(BatchRow, true())


async def find_retries(db: AsyncSession, batch: BatchRow) -> BatchRetries:
    retries = await BATCH_RETRIES.after(db, batch)
    latest = retries[-1] if retries else batch
    return BatchRetries(
        batch_ids=[each.id for each in retries],
        can_retry=latest.status.ended and await _has_more_to_do(db, latest),
    )


async def _has_more_to_do(db: AsyncSession, batch: BatchRow) -> bool:
    for run in (await load_runs(db, batch)).values():
        latest = await RUN_RETRIES.latest(db, run)
        if latest.status.ended and await has_more_to_do(db, latest):
            return True
    return False


async def draft_retry(
    services: Services, project_id: str, batch_id: str, request: RetryRequest
) -> Draft[BatchRow]:
    async def draft_retry_of(parent_id: str) -> Draft[BatchRow]:
        return await _draft_child(services, project_id, parent_id, request)

    wants_rounds = request.until_decided or request.detect_change is not None
    return await BATCH_RETRIES.draft_next(
        services, project_id, batch_id, draft_retry_of, lambda _retry: not wants_rounds
    )


async def _draft_child(
    services: Services, project_id: str, parent_id: str, request: RetryRequest
) -> Draft[BatchRow]:
    async with services.database.read() as db:
        parent = await find_batch(db, project_id, parent_id)
        if not parent.status.ended:
            raise Conflict("run_active", "The batch has not ended. Wait for it, or cancel it.")
        # A run that has been retried by itself goes on from that retry.
        runs = await load_runs(db, parent)
        latest = {run_id: await RUN_RETRIES.latest(db, run) for run_id, run in runs.items()}
    of_a_run = RetryRequest(**request.model_dump(exclude={"max_calls"}, exclude_unset=True))
    drafts = {}
    for entry in (entry for entry in parent.contents.entries if entry.run_id in runs):
        run = latest[entry.run_id]
        if not run.status.ended:
            raise _being_retried(entry.title)
        try:
            child = await draft_child(services, project_id, run.id, of_a_run)
        except Conflict as refusal:
            if refusal.code != "nothing_to_retry":
                raise
        else:
            drafts[entry.run_id] = (entry.title, child)
    if not drafts:
        raise Conflict("nothing_to_retry", "Every trial of the batch was graded.")
    request = request.inheriting(parent.contents.allow_unpriced)

    async def add(db: Transaction, estimate: Estimate) -> BatchRow:
        plan = parent.contents.model_copy(update={"allow_unpriced": request.allow_unpriced})
        batch = await add_batch(db, project_id, plan, estimate, parent.labels, parent_id)
        children = {run_id: run.id for run_id, run in latest.items()}
        for run_id, (title, draft) in drafts.items():
            if await RUN_RETRIES.after(db, latest[run_id]):
                raise _being_retried(title)
            children[run_id] = (await add_run_of(db, batch, draft)).id
        entries = []
        for entry in plan.entries:
            run_id = children.get(entry.run_id, entry.run_id)
            changes = {"run_id": run_id, "from_parent": entry.run_id not in drafts}
            entries.append(entry.model_copy(update=changes))
        batch.contents = plan.model_copy(update={"entries": entries})
        return batch

    return Draft(estimate_batch(list(drafts.values()), request, services.settings), request, add)


def _being_retried(title: str) -> Conflict:
    return Conflict("run_active", f"{title} is being retried. Wait for that, or cancel it.")
