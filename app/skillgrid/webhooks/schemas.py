"""The shapes of webhooks, their deliveries and their messages."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, HttpUrl

from skillgrid.kit.schema import Input, Output
from skillgrid.kit.terms import KindName, RunStatus
from skillgrid.llm.faults import Fault
from skillgrid.scoring.schemas import Result, Scores


class WebhookEvent(StrEnum):
    """One for each way in which a run or a batch ends, and a schedule's two warnings."""

    COMPLETED = "run.completed"
    FAILED = "run.failed"
    CANCELLED = "run.cancelled"
    BUDGET_EXHAUSTED = "run.budget_exhausted"
    BATCH_COMPLETED = "batch.completed"
    BATCH_FAILED = "batch.failed"
    BATCH_CANCELLED = "batch.cancelled"
    BATCH_BUDGET_EXHAUSTED = "batch.budget_exhausted"
    SCHEDULE_DRIFTED = "schedule.drifted"
    SCHEDULE_SKIPPED = "schedule.skipped"


RUN_EVENTS = [event for event in WebhookEvent if event.startswith("run.")]


class DeliveryStatus(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


def _without_credentials(url: HttpUrl) -> HttpUrl:
    if url.username or url.password:
        raise ValueError("must have no credentials: verify the signature instead")
    return url


_Url = Annotated[HttpUrl, AfterValidator(_without_credentials)]
_Events = Annotated[list[WebhookEvent], Field(min_length=1, max_length=20)]


class WebhookCreate(Input):
    url: _Url
    events: _Events = RUN_EVENTS
    """If it is left out, the webhook gets `all_events`."""


class WebhookUpdate(Input):
    """What is left out stays as it is."""

    url: _Url | None = None
    events: _Events | None = None
    """Turns `all_events` off, unless they are the ones that it has."""
    all_events: bool | None = None
    enabled: bool | None = None


class SecretRotation(Input):
    overlap_seconds: Annotated[int, Field(ge=0, le=30 * 86_400)] = 86_400
    """How long messages are signed with the old secret as well."""


class Webhook(Output):
    id: str
    url: str
    events: list[WebhookEvent]
    all_events: bool = False
    """Whether it gets every other event too, those of batches and schedules among them."""
    enabled: bool
    """An endpoint that answers 410 is disabled."""
    created_at: datetime


class WebhookWithSecret(Webhook):
    secret: str
    """Shown only this once."""


class Try(Output):
    at: datetime
    status_code: int | None = None
    error: str | None = None


class Delivery(Output):
    id: str
    webhook_id: str
    message_id: str
    """The `webhook-id` header. Retries and redeliveries keep it."""
    type: str
    run_id: str | None
    status: DeliveryStatus
    tries: list[Try]
    next_try_at: datetime | None
    created_at: datetime


class EndedRun(Output):
    id: str
    kind: KindName
    status: RunStatus
    skill_id: str
    version: int
    result: Result | None
    headline: str | None = None
    scores: Scores | None
    cost_usd: float | None
    error: Fault | None
    simulated: bool
    metadata: dict[str, Any]


class RunMessage(Output):
    type: WebhookEvent
    timestamp: datetime
    data: EndedRun


class PingMessage(Output):
    type: Literal["ping"] = "ping"
    timestamp: datetime
    data: dict[str, str]
