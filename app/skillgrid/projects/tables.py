from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.kit.terms import Scope
from skillgrid.storage.columns import Table, now


class ProjectRow(Table):
    __tablename__ = "projects"

    id: Mapped[str] = mapped_column(primary_key=True)
    monthly_limit_usd: Mapped[float | None]
    # It was in use under a release that promised to prune nothing.
    predates_retention: Mapped[bool | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class InProject:
    project_id: Mapped[str] = mapped_column(ForeignKey("projects.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)


class TokenRow(InProject, Table):
    """Kept when revoked, so that revoking the last token does not open the server to all."""

    __tablename__ = "tokens"

    id: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    scope: Mapped[Scope]
    revoked_at: Mapped[datetime | None]
