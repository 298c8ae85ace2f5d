"""A run's paid calls: each is stored as it returns, so that none is bought twice."""

from typing import Self

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.llm.budget import Budget
from skillgrid.llm.caller import Step
from skillgrid.llm.messages import Reply, Request
from skillgrid.runs.recorder import Recorder
from skillgrid.runs.tables import CallRow, TrialRow
from skillgrid.storage.columns import new_id
from skillgrid.terms import TrialStatus


class RunJournal:
    def __init__(self, recorder: Recorder, replies: dict[Step, Reply], first_tries: int) -> None:
        self._recorder = recorder
        self._replies = replies
        self._first_tries = first_tries

    @classmethod
    async def load(cls, db: AsyncSession, recorder: Recorder) -> Self:
        run_id = recorder.run.id
        finished = select(TrialRow.number).filter_by(run_id=run_id, status=TrialStatus.FINISHED)
        of_run = select(CallRow).filter_by(run_id=run_id)
        calls = await db.scalars(of_run.where(CallRow.trial_number.not_in(finished)))
        replies = {Step(c.trial_number, c.role, c.turn): c.reply for c in calls if c.reply}
        first_tries = of_run.filter_by(second_try=False).with_only_columns(func.count(CallRow.id))
        return cls(recorder, replies, await db.scalar(first_tries) or 0)

    def budget(self) -> Budget:
        """What is left after the calls that earlier workers made."""
        estimate, spend = self._recorder.run.estimate, self._recorder.run.spend
        spent_usd = spend.known_cost_usd + spend.unconfirmed_cost_usd
        return Budget(estimate.budget_usd, estimate.max_calls, spent_usd, self._first_tries)

    def recall(self, step: Step) -> Reply | None:
        return self._replies.pop(step, None)

    async def record(self, step: Step, model: str, request: Request, reply: Reply) -> None:
        run = self._recorder.run
        self._recorder.add_call(
            id=new_id("call"),
            project_id=run.project_id,
            run_id=run.id,
            **step._asdict(),
            second_try=request.second_try,
            model=model,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost_usd=reply.cost_usd,
            reply=reply,
        )
        spend = run.spend.plus(
            calls=1,
            unpriced_calls=int(reply.cost_usd is None),
            input_tokens=reply.input_tokens or 0,
            output_tokens=reply.output_tokens or 0,
            known_cost_usd=reply.cost_usd or 0,
        )
        self._recorder.change_run(spend=spend, simulated=run.simulated or reply.simulated)
        await self._recorder.commit()

    def record_unconfirmed(self, worst_case_usd: float) -> None:
        spend = self._recorder.run.spend.plus(unconfirmed_cost_usd=worst_case_usd)
        self._recorder.change_run(spend=spend)
