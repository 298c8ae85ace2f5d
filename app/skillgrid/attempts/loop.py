"""The tool loop that every attempt runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skillgrid.attempts.attempt import Attempt, Turn
from skillgrid.attempts.clients.base import Opening
from skillgrid.attempts.tools import Result
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.llm.messages import Ask, Message, Reply, Request, ToolCall, text_of, user
from skillgrid.terms import Ending, Role


@dataclass(frozen=True)
class Rules:
    max_turns: int
    max_output_tokens: int
    stop_when_fired: bool
    parameters: Mapping[str, Any]


class Conversation:
    """One trial's exchange with its target."""

    def __init__(self, opening: Opening, rules: Rules) -> None:
        self.likely_calls = opening.likely_calls
        self._rules = rules
        self._toolbox = opening.toolbox
        self._tools = {tool.name: tool for tool in opening.tools}
        self._messages: list[Message] = []
        self._transcript: list[Turn] = []
        self._output = ""
        for message in opening.messages:
            self._say(message)

    @property
    def max_turns(self) -> int:
        return self._rules.max_turns if self._tools else 1

    def next_request(self) -> Request:
        return Request(
            messages=list(self._messages),
            tools=[tool.definition for tool in self._tools.values()],
            max_output_tokens=self._rules.max_output_tokens,
            parameters=self._rules.parameters,
        )

    async def hold(self, ask: Ask) -> Attempt:
        try:
            for _ in range(self.max_turns):
                if ending := await self._take(await ask(self.next_request())):
                    return self._attempt(ending)
        except CallFailed as failure:
            return self._attempt(Ending.INTERRUPTED, failure.fault.of(Role.TARGET))
        return self._attempt(Ending.OUT_OF_TURNS)

    def _say(self, message: Message) -> None:
        self._messages.append(message)
        self._transcript.append(Turn.model_validate(message | {"content": text_of(message)}))

    async def _take(self, reply: Reply) -> Ending | None:
        calls = reply.tool_calls
        self._output = reply.text
        self._messages.append(reply.message)
        self._transcript.append(Turn(role="assistant", content=reply.text, tool_calls=calls))
        # Tools come before the check for a cut-off, as asking for the skill counts regardless.
        results = [await self._use(call) for call in calls]
        for call, result in zip(calls, results, strict=True):
            self._say({"role": "tool", "tool_call_id": call.id, "content": result.text})
        # Providers want every result before anything else is said.
        if follow_ups := [result.then_user_says for result in results if result.then_user_says]:
            self._say(user(*follow_ups))
        if self._toolbox.fired and self._rules.stop_when_fired:
            return Ending.ACTIVATED
        reply.require_complete()
        if calls:
            return None
        return Ending.ANSWERED if reply.text.strip() else Ending.EMPTY

    async def _use(self, call: ToolCall) -> Result:
        if tool := self._tools.get(call.name):
            return await tool.use(call)
        return Result(f"Error: there is no tool named {call.name!r}.")

    def _attempt(self, ending: Ending, fault: Fault | None = None) -> Attempt:
        return Attempt(
            ending=ending,
            fired=self._toolbox.fired,
            taken_by=next(iter(self._toolbox.asked_for), None),
            output=self._output,
            transcript=self._transcript,
            opened_files=self._toolbox.opened_files,
            fault=fault,
        )
