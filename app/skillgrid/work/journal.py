"""Paid calls: each is handed to storage as it returns, so that none is bought twice."""

from collections.abc import Awaitable, Callable, Mapping
from itertools import count
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.workspace.schemas import CommandResult, Node, Shell
from skillgrid.llm.budget import Budget
from skillgrid.llm.caller import CallKey, ModelCall
from skillgrid.llm.messages import Reply
from skillgrid.spending.schemas import Spend
from skillgrid.storage.columns import new_id
from skillgrid.work.recorder import PaidCall, Recorder
from skillgrid.work.tables import CallRow, CommandRow


class WorkJournal:
    def __init__(self, recorder: Recorder[Any]) -> None:
        self._recorder = recorder
        self._replies: dict[CallKey, Reply] = {}
        self._commands: dict[tuple[int, int], CommandResult] = {}

    async def load_budget(self, db: AsyncSession) -> Budget:
        """Return what is left after the calls that earlier workers made."""
        row = self._recorder.row
        first_tries = select(func.count(CallRow.id)).filter_by(
            work_id=row.id, second_try=False, answered=True
        )
        calls = await db.scalar(first_tries) or 0
        return Budget(row.estimate.budget_usd, row.estimate.max_calls, row.spend.charged_usd, calls)

    async def load_replies(self, db: AsyncSession) -> None:
        """Load the replies that were bought outside any trial."""
        await self._load_replies(db, CallRow.trial_number == 0)

    async def load_trials(self, db: AsyncSession, finished: Select[int]) -> None:
        """Load the replies and commands of every trial whose number is not among `finished`."""
        await self._load_replies(db, CallRow.trial_number.not_in(finished))
        ran = select(CommandRow).filter_by(work_id=self._recorder.row.id)
        for command in await db.scalars(ran.where(CommandRow.number.not_in(finished))):
            self._commands[command.number, command.turn] = command.result

    async def _load_replies(self, db: AsyncSession, which: ColumnElement[bool]) -> None:
        bought = select(CallRow).filter_by(work_id=self._recorder.row.id)
        for call in await db.scalars(bought.where(which)):
            if call.reply:
                self._replies[CallKey(call.trial_number, call.role, call.turn)] = call.reply

    def recall(self, key: CallKey) -> Reply | None:
        return self._replies.pop(key, None)

    def recording_shell(self, shell: Shell, trial_number: int) -> Shell:
        """Wrap a shell so that a resumed trial gets the results that its stored replies saw."""
        turns = count()

        async def run(command: str, nodes: Mapping[str, Node], seconds: float) -> CommandResult:
            turn = next(turns)
            if result := self._commands.pop((trial_number, turn), None):
                return result
            result = await shell(command, nodes, seconds)
            work_id = self._recorder.row.id
            self._recorder.save(
                CommandRow(work_id=work_id, number=trial_number, turn=turn, result=result)
            )
            return result

        return run

    def record(self, call: ModelCall, reply: Reply | None, unconfirmed_cost_usd: float) -> None:
        work = self._recorder.row
        row = {
            "id": new_id("call"),
            "project_id": work.project_id,
            "work_id": work.id,
            **call.key._asdict(),
            "second_try": call.request.second_try,
            "model": call.model.name,
            "answered": reply is not None,
            "input_tokens": reply.input_tokens if reply else None,
            "output_tokens": reply.output_tokens if reply else None,
            "cached_input_tokens": reply.cached_input_tokens if reply else None,
            "cache_write_tokens": reply.cache_write_tokens if reply else None,
            "thinking_tokens": reply.thinking_tokens if reply else None,
            "cost_usd": reply.cost_usd if reply else None,
            "unconfirmed_cost_usd": unconfirmed_cost_usd,
            "reply": reply,
        }
        spend = _spend_of(reply, unconfirmed_cost_usd)
        self._recorder.add_call(PaidCall(row, spend, simulated=bool(reply and reply.simulated)))

    def checkpoint(self) -> Callable[[], Awaitable[None]]:
        return self._recorder.checkpoint()


def _spend_of(reply: Reply | None, unconfirmed_cost_usd: float) -> Spend:
    if reply is None:
        return Spend(unconfirmed_cost_usd=unconfirmed_cost_usd)
    return Spend(
        calls=1,
        unpriced_calls=1 if reply.cost_usd is None else 0,
        input_tokens=reply.input_tokens or 0,
        cached_input_tokens=reply.cached_input_tokens,
        cache_write_tokens=reply.cache_write_tokens,
        output_tokens=reply.output_tokens or 0,
        thinking_tokens=reply.thinking_tokens,
        known_cost_usd=reply.cost_usd or 0,
        unconfirmed_cost_usd=unconfirmed_cost_usd,
    )
