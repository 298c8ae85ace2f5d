"""A work's bill: a line for each call, stored at its worst case before the call is sent."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, insert, update
from sqlalchemy.ext.asyncio import AsyncConnection

from skillgrid.llm.messages import Reply
from skillgrid.spending.schemas import Spend
from skillgrid.work.tables import CallRow

_USAGE = (
    "input_tokens",
    "cached_input_tokens",
    "cache_write_tokens",
    "output_tokens",
    "thinking_tokens",
)
_HOLD = insert(CallRow)
_ANSWER = update(CallRow).where(CallRow.id == bindparam("call"))


@dataclass(frozen=True)
class Settlement:
    """The end of a line: its call's reply, or with None the proof that nothing was billed."""

    call_id: str
    held_usd: float
    reply: Reply | None

    @property
    def spend(self) -> Spend:
        """What it adds to the work's spend, which has the worst case already."""
        if (reply := self.reply) is None:
            return Spend(unconfirmed_cost_usd=-self.held_usd)
        usage = {name: getattr(reply, name) or 0 for name in _USAGE}
        if reply.cost_usd is None:
            return Spend(calls=1, unpriced_calls=1, **usage)
        return Spend(
            calls=1, known_cost_usd=reply.cost_usd, unconfirmed_cost_usd=-self.held_usd, **usage
        )

    @property
    def simulated(self) -> bool:
        return self.reply is not None and self.reply.simulated

    def columns(self, reply: Reply) -> dict[str, Any]:
        return {
            **{name: getattr(reply, name) for name in _USAGE},
            "answered": True,
            "cost_usd": reply.cost_usd,
            "unconfirmed_cost_usd": self.held_usd if reply.cost_usd is None else 0,
        }


async def write_lines(
    connection: AsyncConnection, holds: list[dict[str, Any]], settlements: list[Settlement]
) -> None:
    if holds:
        await connection.execute(_HOLD, holds)
    if answered := [{"call": s.call_id, **s.columns(s.reply)} for s in settlements if s.reply]:
        await connection.execute(_ANSWER, answered)
    if released := [s.call_id for s in settlements if s.reply is None]:
        await connection.execute(delete(CallRow).where(CallRow.id.in_(released)))


async def settle_if_open(connection: AsyncConnection, settlement: Settlement) -> bool:
    """Write a settlement that may have been written before. Return whether it was new."""
    is_open = (CallRow.id == settlement.call_id) & ~CallRow.answered
    if settlement.reply is None:
        removed = await connection.execute(delete(CallRow).where(is_open))
        return removed.rowcount > 0
    columns = settlement.columns(settlement.reply)
    changed = await connection.execute(update(CallRow).where(is_open).values(columns))
    return changed.rowcount > 0
