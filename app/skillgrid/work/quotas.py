"""What a project may still start: its share of the queue, and what is left of its month."""

import math
from dataclasses import dataclass

from sqlalchemy import and_, bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.problems import PaymentRequired, TooMany
from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.kit.text import dollars
from skillgrid.projects.tables import ProjectRow
from skillgrid.settings import Settings
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import now
from skillgrid.work.schemas import WorkType
from skillgrid.work.tables import QUEUED_BY_ITSELF, CallRow, WorkRow

_FEW_RUNS = 4
_UNFINISHED = select(func.count(WorkRow.id)).where(
    WorkRow.project_id == bindparam("project_id"),
    WorkRow.owner_id.is_(None),
    WorkRow.work_type != WorkType.BATCH,  # Its runs count.
    WorkRow.status.in_(ACTIVE_STATUSES),
)


@dataclass(frozen=True)
class Month:
    spent_usd: float
    held_usd: float


async def month_so_far(db: AsyncSession, project_id: str) -> Month:
    first = now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    charged = func.sum(func.coalesce(CallRow.cost_usd, CallRow.unconfirmed_cost_usd))
    spent = (
        select(charged.label("usd"))
        .where(CallRow.project_id == project_id, CallRow.created_at >= first)
        .subquery()
    )
    active = and_(
        WorkRow.project_id == project_id,
        QUEUED_BY_ITSELF,
        WorkRow.status.in_(ACTIVE_STATUSES),
    )
    # One statement, as money moves between the two sums with every call.
    both = select(spent.c.usd, WorkRow.estimate, WorkRow.spend).outerjoin_from(
        spent, WorkRow, active
    )
    rows = (await db.execute(both)).all()
    held_usd = math.fsum(
        max(0, estimate.budget_usd - spend.charged_usd) for _, estimate, spend in rows if estimate
    )
    return Month(round(rows[0].usd or 0, 8), round(held_usd, 8))


async def check_queue(db: AsyncSession, project_id: str, settings: Settings) -> int:
    """Refuse work that the queue has no room for, and return its priority.

    A project with little unfinished work goes ahead of any backlog.
    """
    unfinished = await db.scalar(_UNFINISHED, {"project_id": project_id}) or 0
    if unfinished >= settings.max_queued_runs:
        detail = f"The project has {unfinished:,} unfinished runs (SKILLGRID_MAX_QUEUED_RUNS)."
        raise TooMany("queue_full", f"{detail} Wait, or cancel some.", retry_after_seconds=30)
    return 1 if unfinished < _FEW_RUNS else 0


async def fit_to_month(db: AsyncSession, project: ProjectRow, estimate: Estimate) -> Estimate:
    """Lower the budget to what the month has left, so that no work can pass the limit."""
    if (limit_usd := project.monthly_limit_usd) is None:
        return estimate
    limit = f"the project's monthly limit of {dollars(limit_usd)}"
    if estimate.uncapped_models:
        detail = f"{estimate.uncapped_models[0]} has no price, so it could pass {limit}. Set one."
        raise PaymentRequired("monthly_limit_reached", detail)
    month = await month_so_far(db, project.id)
    left_usd = max(0, math.floor((limit_usd - month.spent_usd - month.held_usd) * 1e6) / 1e6)
    needed_usd = min(
        estimate.budget_usd, estimate.known_cost_usd + estimate.largest_reservation_usd
    )
    if needed_usd > left_usd:
        raise PaymentRequired(
            "monthly_limit_reached",
            f"The run needs room for {dollars(needed_usd)}, and {dollars(left_usd)} is left of"
            f" {limit}: {dollars(month.spent_usd)} is spent, and unfinished runs hold"
            f" {dollars(month.held_usd)} as their budgets.",
        )
    return estimate.model_copy(update={"budget_usd": min(estimate.budget_usd, left_usd)})
