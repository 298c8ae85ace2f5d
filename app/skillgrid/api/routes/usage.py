"""What a project has spent."""

from datetime import UTC, date, datetime, time

from fastapi import Request
from pydantic import field_validator
from sqlalchemy import func, select

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.kit.schema import Output, Page
from skillgrid.kit.terms import Scope
from skillgrid.projects.tables import ProjectRow
from skillgrid.storage.columns import now
from skillgrid.work.quotas import month_so_far
from skillgrid.work.tables import CallRow

router = json_router("/v1", "Usage")


class Project(Output):
    id: str
    scope: Scope | None = None
    """What the request's token may do. It is `admin` in local mode."""
    monthly_limit_usd: float | None
    month_spent_usd: float
    """In this calendar month, by UTC. Unconfirmed costs are included."""
    month_held_usd: float
    """What is left of the budgets of unfinished runs."""


class Usage(Output):
    day: date
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    """Null if it is unknown for any call that was answered."""
    known_cost_usd: float
    unconfirmed_cost_usd: float

    @field_validator("cost_usd", "known_cost_usd", "unconfirmed_cost_usd")
    @classmethod
    def _rounded(cls, amount_usd: float | None) -> float | None:
        # The last digits of a sum depend on the order in which the database read its rows.
        return None if amount_usd is None else round(amount_usd, 12)


@router.get("/project")
async def get_project(services: AppServices, project_id: MayRead, request: Request) -> Project:
    """Get the token's project, and how its month stands."""
    async with services.database.read() as db:
        project, month = (
            await db.get_one(ProjectRow, project_id),
            await month_so_far(db, project_id),
        )
    return Project(
        id=project.id,
        scope=request.state.principal.scope,
        monthly_limit_usd=project.monthly_limit_usd,
        month_spent_usd=month.spent_usd,
        month_held_usd=month.held_usd,
    )


@router.get("/usage")
async def list_usage(
    services: AppServices,
    project_id: MayRead,
    paging: Paging,
    first_day: date | None = None,
    last_day: date | None = None,
) -> Page[Usage]:
    """List usage by UTC day and model, oldest first. By default it covers this month."""
    first = datetime.combine(first_day or now().date().replace(day=1), time.min, UTC)
    last = datetime.combine(last_day or now().date(), time.max, UTC)
    day = func.date(CallRow.created_at).label("day")
    query = (
        select(
            day,
            CallRow.model,
            func.count().filter(CallRow.answered).label("calls"),
            func.count(CallRow.cost_usd).label("priced_calls"),
            func.coalesce(func.sum(CallRow.input_tokens), 0).label("input_tokens"),
            func.coalesce(func.sum(CallRow.output_tokens), 0).label("output_tokens"),
            func.coalesce(func.sum(CallRow.cost_usd), 0).label("known_cost_usd"),
            func.sum(CallRow.unconfirmed_cost_usd).label("unconfirmed_cost_usd"),
        )
        .where(CallRow.project_id == project_id, CallRow.created_at.between(first, last))
        .group_by(day, CallRow.model)
        .order_by(day, CallRow.model)
    )
    async with services.database.read() as db:
        rows = await db.execute(query)
    return paging.slice(
        [
            Usage(
                **row._mapping,
                cost_usd=row.known_cost_usd if row.priced_calls == row.calls else None,
            )
            for row in rows
        ]
    )
