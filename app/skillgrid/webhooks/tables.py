"""The tables of webhooks and their deliveries."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column

from skillgrid.projects.tables import InProject
from skillgrid.storage.columns import Table, now
from skillgrid.storage.documents import VersionedJson
from skillgrid.webhooks.schemas import DeliveryStatus, Try, WebhookEvent


class WebhookRow(InProject, Table):
    __tablename__ = "webhooks"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str]
    events: Mapped[list[WebhookEvent]] = mapped_column(
        VersionedJson("webhook_events", list[WebhookEvent])
    )
    all_events: Mapped[bool] = mapped_column(default=False, server_default=false())
    enabled: Mapped[bool] = mapped_column(default=True)
    sealed_secret: Mapped[str]
    sealed_old_secret: Mapped[str | None]
    old_secret_expires_at: Mapped[datetime | None]


class DeliveryRow(Table):
    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "webhook_id", "id"), Index(None, "status"), Index(None, "run_id"))

    id: Mapped[str] = mapped_column(primary_key=True)
    webhook_id: Mapped[str] = mapped_column(ForeignKey("webhooks.id", ondelete="CASCADE"))
    message_id: Mapped[str]
    type: Mapped[str]
    run_id: Mapped[str | None]
    body: Mapped[str]
    status: Mapped[DeliveryStatus]
    tries: Mapped[list[Try]] = mapped_column(VersionedJson("delivery_tries", list[Try]))
    next_try_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
