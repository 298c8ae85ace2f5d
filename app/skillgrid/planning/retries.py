"""A run's retries: which there are, and what a request for another gets."""

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Origin
from skillgrid.planning.children import draft_child, has_more_to_do
from skillgrid.runs.requests import RetryRequest
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.work.intake import Draft
from skillgrid.work.retries import RetryLine

RUN_RETRIES = RetryLine(RunRow, RunRow.origin == Origin.RETRY)


class RunRetries(Output):
    run_ids: list[str]
    """The run's retry, then that one's, and so on. The last has all that was graded."""
    can_retry: bool
    """Whether the last of them, or the run if it has none, has ended with something to redo."""


async def find_retries(db: AsyncSession, run: RunRow) -> RunRetries:
    retries = await RUN_RETRIES.after(db, run)
    latest = retries[-1] if retries else run
    is_open = latest.status.ended and latest.owner_id is None
    return RunRetries(
        run_ids=[each.id for each in retries],
        can_retry=is_open and await has_more_to_do(db, latest),
    )


async def draft_run_retry(
    services: Services, project_id: str, run_id: str, request: RetryRequest
) -> Draft[RunRow]:
    async def draft_retry_of(parent_id: str) -> Draft[RunRow]:
        return await draft_child(services, project_id, parent_id, request)

    def meets_request(retry: RunRow) -> bool:
        has_rounds = retry.plan.until_decided or not request.until_decided
        return has_rounds and request.detect_change in (None, retry.plan.margin)

    return await RUN_RETRIES.draft_next(services, project_id, run_id, draft_retry_of, meets_request)
