"""Retries of a run or a batch. They form one line, so that no trial is bought twice."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Generic

from sqlalchemy import ColumnElement, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.problems import Conflict
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import AlreadyStarted, Draft
from skillgrid.work.store import find_work
from skillgrid.work.tables import AnyWork


@dataclass(frozen=True)
class RetryLine(Generic[AnyWork]):
    """How the retries of one type of work are found, and added to."""

    row_class: type[AnyWork]
    is_retry: ColumnElement[bool]
    """Tells a retry from the other children of its parent."""

    async def after(self, db: AsyncSession, work: AnyWork) -> list[AnyWork]:
        """Return the work's retry, then that one's, and so on."""
        line: list[AnyWork] = []
        while retry := await self._retry_of(db, line[-1] if line else work):
            line.append(retry)
        return line

    async def latest(self, db: AsyncSession, work: AnyWork) -> AnyWork:
        """Return the end of the work's line, which is the work itself if it has no retry."""
        return [work, *await self.after(db, work)][-1]

    async def draft_next(
        self,
        services: Services,
        project_id: str,
        work_id: str,
        draft_retry_of: Callable[[str], Awaitable[Draft[AnyWork]]],
        meets_request: Callable[[AnyWork], bool],
    ) -> Draft[AnyWork]:
        """Draft a retry of the end of the line.

        Raises AlreadyStarted if that is a retry that is under way, or that has left nothing to do.
        """
        async with services.database.read() as db:
            latest = await self.latest(db, await find_work(db, project_id, self.row_class, work_id))
        was_retried = latest.id != work_id
        if was_retried and not latest.status.ended:
            if meets_request(latest):
                raise AlreadyStarted(latest.id)
            detail = f"Its retry {latest.id} has not ended. Wait for that, or cancel it."
            raise Conflict("run_active", detail)
        try:
            draft = await draft_retry_of(latest.id)
        except Conflict as refusal:
            if was_retried and refusal.code == "nothing_to_retry":
                raise AlreadyStarted(latest.id) from None
            raise

        async def add(db: Transaction, estimate: Estimate) -> AnyWork:
            # Two requests can be drafted at once. Only here is the project locked.
            if rival := await self._retry_of(db, latest):
                raise AlreadyStarted(rival.id)
            return await draft.add(db, estimate)

        return replace(draft, add=add)

    async def _retry_of(self, db: AsyncSession, work: AnyWork) -> AnyWork | None:
        # No index has the parent, so the skill and the order of ids narrow the search.
        later = (
            select(self.row_class)
            .filter_by(project_id=work.project_id, skill_id=work.skill_id, parent_id=work.id)
            .where(self.row_class.id > work.id, self.is_retry)
        )
        return await db.scalar(later.order_by(self.row_class.id.desc()).limit(1))
