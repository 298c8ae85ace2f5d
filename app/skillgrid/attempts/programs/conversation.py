"""One trial inside a program. All that is known of it is read from the calls that it makes."""

import asyncio
from collections.abc import Sequence
from typing import NoReturn

from skillgrid.attempts.agent import Assignment
from skillgrid.attempts.answers import says_its_work
from skillgrid.attempts.attempt import Attempt
from skillgrid.attempts.dialogue import Dialogue
from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.base_conversation import BaseConversation
from skillgrid.attempts.programs.clock import Clock
from skillgrid.attempts.programs.lingering import Lingering
from skillgrid.attempts.programs.respacing import with_words_as_typed
from skillgrid.attempts.programs.runner import Session, Setting
from skillgrid.attempts.programs.transcript import News, Transcript
from skillgrid.attempts.programs.watch import shows_body
from skillgrid.attempts.text_calls import refuse_text_call
from skillgrid.formats.skill import Skill
from skillgrid.kit.tasks import first_of
from skillgrid.kit.terms import Arm, Ending, Limit, ListedAs
from skillgrid.kit.text import one_line
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Ask, Reply, Request


class Conversation(BaseConversation):
    def __init__(self, program: Program, assignment: Assignment, ask: Ask) -> None:
        super().__init__(program, assignment, ask)
        self.session: Session | None = None
        self._transcript = Transcript()
        self._clock = Clock(self.workspace, self._run_out_of_time)
        self._lingering = Lingering(self.workspace)
        self._calling = asyncio.Lock()
        self._stopped = asyncio.Event()
        self._stopped_by: Ending | Exception | None = None
        self._said: str | None = None
        self._turns_left = 0
        self._call_seconds = 0.0

    @property
    def setting(self) -> Setting:
        attached, rules = self._offer.attached, self._rules
        return Setting(
            self._program,
            self._offer.model,
            self.workspace,
            rules.max_output_tokens,
            rules.parameters,
            instructions=attached.body if attached and self._applied else None,
        )

    @property
    def exchanges(self) -> Sequence[tuple[str, str]]:
        return self._transcript.exchanges

    @property
    def seconds(self) -> float:
        return self._call_seconds + self.workspace.shell_seconds

    async def answer(self, said: str, *, simulated_user: bool) -> Ending:
        assert self.session is not None
        words = said if self.exchanges else self._first_words()
        self._transcript.start_turn(said, words, simulated_user=simulated_user)
        self._said, self._turns_left = said, self._rules.max_turns
        with self._clock.running(), self._lingering.in_a_turn(self.session.end_turn):
            return await first_of(self._until_stopped(), self._until_it_ends(words))

    async def pass_on(self, request: Request, /) -> Reply:
        """Make one of the program's calls. Once the trial is over, none is answered."""
        try:
            async with self._calling:
                reply = None if self._stopped.is_set() else await self._call(request)
        except Exception as error:
            reply = None
            self._stop(error)
        # No status is sure to stop a program, so it waits here for the end of its sandbox.
        return reply or await asyncio.Future[Reply]()

    def attempt(self, ending: Ending, dialogue: Dialogue, fault: Fault | None) -> Attempt:
        return self._attempt(
            ending,
            dialogue,
            fault,
            transcript=self._transcript.turns,
            listed_as=self._listed_as,
            program_version=self.session.version if self.session else None,
            refused_calls=self.session.bridge.refusals if self.session else [],
        )

    def _forcing(self, skill: Skill, prompt: str) -> str:
        return self._program.forcing(skill, prompt)

    async def _until_it_ends(self, words: str) -> Ending:
        assert self.session is not None
        ended = await self.session.say(words)
        async with self._calling:  # A call that it left behind is paid for, and so is awaited.
            reply = self._transcript.last_reply
        # The exit code is no proof of an answer, but any other than 0 is proof of a fault.
        if reply is None:
            raise self.session.failure("made no call to its model", ended)
        if ended.code != 0 and not self._lingering.was_ended:
            raise self.session.failure("failed", ended)
        if reply.tool_calls:
            raise self.session.failure("stopped before its model had answered", ended)
        refuse_text_call(reply.answer, self._tools, (each.name for each in self._offer.listed))
        self._was_silent |= not (reply.answer.strip() or says_its_work(self._transcript.replies))
        return Ending.ANSWERED

    async def _until_stopped(self) -> Ending:
        await self._stopped.wait()
        if isinstance(self._stopped_by, Exception):
            raise self._stopped_by
        assert self._stopped_by is not None
        return self._stopped_by

    def _stop(self, why: Ending | Exception) -> None:
        self._stopped_by = self._stopped_by or why
        self._stopped.set()

    def _run_out_of_time(self) -> None:
        self._stop(self.workspace.out_of_time())

    async def _call(self, request: Request) -> Reply | None:
        """Return the reply, or None if the trial has stopped."""
        self._lingering.stop()
        if self._offer.forced:
            request = with_words_as_typed(request, self._first_words())
        # A call with no tools is the program's own business, such as a title or a summary.
        news = self._transcript.send(request) if request.tools else None
        if news:
            self._read(request, news)
        if self._stop_if_fired():
            return None
        if self._turns_left == 0:
            self.workspace.limits_hit.add(Limit.TURNS)
            self._stop(Ending.OUT_OF_TURNS)
            return None
        self._turns_left -= 1
        reply = await self._timed_reply(request)
        if news:
            self._transcript.receive(news.strand, reply)
        # Asking for the skill counts even if the reply was then cut off.
        if reply.finish != "cut_off":
            reply.require_complete()
        for call in reply.tool_calls:
            self._watch.note_call(call)
        if self._stop_if_fired():
            return None
        reply.require_complete()
        if self._transcript.is_at_rest:
            self._lingering.start()
        return reply

    async def _timed_reply(self, request: Request) -> Reply:
        with self._clock.paused():
            self.workspace.check_time()
            reply = await self._ask(request)
            self._call_seconds += reply.latency_ms / 1000
            self.workspace.seconds_left -= reply.latency_ms / 1000
        return reply

    def _stop_if_fired(self) -> bool:
        if knows_enough := self._rules.knows_enough(self._watch.activation):
            self._stop(Ending.ACTIVATED)
        return knows_enough

    def _read(self, request: Request, news: News) -> None:
        is_first = not self._tools
        if is_first:
            self._tools = [tool["name"] for tool in request.tools]
        self._read_catalog(news, is_first=is_first)
        if self._said is not None:
            self._watch.note_words(self._said, news.texts)
            self._said = None
        for call, text in news.results:
            self._watch.note_result(call, text)
        forced = self._offer.forced
        if is_first and forced and not shows_body(one_line(" ".join(news.texts)), forced):
            self._fail_to_force()

    def _read_catalog(self, news: News, *, is_first: bool) -> None:
        # A skill can be listed late, as when a file that its `paths` match is opened.
        catalog = self._program.catalog([*news.texts, *(text for _, text in news.results)])
        self._watch.catalog.update(catalog.names)
        if self._offer.arm is not Arm.DISCOVER or self._listed_as not in (None, ListedAs.ABSENT):
            return
        skill = self._offer.skill
        if catalog:
            self._listed_as = listed_as(skill, catalog.shown_of(skill))
        # Otherwise it may be in a catalog of a form that is not known here.
        elif is_first and not any(skill.folder_name in text for text in news.texts):
            self._listed_as = ListedAs.ABSENT

    def _fail_to_force(self) -> NoReturn:
        raise CallFailed(
            FaultCode.PROGRAM_FAILED,
            f"{self._program.title} did not load the skill when it was told to, so the model was"
            f" not called. `skillgrid preview --program {self._program.name}` shows whether it"
            " can read the skill. If it can, an ignore file in the workspace may cover it.",
        )
