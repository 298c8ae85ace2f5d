"""Paid calls: each is on the bill before it is sent, and none that came back is bought twice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import count
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.workspace.schemas import CommandResult, Node, Shell
from skillgrid.kit.terms import Role
from skillgrid.llm.budget import Budget
from skillgrid.llm.digest import digest_of
from skillgrid.llm.journal import CallKey, ModelCall
from skillgrid.llm.messages import Reply, Request
from skillgrid.spending.schemas import Estimate, Spend
from skillgrid.storage.columns import new_id, now
from skillgrid.work.bill import Settlement
from skillgrid.work.events import RunWaiting
from skillgrid.work.journal_changes import JOURNAL_TABLES, JournalTable
from skillgrid.work.recorder import Recorder
from skillgrid.work.tables import CallRow, CommandRow, ReplyRow, WorkRow

# A burst of 429s lengthens one pause many times over, by a little each time.
_SAME_PAUSE = timedelta(seconds=1)


@dataclass(frozen=True)
class _Hold:
    recorder: Recorder[Any]
    call_id: str
    held_usd: float
    request_digest: str | None
    add_to_journal: Callable[..., None]

    def settle(self, reply: Reply) -> None:
        if self.request_digest:
            reply = reply.model_copy(update={"request_digest": self.request_digest})
        self.recorder.settle(Settlement(self.call_id, self.held_usd, reply))
        self.add_to_journal(call_id=self.call_id, reply=reply)

    def release(self) -> None:
        self.recorder.settle(Settlement(self.call_id, self.held_usd, None))


class WorkJournal:
    def __init__(self, recorder: Recorder[Any], *, keep_all: bool = False) -> None:
        """With `keep_all`, entries stay even once no worker could need them."""
        self._recorder = recorder
        self._keep_all = keep_all
        self._entries: Counter[tuple[JournalTable, int]] = Counter()
        """How many there are, by table and trial."""
        self._replies: dict[CallKey, Reply] = {}
        # A program that is started again runs its commands again, and they may end otherwise. So
        # in its trial a reply, a judge's too, is recalled only for the request that bought it.
        self._program_trials: set[int] = set()
        self._by_request: defaultdict[tuple[int, str], list[Reply]] = defaultdict(list)
        self._counted: set[CallKey] = set()
        self._commands: dict[tuple[int, int], CommandResult] = {}

    @property
    def _is_first_worker(self) -> bool:
        """If so, nothing has been bought, and a batch of small runs saves many queries."""
        row: WorkRow = self._recorder.row
        return row.lease == 1

    async def load_budget(self, db: AsyncSession) -> Budget:
        """Return what is left after the calls that earlier workers made."""
        row = self._recorder.row
        if self._is_first_worker:
            return Budget(row.estimate.budget_usd, row.estimate.max_calls, of=row.work_type)
        return await budget_left(db, row.estimate, row.spend, WorkRow.id == row.id, row.work_type)

    async def has_helped(self, db: AsyncSession, model: str) -> bool:
        """Say whether the model has answered in this work, as anything but a target."""
        answers = select(CallRow.id).filter_by(
            work_id=self._recorder.row.id, model=model, answered=True
        )
        return await db.scalar(answers.where(CallRow.role != Role.TARGET).limit(1)) is not None

    async def load_replies(self, db: AsyncSession) -> None:
        """Load the replies that were bought outside any trial."""
        if self._is_first_worker:
            return
        await self._load_replies(db, ReplyRow.number == 0)

    async def load_trials(self, db: AsyncSession, finished: Select[int]) -> None:
        """Load the replies and commands of every trial whose number is not among `finished`."""
        if self._is_first_worker:
            return
        await self._load_replies(db, ReplyRow.number.not_in(finished))
        ran = select(CommandRow).filter_by(work_id=self._recorder.row.id)
        for command in await db.scalars(ran.where(CommandRow.number.not_in(finished))):
            self._commands[command.number, command.turn] = command.result
            self._entries[CommandRow, command.number] += 1

    async def _load_replies(self, db: AsyncSession, which: ColumnElement[bool]) -> None:
        bought = (
            select(ReplyRow.number, CallRow.role, CallRow.turn, ReplyRow.reply)
            .join(CallRow, CallRow.id == ReplyRow.call_id)
            .where(ReplyRow.work_id == self._recorder.row.id, which)
            .order_by(CallRow.turn, CallRow.id)
        )
        for number, role, turn, reply in await db.execute(bought):
            self._entries[ReplyRow, number] += 1
            # Another model may have taken the place of one that refused the account.
            if reply.lasting_fault:
                continue
            key = CallKey(number, role, turn)
            if digest := reply.request_digest:
                self._program_trials.add(number)
                self._by_request[number, digest].append(reply)
                self._counted.add(key)
            else:
                self._replies[key] = reply

    def _add(self, table: JournalTable, trial_number: int, **values: Any) -> None:
        self._entries[table, trial_number] += 1
        self._recorder.journal_changes.add(table, trial_number, **values)

    def forget_trial(self, trial_number: int) -> None:
        """Drop a trial's entries so far. Its row, just handed over, has all that they gave."""
        for table in JOURNAL_TABLES:
            entries = self._entries.pop((table, trial_number), 0)
            if entries and not self._keep_all:
                self._recorder.journal_changes.remove(table, trial_number, entries)

    def recall(self, key: CallKey, request: Request) -> Reply | None:
        if request.native:
            self._program_trials.add(key.trial_number)
        if digest := self._digest(key, request):
            replies = self._by_request.get((key.trial_number, digest))
            return replies.pop(0) if replies else None
        return self._replies.pop(key, None)

    def was_counted(self, key: CallKey) -> bool:
        return key in self._counted

    def _digest(self, key: CallKey, request: Request) -> str | None:
        return digest_of(request) if key.trial_number in self._program_trials else None

    def recording_shell(self, shell: Shell, trial_number: int) -> Shell:
        """Wrap a shell so that a resumed trial gets the results that its stored replies saw."""
        turns = count()

        async def run(command: str, nodes: Mapping[str, Node], seconds: float) -> CommandResult:
            turn = next(turns)
            if result := self._commands.pop((trial_number, turn), None):
                return result
            result = await shell(command, nodes, seconds)
            self._add(CommandRow, trial_number, turn=turn, result=result)
            return result

        return run

    def hold(self, call: ModelCall, worst_case_usd: float) -> _Hold:
        work = self._recorder.row
        # Rounded as spend is, so that taking it off again leaves nothing behind.
        held_usd = round(worst_case_usd, 12)
        digest = self._digest(call.key, call.request)
        add_reply = partial(self._add, ReplyRow, call.key.trial_number)
        hold = _Hold(self._recorder, new_id("call"), held_usd, digest, add_reply)
        self._recorder.add_hold(
            {
                "id": hold.call_id,
                "project_id": work.project_id,
                "work_id": work.id,
                **call.key._asdict(),
                "second_try": call.request.second_try,
                "model": call.model.name,
                "answered": False,
                "unconfirmed_cost_usd": hold.held_usd,
            }
        )
        return hold

    async def commit(self) -> None:
        await self._recorder.commit()

    def note_pause(self, model: str, seconds: float) -> None:
        progress, start = self._recorder.row.progress, now()
        until = start + timedelta(seconds=seconds)
        if progress.waiting_until and until < progress.waiting_until + _SAME_PAUSE:
            return
        progress = progress.waiting(start, until)
        self._recorder.change(progress=progress)
        self._recorder.emit(
            RunWaiting(model=model, wait_seconds=round(seconds, 1), progress=progress)
        )


async def budget_left(
    db: AsyncSession, caps: Estimate, spend: Spend, work: ColumnElement[bool], of: str
) -> Budget:
    """Return the caps, less this spend and the calls that the given work has made."""
    first_tries = select(func.count(CallRow.id)).filter_by(second_try=False, answered=True)
    calls = await db.scalar(first_tries.join(WorkRow).where(work)) or 0
    return Budget(
        caps.budget_usd, caps.max_calls, spend.charged_usd, calls, spend.unconfirmed_cost_usd, of
    )
