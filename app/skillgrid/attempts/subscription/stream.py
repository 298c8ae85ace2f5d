"""One start of a program, as its stream tells it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from skillgrid.attempts.attempt import Turn
from skillgrid.attempts.subscription.base import Driver, Exit
from skillgrid.attempts.subscription.events import (
    Denied,
    Event,
    Failed,
    Finished,
    Returned,
    Said,
    Started,
    Told,
)
from skillgrid.attempts.subscription.faults import fault_of, last_words
from skillgrid.kit.text import clip, map_strings, one_line, storable
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.llm.messages import ToolCall

_LONGEST_RESULT = 100_000
# It becomes an argument of a later command.
_SESSION = re.compile(r"[0-9a-f][0-9a-f-]{7,63}")


@dataclass
class _Reply:
    id: str | None
    subtask: int | None
    text: str = ""
    calls: dict[str, ToolCall] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)

    @property
    def has_all_results(self) -> bool:
        return bool(self.calls) and len(self.results) == len(self.calls)

    def turns(self) -> list[Turn]:
        calls, subtask = list(self.calls.values()), self.subtask
        turns = [
            Turn(role="assistant", content=self.text.strip(), tool_calls=calls, subtask=subtask)
        ]
        # A reader pairs results with calls by their order, so none may be passed over.
        for call in calls if self.results else []:
            result = self.results.get(call.id, "")
            turns.append(Turn(role="tool", content=result, tool_call_id=call.id, subtask=subtask))
        return turns


class Stream:
    def __init__(self, driver: Driver, on_event: Callable[[Event], bool] = lambda _: True) -> None:
        """`on_event` returns whether the program may go on."""
        self.session: str | None = None
        self.finished: Finished | None = None
        self.denials: list[str] = []
        self.stopped = False
        self._driver = driver
        self._on_event = on_event
        self._failed: Failed | None = None
        self._entries: list[_Reply | Turn] = []
        self._replies: list[_Reply] = []
        self._reply_with: dict[str, _Reply] = {}
        self._subtasks: dict[str, int] = {}

    @property
    def turns(self) -> list[Turn]:
        groups = ([each] if isinstance(each, Turn) else each.turns() for each in self._entries)
        return [turn for group in groups for turn in group]

    @property
    def answers(self) -> list[str]:
        """What the model has said to the user."""
        said = (reply.text.strip() for reply in self._replies if reply.subtask is None)
        return [text for text in said if text]

    @property
    def ends_with_words(self) -> bool:
        last = self._replies[-1] if self._replies else None
        return bool(last and last.text.strip() and not last.calls)

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for reply in self._replies for call in reply.calls.values()]

    def call(self, call_id: str) -> ToolCall | None:
        reply = self._reply_with.get(call_id)
        return reply.calls[call_id] if reply else None

    def wants_more_than(self, turns: int) -> bool:
        """Say whether the model has had so many replies, and is about to be asked for another."""
        last_is_used = len(self._replies) == turns and self._replies[-1].has_all_results
        return last_is_used or len(self._replies) > turns

    def read(self, line: str) -> bool:
        """Take one line, and return whether the program may go on."""
        try:
            parsed = map_strings(json.loads(line), storable)
        except (ValueError, RecursionError):
            return True
        for event in self._driver.events(parsed) if isinstance(parsed, dict) else ():
            if self._record(event) and not self._on_event(event):
                self.stopped = True
                return False
        return True

    def fault(self, ended: Exit) -> Fault | None:
        """Return why this is no answer. An exit code of 0 proves nothing."""
        driver = self._driver
        if self._failed:
            return fault_of(driver, self._failed, ended)
        if self.stopped:
            return None
        if driver.status_of(ended):
            return fault_of(driver, Failed(last_words(ended)), ended)
        if ended.code != 0 or not self.finished:
            what = "failed" if ended.code else "stopped before its model had answered"
        elif not (self._replies or self.finished.input_tokens):
            what = "made no call to its model"
        else:
            return None
        detail = f"{driver.program.title} {what} (exit code {ended.code}): {last_words(ended)}"
        return Fault(code=FaultCode.PROGRAM_FAILED, detail=detail)

    def _record(self, event: Event) -> bool:
        """Return False for an event that says nothing new."""
        match event:
            case Started() if _SESSION.fullmatch(event.session):
                self.session = event.session
            case Said(part=ToolCall() as call):
                if call.id in self._reply_with:
                    return False
                reply = self._reply_with[call.id] = self._reply_for(event)
                reply.calls[call.id] = call
            case Said(part=str() as text):
                self._reply_for(event).text += text
            case Returned() if event.call_id in self._reply_with:
                results = self._reply_with[event.call_id].results
                results[event.call_id] = clip(event.text, _LONGEST_RESULT)
            case Denied() if denied := self.call(event.call_id):
                self.denials.append(clip(one_line(f"{denied.name} {denied.arguments}"), 200))
            case Told():
                subtask = self._subtask_of(event.parent_call)
                self._entries.append(Turn(role="user", content=event.text, subtask=subtask))
            case Failed():
                self._failed = self._failed or event
            case Finished():
                self.finished = event
        return True

    def _subtask_of(self, parent_call: str | None) -> int | None:
        if parent_call is None:
            return None
        return self._subtasks.setdefault(parent_call, len(self._subtasks) + 1)

    def _reply_for(self, said: Said) -> _Reply:
        subtask = self._subtask_of(said.parent_call)
        last = next((each for each in reversed(self._replies) if each.subtask == subtask), None)
        if last and (last.id == said.reply_id if said.reply_id else not last.results):
            return last
        reply = _Reply(said.reply_id, subtask)
        self._replies.append(reply)
        self._entries.append(reply)
        return reply
