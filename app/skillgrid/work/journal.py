"""A run's paid calls: each is handed to storage as it returns, so that none is bought twice."""

from collections.abc import Awaitable, Callable, Mapping
from itertools import count
from typing import Self

from sqlalchemy import func, insert, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.workspace.schemas import CommandResult, Node, Shell
from skillgrid.kit.terms import TrialStatus
from skillgrid.llm.budget import Budget
from skillgrid.llm.caller import CallKey, ModelCall
from skillgrid.llm.messages import Reply
from skillgrid.runs.tables import CallRow, CommandRow, TrialRow
from skillgrid.storage.columns import new_id
from skillgrid.work.recorder import Recorder


class RunJournal:
    def __init__(
        self,
        recorder: Recorder,
        replies: dict[CallKey, Reply],
        commands: dict[tuple[int, int], CommandResult],
        first_tries: int,
    ) -> None:
        self._commands = commands
        self._recorder = recorder
        self._replies = replies
        self._first_tries = first_tries

    @classmethod
    async def load(cls, db: AsyncSession, recorder: Recorder) -> Self:
        run_id = recorder.run.id
        finished = select(TrialRow.number).filter_by(run_id=run_id, status=TrialStatus.FINISHED)
        of_run = select(CallRow).filter_by(run_id=run_id)
        calls = await db.scalars(of_run.where(CallRow.trial_number.not_in(finished)))
        replies = {CallKey(c.trial_number, c.role, c.turn): c.reply for c in calls if c.reply}
        first_tries = of_run.filter_by(second_try=False, answered=True).with_only_columns(
            func.count(CallRow.id)
        )
        ran = select(CommandRow).filter_by(run_id=run_id).where(CommandRow.number.not_in(finished))
        commands = {(row.number, row.turn): row.result for row in await db.scalars(ran)}
        return cls(recorder, replies, commands, await db.scalar(first_tries) or 0)

    def budget(self) -> Budget:
        """What is left after the calls that earlier workers made."""
        estimate, spend = self._recorder.run.estimate, self._recorder.run.spend
        return Budget(estimate.budget_usd, estimate.max_calls, spend.charged_usd, self._first_tries)

    def recall(self, step: CallKey) -> Reply | None:
        return self._replies.pop(step, None)

    def remembering(self, shell: Shell, trial_number: int) -> Shell:
        """A command need not do the same twice, and the replies that followed it are kept."""
        turns = count()

        async def run(command: str, nodes: Mapping[str, Node], seconds: float) -> CommandResult:
            if result := self._commands.pop((trial_number, turn := next(turns)), None):
                return result
            result = await shell(command, nodes, seconds)
            row = {"run_id": self._recorder.run.id, "number": trial_number, "turn": turn}
            self._recorder.add_write(
                lambda db: db.execute(insert(CommandRow).values(**row, result=result))
            )
            return result

        return run

    def record(self, call: ModelCall, reply: Reply | None, unconfirmed_cost_usd: float) -> None:
        run = self._recorder.run
        input_tokens, output_tokens, cost_usd = (
            (reply.input_tokens, reply.output_tokens, reply.cost_usd)
            if reply
            else (None, None, None)
        )
        self._recorder.add_call(
            id=new_id("call"),
            project_id=run.project_id,
            run_id=run.id,
            **call.step._asdict(),
            second_try=call.request.second_try,
            model=call.model.name,
            answered=reply is not None,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cost_usd=cost_usd,
            unconfirmed_cost_usd=unconfirmed_cost_usd,
            reply=reply,
        )
        spend = run.spend.plus(
            calls=reply is not None,
            unpriced_calls=reply is not None and cost_usd is None,
            input_tokens=input_tokens or 0,
            cached_input_tokens=reply.cached_input_tokens if reply else 0,
            output_tokens=output_tokens or 0,
            known_cost_usd=cost_usd or 0,
            unconfirmed_cost_usd=unconfirmed_cost_usd,
        )
        self._recorder.change_run(
            starts_without_progress=0,
            spend=spend,
            simulated=run.simulated or bool(reply and reply.simulated),
        )

    def checkpoint(self) -> Callable[[], Awaitable[None]]:
        return self._recorder.checkpoint()
