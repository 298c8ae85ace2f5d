"""The simulated user: a model that answers the target's questions from a case's `user`."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillgrid.kit.terms import Role
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Ask, Request, system, user
from skillgrid.prompts import render

_NOTHING_TO_SAY = "[DONE]"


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

    async def reply_to(self, exchanges: Sequence[tuple[str, str]]) -> str | None:
        """Return a reply, or None if none is needed. An exchange is a message and its answer."""
        self.turns_taken += 1
        values = {"facts": self.facts, "exchanges": exchanges, "done": _NOTHING_TO_SAY}
        messages = [
            system(render("user", "system", **values)),
            user(render("user", "user", **values)),
        ]
        try:
            reply = await self.ask(Request(messages, self.rules.max_output_tokens))
            reply.require_complete()
            if not reply.answer.strip():
                raise CallFailed(FaultCode.UNREADABLE, "The simulated user said nothing.")
        except CallFailed as failure:
            failure.fault = failure.fault.of(Role.USER)
            raise
        said = reply.answer.replace(_NOTHING_TO_SAY, "").strip()
        return None if said.strip("\"'.").upper() in ("", "DONE") else said
