"""The tables of schedules and their firings."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, UniqueConstraint, select
from sqlalchemy.orm import Mapped, column_property, mapped_column

from skillgrid.kit.terms import RunStatus
from skillgrid.projects.tables import InProject
from skillgrid.scoring.schemas import Finding, Result
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.columns import Table, now
from skillgrid.storage.documents import VersionedJson
from skillgrid.work.tables import WorkRow


class ScheduleRow(InProject, Table):
    __tablename__ = "schedules"
    __table_args__ = (UniqueConstraint("project_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str | None]
    cron: Mapped[str]
    timezone: Mapped[str]
    # Only the fields that were sent, so that each firing has the defaults of its day.
    batch: Mapped[dict[str, Any]] = mapped_column(JSON)
    budget_usd: Mapped[float]
    estimate: Mapped[Estimate] = mapped_column(VersionedJson("estimate", Estimate))
    # Null while it is paused.
    next_at: Mapped[datetime | None] = mapped_column(index=True)
    updated_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def paused(self) -> bool:
        return self.next_at is None


class FiringRow(Table):
    __tablename__ = "firings"
    __table_args__ = (Index(None, "schedule_id", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    schedule_id: Mapped[str] = mapped_column(ForeignKey("schedules.id", ondelete="CASCADE"))
    due_at: Mapped[datetime | None]
    # Not a foreign key: a firing is whole in itself, and may outlive its batch.
    batch_id: Mapped[str | None] = mapped_column()
    status: Mapped[RunStatus | None] = column_property(
        select(WorkRow.status).where(WorkRow.id == batch_id).scalar_subquery()
    )
    simulated: Mapped[bool | None] = column_property(
        select(WorkRow.simulated).where(WorkRow.id == batch_id).scalar_subquery()
    )
    skipped: Mapped[Finding | None] = mapped_column(VersionedJson("finding", Finding))
    result: Mapped[Result | None]
    drifted_run_ids: Mapped[list[str]] = mapped_column(JSON, default=list)
    created_at: Mapped[datetime] = mapped_column(default=now)
