"""Skillgrid's own agent: a loop of model calls and tool calls."""

from dataclasses import dataclass, replace
from itertools import count

from skillgrid.attempts.agent import Assignment, AttemptOutline
from skillgrid.attempts.answers import EMPTY_REPLY
from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.catalog_limits import shown_of
from skillgrid.attempts.clients.base import AgentClient
from skillgrid.attempts.dialogue import Dialogue
from skillgrid.attempts.listing import listed_as
from skillgrid.attempts.questions import waits_for_user
from skillgrid.attempts.text_calls import refuse_text_call
from skillgrid.attempts.thread import Thread
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import TEXT, Tool, ToolResult, text_argument
from skillgrid.attempts.workspace.layers import lay_out
from skillgrid.attempts.workspace.missing import not_among
from skillgrid.attempts.workspace.schemas import CommandResult, Shell, TrialFile
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ActivationSource, Arm, Ending, Limit, ListedAs, Role
from skillgrid.llm.continuing import CONTINUE, MOST_PAUSES
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Ask, Reply, Request, ToolCall, object_schema, user

_ABOUT_DELEGATING = (
    "Hand a task to a helper, who has your files and tools but not this conversation."
)


@dataclass(frozen=True)
class AgentLoop:
    """The Agent that is Skillgrid's own: a tool loop that presents skills as `client` does."""

    client: AgentClient

    @property
    def activation_source(self) -> ActivationSource:
        return self.client.activation_source

    def outline(self, assignment: Assignment) -> AttemptOutline:
        return self.conversation(assignment, _no_shell).outline()

    async def attempt(
        self, assignment: Assignment, ask: Ask, shell: Shell, ask_user: Ask
    ) -> tuple[Attempt, Workspace | None]:
        conversation = self.conversation(assignment, shell)
        return await conversation.run(ask, ask_user), conversation.workspace

    def conversation(self, assignment: Assignment, shell: Shell) -> "Conversation":
        """Return an attempt that has yet to be run, for a caller that needs its outline too."""
        return Conversation(self.client, self._toolbox(assignment, shell), assignment)

    def _toolbox(self, assignment: Assignment, shell: Shell) -> Toolbox:
        case, plan = assignment.case, assignment.workspace
        if plan is None:
            return Toolbox(assignment.offer, case, self.client.skill_location)
        location = self.client.skill_location.in_workspace
        tree, offer = lay_out(assignment.offer, case, assignment.setup, location)
        workspace = Workspace(tree, plan, plan.seconds_for(case.max_seconds), assignment.packages)
        return Toolbox(offer, case, location, workspace, None if plan.shell_off else shell)


async def _no_shell(*_: object) -> CommandResult:
    raise AssertionError("An outline runs no command.")


class Conversation:
    """One trial's exchange with its target. It is the Respondent of the trial's Dialogue."""

    _ask: Ask

    def __init__(self, client: AgentClient, toolbox: Toolbox, assignment: Assignment) -> None:
        self.workspace = toolbox.workspace
        self._client = client
        self._toolbox = toolbox
        self._assignment = assignment
        self._rules = assignment.rules
        self._limits_hit: set[Limit] = set()
        self._subtasks = count(1)
        self._call_seconds = 0.0
        self._has_begun = False
        self._invoked_by_prompt = client.invoke(toolbox, toolbox.case.prompt)
        self._open()
        self._turns_each = self._turns_left = self._rules.max_turns if self._main.tools else 1

    def _open(self) -> None:
        self._opening = self._client.open(self._toolbox, self._invoked_by_prompt)
        self._transcript: list[Turn] = []
        self._main = Thread(self._opening, self._transcript, None)
        if self.workspace:
            name, key = self._client.delegate_tool
            parameters = object_schema(**{key: TEXT})
            self._main.tools[name] = Tool(name, _ABOUT_DELEGATING, parameters, self._delegate)

    def outline(self) -> AttemptOutline:
        case = self._toolbox.case
        user_turns = 1 + len(case.follow_ups) + self._assignment.max_user_turns
        return AttemptOutline(
            first_request=self._request(self._main),
            max_calls=self._turns_each * user_turns if case.needs_answer else 0,
            likely_tool_calls=self._opening.likely_calls,
            workspace=self.workspace,
            reads_unloaded_skills=self._toolbox.skill_location.open,
        )

    async def run(self, ask: Ask, ask_user: Ask) -> Attempt:
        self._ask = ask
        dialogue = Dialogue(self._assignment, ask_user)
        if not self._toolbox.case.needs_answer:
            return self._attempt(dialogue, Ending.ANSWERED)
        try:
            ending = await dialogue.run(self)
        except CallFailed as failure:
            return self._attempt(dialogue, Ending.INTERRUPTED, failure.fault.of(Role.TARGET))
        return self._attempt(dialogue, ending)

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        return self._main.exchanges

    @property
    def seconds(self) -> float:
        return self._call_seconds + (self.workspace.shell_seconds if self.workspace else 0)

    async def answer(self, said: str, *, simulated_user: bool) -> Ending:
        if simulated_user:
            self._main.start_turn(said, simulated_user=True)
        elif self._has_begun:
            await self._follow_up(said)
        else:
            await self._begin(said)
        self._turns_left = self._turns_each
        return Ending.ACTIVATED if self._has_fired else await self._run_thread(self._main)

    async def _begin(self, prompt: str) -> None:
        self._has_begun = True
        toolbox = self._toolbox
        for skill in filter(None, [toolbox.forced, *self._invoked_by_prompt]):
            await self._client.loading.prepare(toolbox, skill, prompt)
        if toolbox.inline_outputs:
            self._open()  # It was first made without them.

    async def _follow_up(self, said: str) -> None:
        client, loaded = self._client, []
        for skill in client.invoke(self._toolbox, said):
            await client.loading.prepare(self._toolbox, skill, said)
            loaded.append(client.loaded(self._toolbox, skill, said))
        if client.loading.after_prompt:
            self._main.start_turn(said)
            for text in loaded:
                self._main.send(user(text))
        else:
            self._main.start_turn(said, *loaded)

    def _request(self, thread: Thread) -> Request:
        return Request(
            messages=list(thread.messages),
            tools=[tool.definition for tool in thread.tools.values()],
            max_output_tokens=self._rules.max_output_tokens,
            parameters=self._rules.parameters,
        )

    @property
    def _has_fired(self) -> bool:
        """Whether a skill has fired, in a trial that needs to know no more."""
        return self._rules.knows_enough(self._toolbox.activation)

    async def _run_thread(self, thread: Thread) -> Ending:
        files_before = self._files()
        while self._turns_left > 0:
            self._turns_left -= 1
            reply = await self._continued_reply(thread, files_before)
            # Asking for the skill counts even if the reply was then cut off.
            if reply.finish != "cut_off":
                reply.require_complete()
            await self._use_tools(thread, reply.tool_calls)
            if self._has_fired:
                return Ending.ACTIVATED
            reply.require_complete()
            if not reply.tool_calls:
                skills = (skill.name for skill in self._toolbox.offer.listed)
                refuse_text_call(reply.answer, thread.tools, skills)
                if self._is_silent(thread, reply, files_before):
                    raise CallFailed(FaultCode.PROVIDER_ERROR, EMPTY_REPLY)
                return Ending.ANSWERED
        self._limits_hit.add(Limit.TURNS)
        return Ending.OUT_OF_TURNS

    async def _continued_reply(self, thread: Thread, files_before: list[TrialFile]) -> Reply:
        """Return the next reply, continued if it was paused or is an empty turn of Claude's."""
        reply = await self._next_reply(thread, self._request(thread))
        if reply.nudgeable and self._is_silent(thread, reply, files_before):
            reply = await self._continue(thread)
        for _ in range(MOST_PAUSES):
            if not reply.paused:
                break
            reply = await self._continue(thread)
            # What was said before a pause was not meant as the whole turn.
            if reply.finish == "complete" and not (reply.tool_calls or reply.answer.strip()):
                raise CallFailed(FaultCode.PROVIDER_ERROR, EMPTY_REPLY)
        return reply

    async def _continue(self, thread: Thread) -> Reply:
        thread.send(user(CONTINUE))
        return await self._next_reply(thread, replace(self._request(thread), second_try=True))

    def _files(self) -> list[TrialFile]:
        return self.workspace.tree.changes() if self.workspace else []

    def _is_silent(self, thread: Thread, reply: Reply, files_before: list[TrialFile]) -> bool:
        """Say whether the model has stopped, with no work said or written in this turn."""
        if reply.tool_calls or reply.answer.strip() or thread.has_said_its_work:
            return False
        return self._files() == files_before

    async def _next_reply(self, thread: Thread, request: Request) -> Reply:
        if self.workspace:
            self.workspace.check_time()
        reply = await self._ask(request)
        thread.receive(reply)
        self._call_seconds += reply.latency_ms / 1000
        if self.workspace:
            self.workspace.seconds_left -= reply.latency_ms / 1000
        return reply

    async def _use_tools(self, thread: Thread, calls: list[ToolCall]) -> None:
        follow_ups: list[str] = []
        for call in calls:
            result = ToolResult(f"Error: there is no tool named {call.name!r}.")
            if tool := thread.tools.get(call.name):
                result = await tool.use(call)
            if result.fork and not self._has_fired:
                result = await self._run_subtask(result.fork.task, result.fork.skill)
            thread.toolbox.note_result(result)
            thread.send({"role": "tool", "tool_call_id": call.id, "content": result.text})
            if result.then_user_says:
                follow_ups.append(result.then_user_says)
            if result.cut:
                self._limits_hit.add(Limit.OUTPUT)
        # Providers want every result before anything else is said.
        if follow_ups:
            thread.send(user(*follow_ups))

    async def _delegate(self, call: ToolCall) -> ToolResult:
        _, key = self._client.delegate_tool
        if not (task := (text_argument(call, key) or "").strip()):
            return ToolResult(f'Error: the arguments must be {{"{key}": "..."}}.')
        return await self._run_subtask(task)

    async def _run_subtask(self, task: str, *loaded: Skill) -> ToolResult:
        opening = self._client.open(self._toolbox.for_subtask(task, *loaded))
        helper = Thread(opening, self._transcript, next(self._subtasks))
        if await self._run_thread(helper) is Ending.OUT_OF_TURNS:
            return ToolResult("Error: the helper ran out of turns.")
        return ToolResult(helper.answer or "[The helper said nothing.]")

    def _listed_as(self) -> ListedAs | None:
        offer = self._toolbox.offer
        if offer.arm is not Arm.DISCOVER or not self._has_begun:
            return None
        return listed_as(offer.skill, shown_of(offer.skill, self._toolbox.catalog))

    def _attempt(self, dialogue: Dialogue, ending: Ending, fault: Fault | None = None) -> Attempt:
        workspace, activation = self.workspace, self._toolbox.activation
        is_whole = ending is not Ending.INTERRUPTED and dialogue.answers
        answer = dialogue.answers[-1] if is_whole else self._main.answer
        limits_hit = self._limits_hit | dialogue.limits_hit
        return Attempt(
            ending=ending,
            fired=activation.fired,
            invoked=activation.invoked,
            taken_by=activation.taken_by,
            listed_as=self._listed_as(),
            output=answer,
            answers=dialogue.answers,
            ended_on_question=ending is Ending.ANSWERED and waits_for_user(self._main.answer),
            transcript=self._transcript,
            tools=list(self._main.tools),
            opened_files=activation.opened_files,
            applied=self._opening.applied,
            turn_seconds=dialogue.turn_seconds,
            shell_off=workspace.plan.shell_off if workspace else None,
            files=self._files(),
            limits_hit=sorted(limits_hit | (workspace.limits_hit if workspace else set())),
            missing=not_among(workspace.missing, workspace.tree.nodes) if workspace else [],
            stuck_on=not_among(workspace.stuck_on, workspace.tree.nodes) if workspace else [],
            fault=fault,
        )
