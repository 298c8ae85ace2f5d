"""A retry of a batch: a child of each run that has more to do, and the other runs as they are."""

from skillgrid.batches.estimate import estimate_batch
from skillgrid.batches.store import add_batch, add_run_of, find_batch, load_runs
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.problems import Conflict
from skillgrid.planning.children import draft_child
from skillgrid.runs.requests import RetryRequest
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft


async def draft_retry(
    services: Services, project_id: str, parent_id: str, request: RetryRequest
) -> Draft[BatchRow]:
    async with services.database.read() as db:
        parent = await find_batch(db, project_id, parent_id)
        if not parent.status.ended:
            raise Conflict("run_active", "The batch has not ended. Wait for it, or cancel it.")
        runs = await load_runs(db, parent)
    of_a_run = RetryRequest(**request.model_dump(exclude={"max_calls"}, exclude_unset=True))
    drafts = {}
    for entry in (entry for entry in parent.contents.entries if entry.run_id in runs):
        try:
            child = await draft_child(services, project_id, entry.run_id, of_a_run)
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
        children = {
            run_id: (await add_run_of(db, batch, draft)).id for run_id, (_, draft) in drafts.items()
        }
        entries = [
            entry.model_copy(update={"run_id": children.get(entry.run_id, entry.run_id)})
            for entry in plan.entries
        ]
        batch.contents = plan.model_copy(update={"entries": entries})
        return batch

    return Draft(estimate_batch(list(drafts.values()), request, services.settings), request, add)
