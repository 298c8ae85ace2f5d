"""The sender, which signs deliveries as Standard Webhooks says and retries them."""

import asyncio
import random
from collections import Counter
from datetime import timedelta
from functools import partial
from http import HTTPStatus

import aiohttp
import structlog
from sqlalchemy import select, update
from standardwebhooks import Webhook as Signer

from skillgrid.kit import metrics
from skillgrid.kit.retry_after import retry_after_seconds
from skillgrid.outbound.addresses import AddressRefused
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.outages import through_outages
from skillgrid.storage.vault import Vault
from skillgrid.webhooks.outbox import QUEUE
from skillgrid.webhooks.schemas import DeliveryStatus, Try
from skillgrid.webhooks.tables import DeliveryRow, WebhookRow

log = structlog.get_logger(__name__)

_AT_ONCE = 100
# So that an endpoint that hangs cannot take every slot.
_AT_ONCE_TO_ONE_ENDPOINT = 4
_LONGEST_ASKED_WAIT_SECONDS = 86_400


async def work_on_deliveries(services: Services) -> None:
    """Send queued deliveries until the process is told to stop."""
    pending = select(DeliveryRow.id).filter_by(status=DeliveryStatus.PENDING)
    await services.queue.restore(QUEUE, pending)
    await services.queue.consume(
        QUEUE, partial(_deliver, services, Counter()), _AT_ONCE, services.stopping
    )


@through_outages
async def _deliver(services: Services, sending: Counter[str], delivery_id: str) -> timedelta | None:
    """Make one try at a delivery. Return how long to wait before the next, if there is one."""
    query = select(DeliveryRow, WebhookRow).join(WebhookRow).where(DeliveryRow.id == delivery_id)
    async with services.database.read() as db:
        found = (
            await db.execute(query.where(DeliveryRow.status == DeliveryStatus.PENDING))
        ).first()
    if found is None:
        return None
    delivery, webhook = found
    if delivery.next_try_at:
        time_left = delivery.next_try_at - now()
        if time_left > timedelta(0):
            return time_left
    if sending[webhook.id] >= _AT_ONCE_TO_ONE_ENDPOINT:
        return timedelta(seconds=random.uniform(0.5, 3))
    if webhook.enabled:
        sending[webhook.id] += 1
        try:
            tried, asked_wait_seconds = await _send(services, webhook, delivery)
        finally:
            sending -= Counter([webhook.id])
    else:
        tried = Try(at=now(), error="The webhook is disabled.")
        asked_wait_seconds = 0

    schedule = services.settings.webhook_retry_seconds[len(delivery.tries) :]
    wait = None
    if tried.status_code and 200 <= tried.status_code < 300:
        status = DeliveryStatus.DELIVERED
    elif schedule and webhook.enabled and tried.status_code != HTTPStatus.GONE:
        status = DeliveryStatus.PENDING
        wait = timedelta(seconds=max(schedule[0] * random.uniform(1, 1.1), asked_wait_seconds))
    else:
        status = DeliveryStatus.FAILED
    await _record(services, delivery, tried, status, wait)
    return wait


async def _send(
    services: Services, webhook: WebhookRow, delivery: DeliveryRow
) -> tuple[Try, float]:
    """Return the try, and how long the endpoint asked to wait. Its reply's body is never read."""
    at = now()
    reach = await services.reach()
    secrets = _secrets(services.vault, webhook)
    if not secrets:
        error = "The worker lacks the key to the secret (SKILLGRID_SECRET_KEYS)."
        return Try(at=at, error=error), 0
    signatures = (Signer(secret).sign(delivery.message_id, at, delivery.body) for secret in secrets)
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    timeout_seconds = services.settings.webhook_timeout_seconds
    try:
        async with (
            asyncio.timeout(timeout_seconds),
            services.outbound.post(reach, webhook.url, delivery.body.encode(), headers) as reply,
        ):
            asked = retry_after_seconds(reply.headers.get("retry-after")) or 0
            return Try(at=at, status_code=reply.status), min(asked, _LONGEST_ASKED_WAIT_SECONDS)
    except AddressRefused as refusal:
        error = refusal.detail
    except TimeoutError:
        error = f"No answer within {timeout_seconds:g} s."
    except (aiohttp.ClientError, OSError, ValueError) as failure:
        # Only its kind: the message may quote what an internal service said.
        error = f"The request failed: {type(failure).__name__}."
    return Try(at=at, error=error), 0


def _secrets(vault: Vault, webhook: WebhookRow) -> list[str]:
    sealed = [webhook.sealed_secret]
    if webhook.sealed_old_secret and (webhook.old_secret_expires_at or now()) > now():
        sealed.append(webhook.sealed_old_secret)
    return [secret for secret in map(vault.open, sealed) if secret]


@through_outages
async def _record(
    services: Services,
    delivery: DeliveryRow,
    tried: Try,
    status: DeliveryStatus,
    wait: timedelta | None,
) -> None:
    async with services.database.write() as db:
        if tried.status_code == HTTPStatus.GONE:
            await db.execute(
                update(WebhookRow).filter_by(id=delivery.webhook_id).values(enabled=False)
            )
        await db.execute(
            update(DeliveryRow)
            # If another worker has recorded this try meanwhile, its word stands.
            .filter_by(id=delivery.id, next_try_at=delivery.next_try_at)
            .values(
                status=status,
                tries=[*delivery.tries, tried],
                next_try_at=None if wait is None else now() + wait,
            )
        )
    metrics.WEBHOOK_TRIES.labels(status).inc()
    log.info("webhook.tried", delivery_id=delivery.id, run_id=delivery.run_id, status=status)
