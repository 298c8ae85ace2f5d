"""The outbox, where deliveries are queued in the transaction of whatever they report."""

from dataclasses import dataclass
from typing import Protocol, Self

from sqlalchemy import select

from skillgrid.storage.columns import new_id, now
from skillgrid.storage.database import Transaction
from skillgrid.storage.queue import Queue
from skillgrid.webhooks.schemas import DeliveryStatus
from skillgrid.webhooks.tables import DeliveryRow, WebhookRow

QUEUE = "webhook"


class Message(Protocol):
    @property
    def type(self) -> str: ...

    def model_dump_json(self) -> str: ...


@dataclass(frozen=True)
class OutgoingMessage:
    message_id: str
    type: str
    run_id: str | None
    body: str

    @classmethod
    def around(cls, message: Message, work_id: str | None = None) -> Self:
        return cls(new_id("msg"), message.type, work_id, message.model_dump_json())


async def queue_delivery(
    db: Transaction, queue: Queue, webhook_id: str, message: OutgoingMessage
) -> DeliveryRow:
    delivery = DeliveryRow(
        id=new_id("delivery"),
        webhook_id=webhook_id,
        **vars(message),
        status=DeliveryStatus.PENDING,
        tries=[],
        next_try_at=now(),
    )
    db.add(delivery)
    await db.flush()
    await queue.enqueue(db, QUEUE, delivery.id)
    return delivery


async def announce(
    db: Transaction, queue: Queue, project_id: str, message: Message, work_id: str | None
) -> None:
    # Locked, so that deleting a webhook just now cannot fail the end of the run.
    enabled = select(WebhookRow).filter_by(project_id=project_id, enabled=True)
    for webhook in (await db.scalars(enabled.with_for_update(read=True, key_share=True))).all():
        if webhook.all_events or message.type in webhook.events:
            await queue_delivery(db, queue, webhook.id, OutgoingMessage.around(message, work_id))
