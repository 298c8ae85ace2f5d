"""Room for thinking, which providers count inside a call's output limit."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.llm.messages import Reply, Request
from skillgrid.llm.models import Model

_LONG_EFFORTS = ("high", "xhigh")
# Providers stop a few tokens short of the limit. Far short of it, something else cut the reply.
_AT_THE_LIMIT = 0.9
_WORTH_ASKING_AGAIN = 1.5
_LEAST_ROOM_TOKENS = 8000
_NAMES_THE_LIMIT = re.compile(r"max(imum)?[ _]?(output|completion|new)?[ _]?tokens", re.IGNORECASE)


class TooMuchRoom(Exception):
    """A call was refused, perhaps only for the room that it asked for."""

    def __init__(self, room_tokens: int) -> None:
        half = room_tokens // 2
        self.less_tokens = half if half >= _LEAST_ROOM_TOKENS else 0


@dataclass(frozen=True)
class OutputLimits:
    """The output limits that a call may have: from the request's own, to that plus all the room."""

    model: Model
    input_tokens: int
    """At most."""
    least: int
    most: int

    @classmethod
    def of(cls, model: Model, request: Request, room_tokens: int) -> "OutputLimits":
        input_tokens = request.most_input_tokens_for(model.provider)
        least = most = model.output_limit(request.max_output_tokens)
        if model.may_think and request.parameters.get("reasoning_effort") != "none":
            most = model.output_limit(least + room_tokens)
        if model.context_tokens:
            most = max(least, min(most, model.context_tokens - input_tokens))
        return cls(model, input_tokens, least, most)

    def worst_case_usd(self, limit: int) -> float:
        return self.model.worst_case_usd(self.input_tokens, limit)

    def within(self, amount_usd: float) -> int:
        """Return the highest limit whose worst case fits the amount, or else the least."""
        if self.worst_case_usd(self.most) <= amount_usd:
            return self.most
        higher = range(self.least + 1, self.most)
        return self.least + bisect_right(higher, amount_usd, key=self.worst_case_usd)

    def lacked_room(self, reply: Reply, limit: int, left_usd: float) -> bool:
        """Say whether the limit cut a reply off, and a clearly higher one can be afforded."""
        if reply.finish != "cut_off" or (reply.output_tokens or limit) < limit * _AT_THE_LIMIT:
            return False
        affordable = self.within(left_usd)
        return affordable > limit and affordable >= min(self.most, limit * _WORTH_ASKING_AGAIN)

    def check_room(self, fault: Fault, limit: int) -> None:
        """Raise TooMuchRoom. A limit counts against a context, and a key's tokens for a minute."""
        names_limit = fault.code is FaultCode.REQUEST_REFUSED and _NAMES_THE_LIMIT.search(
            fault.detail
        )
        if limit > self.least and (names_limit or fault.code is FaultCode.CONTEXT_EXCEEDED):
            raise TooMuchRoom(limit - self.least)


def asks_for_long_thinking(request: Request) -> bool:
    return request.parameters.get("reasoning_effort") in _LONG_EFFORTS
