"""The simulated user: a model that answers the target's questions from a case's `user`."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillgrid.attempts.questions import may_ask, waits_for_user
from skillgrid.kit.terms import Role
from skillgrid.llm.continuing import ask_through_pauses
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Ask, Request, system, user
from skillgrid.prompts import render

_NOTHING_TO_SAY = "[DONE]"
_LONGEST_BARE_REQUEST = 600


@dataclass(frozen=True)
class UserRules:
    max_turns: int
    """Its replies in one trial."""
    max_output_tokens: int


@dataclass
class SimulatedUser:
    """It is shown only the facts and what was said: no check, skill, tool call or arm."""

    facts: str
    rules: UserRules
    ask: Ask
    turns_taken: int = 0

    @property
    def has_turns_left(self) -> bool:
        return self.turns_taken < self.rules.max_turns

    def should_read(self, answer: str) -> bool:
        """Say whether an answer could be waiting for a reply. The model then decides."""
        # A request can be worded in any way, but work that is done is seldom this short.
        is_short_opening = self.turns_taken == 0 and 0 < len(answer) <= _LONGEST_BARE_REQUEST
        return is_short_opening or may_ask(answer)

    async def reply_to(self, exchanges: Sequence[tuple[str, str]]) -> str | None:
        """Return a reply, or None if none is needed. An exchange is a message and its answer."""
        messages = [
            system(render("user", "system", facts=self.facts, done=_NOTHING_TO_SAY)),
            user(render("user", "greeting")),
        ]
        # The roles are swapped. Given a transcript to read, small models copy it or do the task.
        for said, answer in exchanges:
            messages += [{"role": "assistant", "content": said}, user(answer or "[No reply.]")]
        request = Request(messages, self.rules.max_output_tokens)
        try:
            reply = await ask_through_pauses(self.ask, request)
            reply.require_complete()
            if not reply.answer.strip():
                raise CallFailed(FaultCode.UNREADABLE, "The simulated user said nothing.")
        except CallFailed as failure:
            failure.fault = failure.fault.of(Role.USER)
            raise
        said = reply.answer.replace(_NOTHING_TO_SAY, "").strip()
        # Beside the mark, a small model may put its reply, or only its thanks.
        only_thanks = _NOTHING_TO_SAY in reply.answer and not waits_for_user(exchanges[-1][1])
        if only_thanks or said.strip("\"'.").upper() in ("", "DONE"):
            return None
        self.turns_taken += 1
        return said
