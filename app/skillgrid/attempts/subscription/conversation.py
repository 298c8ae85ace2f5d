"""One trial inside a signed-in program. All that is known of it is read from its stream."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from skillgrid.attempts.agent import Assignment
from skillgrid.attempts.answers import says_its_work
from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.dialogue import Dialogue
from skillgrid.attempts.programs.base_conversation import BaseConversation
from skillgrid.attempts.programs.watch import skill_named_in
from skillgrid.attempts.subscription.base import Driver, Exit, Host, Launch
from skillgrid.attempts.subscription.events import Denied, Event, Returned, Said, Started
from skillgrid.attempts.subscription.folder import Folder
from skillgrid.attempts.subscription.offered import given_file, inferred_listing, why_not_testable
from skillgrid.attempts.subscription.runner import (
    SubscriptionRunner,
    TurnRequest,
    forget,
    launch,
    reply_of,
)
from skillgrid.attempts.subscription.stream import Stream
from skillgrid.attempts.workspace.schemas import Node
from skillgrid.attempts.workspace.tree import file_node
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, Ending, Limit, ListedAs
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Ask, Reply, ToolCall, user


class Conversation(BaseConversation):
    def __init__(
        self, driver: Driver, runner: SubscriptionRunner, assignment: Assignment, ask: Ask
    ) -> None:
        super().__init__(driver.program, assignment, ask)
        self.seconds = 0.0
        self._exchanges: list[tuple[str, str]] = []
        self._driver = driver
        self._runner = runner
        skills = filter(None, [self._offer.forced, *self._offer.listed])
        self._skills = [each for each in skills if given_file(driver.program, each) is not None]
        self._keeps_session = bool(self._case.follow_ups or self._case.user)
        self._folder = Folder()
        self._host: Host | None = None
        self._version: str | None = None
        self._session: str | None = None
        self._stream = Stream(driver)
        self._said = ""
        self._stopped_by: Ending | Fault | None = None
        self._turns: list[Turn] = []
        self._denied: list[str] = []
        self._tokens_so_far = (0, 0)

    @property
    def exchanges(self) -> Sequence[tuple[str, str]]:
        return self._exchanges

    async def answer(self, said: str, *, simulated_user: bool) -> Ending:
        self.workspace.check_time()
        words = said if self.exchanges else self._first_words()
        shown = self._folder.as_workspace(words)
        stream = Stream(self._driver, self._note)

        async def take_turn() -> Reply:
            self._stream, self._said = stream, said
            self._turns.append(Turn(role="user", content=shown, simulated_user=simulated_user))
            try:
                return await self._take_turn(words)
            finally:
                self._turns += stream.turns
                self._denied += stream.denials
                self._session = stream.session or self._session
                self._exchanges.append((said, "\n\n".join(stream.answers)))

        request = TurnRequest([user(shown)], self._rules.max_output_tokens, take=take_turn)
        reply = await self._ask(request)
        # The journal has answered for a turn whose files and session went with an earlier worker.
        while self._stream is not stream:
            reply = await self._ask(replace(request, second_try=True))
        reply.require_complete()
        if isinstance(self._stopped_by, Ending):
            return self._stopped_by
        self._was_silent |= not (stream.ends_with_words or says_its_work(stream.answers))
        return Ending.ANSWERED

    async def forget(self) -> None:
        if self._host:
            await forget(self._driver, self._host, self._session if self._keeps_session else None)

    def attempt(self, ending: Ending, dialogue: Dialogue, fault: Fault | None) -> Attempt:
        return self._attempt(
            ending,
            dialogue,
            fault,
            transcript=self._turns,
            listed_as=self._listing,
            shell_off=self._driver.shell_off,
            program_version=self._version,
            denied=self._denied,
        )

    @property
    def _listing(self) -> ListedAs | None:
        # A skill can be listed late, as when a file that its `paths` match is opened.
        is_belied = self._listed_as is ListedAs.ABSENT and self._watch.activation.fired
        return None if is_belied else self._listed_as

    def _first_words(self) -> str:
        if why := why_not_testable(self._program, self._offer):
            detail = f"The skill cannot be tried on a subscription, as {why}. Write it plainly."
            raise CallFailed(FaultCode.PROGRAM_FAILED, detail)
        return super()._first_words()

    def _forcing(self, skill: Skill, prompt: str) -> str:
        if why := self._driver.why_not_forcible(skill):
            detail = f"{self._program.title} cannot be told to load the skill, as {why}."
            raise CallFailed(FaultCode.PROGRAM_FAILED, detail)
        return self._driver.forcing(skill, prompt, self._folder)

    def _nodes(self) -> dict[str, Node]:
        nodes, path = dict(self.workspace.tree.nodes), self._driver.project_instructions
        if self._offer.attached and self._applied:
            own = [nodes[path].data] if path in nodes else []
            nodes[path] = file_node(b"\n\n".join([*own, self._offer.attached.body.encode()]))
        return nodes

    async def _take_turn(self, words: str) -> Reply:
        self._version = await self._runner.check(self._driver)
        host = self._host = await self._runner.host(self._driver, self._folder)
        model = self._offer.model.partition("/")[2]
        what = Launch(model, words, None, self._skills, self._session, self._keeps_session)
        started_at = time.monotonic()
        async with self._folder.on_disk():
            try:
                async with asyncio.timeout(self.workspace.seconds_left):
                    ended = await launch(self._driver, host, what, self._nodes(), self._stream)
                fault = self._stream.fault(ended) or self._note_end(ended)
            except TimeoutError:
                fault = self.workspace.out_of_time().fault
            seconds = time.monotonic() - started_at
            over_limit = await self._read_back()
        self.seconds += seconds
        self.workspace.seconds_left -= seconds
        refusal = self._stopped_by if isinstance(self._stopped_by, Fault) else None
        return self._own_share(reply_of(self._stream, refusal or fault or over_limit, seconds))

    async def _read_back(self) -> Fault | None:
        written, limit = await asyncio.to_thread(self._folder.written, self.workspace.plan)
        if limit is None:
            self.workspace.tree.take(written)
            return None
        self.workspace.limits_hit.add(limit)
        detail = f"The workspace passed its limit on {limit}, so nothing of the turn was kept."
        return Fault(code=FaultCode.PROGRAM_FAILED, detail=detail)

    def _own_share(self, reply: Reply) -> Reply:
        sent, received = reply.input_tokens, reply.output_tokens
        if not (self._driver.counts_whole_session and sent and received):
            return reply
        (sent_before, received_before), self._tokens_so_far = self._tokens_so_far, (sent, received)
        own = {"input_tokens": sent - sent_before, "output_tokens": received - received_before}
        return reply.model_copy(update=own) if min(own.values()) >= 0 else reply

    def _note(self, event: Event) -> bool:
        """Take in an event, and return whether the program may go on."""
        match event:
            case Started():
                self._note_start(event)
            case Said(part=ToolCall() as call):
                self._watch.note_call(call)
            case Returned() if answered := self._stream.call(event.call_id):
                self._watch.note_result(answered, event.text)
            case Denied() if denied := self._stream.call(event.call_id):
                self._note_denial(denied)
        if self._rules.knows_enough(self._watch.activation):
            self._stopped_by = self._stopped_by or Ending.ACTIVATED
        elif self._stream.wants_more_than(self._rules.max_turns):
            self.workspace.limits_hit.add(Limit.TURNS)
            self._stopped_by = self._stopped_by or Ending.OUT_OF_TURNS
        return self._stopped_by is None

    def _note_denial(self, call: ToolCall) -> None:
        """An answer given without the skill's body says nothing of the skill."""
        name = skill_named_in(call) or ""
        is_load = usual_name(call.name) == "activate_skill"
        if is_load and self._watch.activation.named(name) is self._offer.skill:
            detail = f"{self._program.title} did not permit its model to load the skill."
            self._stopped_by = Fault(code=FaultCode.PERMISSION_DENIED, detail=detail)

    def _note_end(self, ended: Exit) -> Fault | None:
        """Return a fault if it could not read the skill that it was told to load."""
        if not (why := self._driver.why_dropped(self._offer.skill, ended)):
            return None
        if self._offer.forced:
            detail = f"{self._program.title} could not load the skill: {why}"
            return Fault(code=FaultCode.PROGRAM_FAILED, detail=detail)
        if self._offer.arm is Arm.DISCOVER:
            self._listed_as = ListedAs.ABSENT
        return None

    def _note_start(self, started: Started) -> None:
        self._tools = started.tools or []
        if self._offer.arm is Arm.DISCOVER and self._listed_as is None:
            model = started.model or self._offer.model
            self._listed_as = inferred_listing(self._program, self._offer, model)
        for named in self._offer.listed:
            is_found = started.skills is None or named.folder_name in started.skills
            if is_found and self._driver.invokes(self._said, named):
                self._watch.activation.invoke(named)
        if started.skills is None:
            return
        self._watch.catalog.update(started.skills)
        skill = self._offer.skill
        if self._offer.forced and skill.folder_name not in started.skills:
            detail = f"{self._program.title} did not find the skill that it was told to load."
            self._stopped_by = Fault(code=FaultCode.PROGRAM_FAILED, detail=detail)
