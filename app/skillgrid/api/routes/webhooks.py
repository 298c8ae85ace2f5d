"""Routes for webhooks and their deliveries."""

import base64
import secrets
from collections.abc import Callable
from datetime import timedelta

from fastapi import APIRouter, Response
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.api.dependencies import AppServices, MayAdminister
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.batches.schemas import BatchMessage
from skillgrid.kit.problems import Conflict, Invalid, NotFound
from skillgrid.kit.schema import Page
from skillgrid.schedules.schemas import DriftMessage, SkipMessage
from skillgrid.storage.columns import new_id, now
from skillgrid.webhooks.outbox import OutgoingMessage, queue_delivery
from skillgrid.webhooks.schemas import (
    Delivery,
    DeliveryStatus,
    PingMessage,
    RunMessage,
    SecretRotation,
    Webhook,
    WebhookCreate,
    WebhookEvent,
    WebhookUpdate,
    WebhookWithSecret,
)
from skillgrid.webhooks.tables import DeliveryRow, WebhookRow

router = json_router("/v1/webhooks", "Webhooks")


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


async def _find(
    db: AsyncSession, project_id: str, webhook_id: str, *, lock: bool = False
) -> WebhookRow:
    query = select(WebhookRow).filter_by(id=webhook_id, project_id=project_id)
    if (row := await db.scalar(query.with_for_update() if lock else query)) is None:
        raise NotFound("webhook", webhook_id)
    return row


def _require_enabled(webhook: WebhookRow) -> None:
    if not webhook.enabled:
        raise Conflict(
            "webhook_disabled", 'The webhook is disabled. PATCH it with "enabled": true.'
        )


@router.post("", status_code=201)
async def create_webhook(
    body: WebhookCreate, services: AppServices, project_id: MayAdminister
) -> WebhookWithSecret:
    """Have Skillgrid call a URL whenever a run or a batch ends, or a schedule warns."""
    await (await services.reach()).check(str(body.url))
    secret, limit = _new_secret(), services.settings.max_webhooks
    row = WebhookRow(
        id=new_id("webhook"),
        project_id=project_id,
        url=str(body.url),
        events=body.events,
        all_events="events" not in body.model_fields_set,
        sealed_secret=services.vault.seal(secret),
    )
    async with services.database.write() as db:
        if (
            await db.scalar(select(func.count(WebhookRow.id)).filter_by(project_id=project_id)) or 0
        ) >= limit:
            detail = f"The project has its {limit} webhooks (SKILLGRID_MAX_WEBHOOKS). Delete one."
            raise Invalid("limit_exceeded", detail)
        db.add(row)
    return WebhookWithSecret(**dict(Webhook.model_validate(row)), secret=secret)


@router.get("")
async def list_webhooks(
    services: AppServices, project_id: MayAdminister, paging: Paging
) -> Page[Webhook]:
    """List webhooks, newest first."""
    query = select(WebhookRow).filter_by(project_id=project_id)
    async with services.database.read() as db:
        return await paging.fetch(db, query, WebhookRow.id, Webhook.model_validate, descending=True)


@router.get("/{webhook_id}")
async def get_webhook(webhook_id: str, services: AppServices, project_id: MayAdminister) -> Webhook:
    """Get a webhook, without its secret."""
    async with services.database.read() as db:
        return Webhook.model_validate(await _find(db, project_id, webhook_id))


@router.patch("/{webhook_id}")
async def update_webhook(
    webhook_id: str, body: WebhookUpdate, services: AppServices, project_id: MayAdminister
) -> Webhook:
    """Change a webhook's URL or events, or turn it on or off."""
    if body.url:
        await (await services.reach()).check(str(body.url))
    async with services.database.write() as db:
        row = await _find(db, project_id, webhook_id, lock=True)
        row.url = str(body.url or row.url)
        if body.events and body.events != row.events:
            row.events, row.all_events = body.events, False
        row.all_events = row.all_events if body.all_events is None else body.all_events
        row.enabled = row.enabled if body.enabled is None else body.enabled
    return Webhook.model_validate(row)


@router.delete("/{webhook_id}", status_code=204, response_class=Response)
async def delete_webhook(webhook_id: str, services: AppServices, project_id: MayAdminister) -> None:
    """Delete a webhook, with its log and its pending deliveries."""
    async with services.database.write() as db:
        await db.delete(await _find(db, project_id, webhook_id, lock=True))


@router.post("/{webhook_id}/rotate-secret")
async def rotate_webhook_secret(
    webhook_id: str,
    services: AppServices,
    project_id: MayAdminister,
    body: SecretRotation | None = None,
) -> WebhookWithSecret:
    """Replace the secret. For a time, messages carry a signature by each."""
    secret, overlap_seconds = _new_secret(), (body or SecretRotation()).overlap_seconds
    async with services.database.write() as db:
        row = await _find(db, project_id, webhook_id, lock=True)
        row.sealed_old_secret, row.sealed_secret = row.sealed_secret, services.vault.seal(secret)
        row.old_secret_expires_at = now() + timedelta(seconds=overlap_seconds)
    return WebhookWithSecret(**dict(Webhook.model_validate(row)), secret=secret)


@router.post("/{webhook_id}/ping", status_code=202)
async def ping_webhook(
    webhook_id: str, services: AppServices, project_id: MayAdminister
) -> Delivery:
    """Send a signed test message."""
    ping = OutgoingMessage.around(PingMessage(timestamp=now(), data={"webhook_id": webhook_id}))
    async with services.database.write() as db:
        _require_enabled(await _find(db, project_id, webhook_id, lock=True))
        return Delivery.model_validate(await queue_delivery(db, services.queue, webhook_id, ping))


@router.get("/{webhook_id}/deliveries")
async def list_deliveries(
    webhook_id: str,
    services: AppServices,
    project_id: MayAdminister,
    paging: Paging,
    status: DeliveryStatus | None = None,
) -> Page[Delivery]:
    """List a webhook's deliveries and their tries, newest first."""
    query = select(DeliveryRow).filter_by(webhook_id=webhook_id)
    if status:
        query = query.filter_by(status=status)
    async with services.database.read() as db:
        await _find(db, project_id, webhook_id)
        return await paging.fetch(
            db, query, DeliveryRow.id, Delivery.model_validate, descending=True
        )


@router.post("/{webhook_id}/deliveries/{delivery_id}/redeliver", status_code=202)
async def redeliver_message(
    webhook_id: str, delivery_id: str, services: AppServices, project_id: MayAdminister
) -> Delivery:
    """Send the same message again, as a new delivery."""
    async with services.database.write() as db:
        _require_enabled(await _find(db, project_id, webhook_id, lock=True))
        sent = await db.scalar(select(DeliveryRow).filter_by(id=delivery_id, webhook_id=webhook_id))
        if sent is None:
            raise NotFound("delivery", delivery_id)
        envelope = OutgoingMessage(sent.message_id, sent.type, sent.run_id, sent.body)
        return Delivery.model_validate(
            await queue_delivery(db, services.queue, webhook_id, envelope)
        )


def describe_messages(webhooks: APIRouter) -> None:
    """Add what Skillgrid sends to the OpenAPI document."""

    def run_ended(message: RunMessage) -> None:
        """A run has ended. Signed as Standard Webhooks says; answer with any 2xx."""

    def batch_ended(message: BatchMessage) -> None:
        """A batch has ended. Signed like the others."""

    def drifted(message: DriftMessage) -> None:
        """A schedule has found that results fell while the skill stayed the same."""

    def skipped(message: SkipMessage) -> None:
        """A schedule was due, and could not start its batch."""

    def pinged(message: PingMessage) -> None:
        """A test message, signed like the others."""

    handlers: dict[str, Callable[..., None]] = {
        **{event: run_ended for event in WebhookEvent if event.startswith("run.")},
        **{event: batch_ended for event in WebhookEvent if event.startswith("batch.")},
        WebhookEvent.SCHEDULE_DRIFTED: drifted,
        WebhookEvent.SCHEDULE_SKIPPED: skipped,
        "ping": pinged,
    }
    for event, handler in handlers.items():
        name = "on_" + event.replace(".", "_")
        webhooks.add_api_route(event, handler, methods=["POST"], name=name, tags=["Webhooks"])
