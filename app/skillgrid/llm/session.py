"""One conversation with one model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeVar

from skillgrid.kit.terms import Role
from skillgrid.llm.caller import Caller
from skillgrid.llm.fallback import Fallback
from skillgrid.llm.journal import CallKey
from skillgrid.llm.messages import Reply, Request

_Amount = TypeVar("_Amount", int, float)


class ModelSession:
    """An `Ask` that numbers its calls, and keeps the replies for their usage."""

    def __init__(
        self, caller: Caller, model: str, role: Role, trial_number: int, fallback: Fallback | None
    ) -> None:
        self.replies: list[Reply] = []
        self._caller = caller
        self._model = model
        self._keys = (CallKey(trial_number, role, turn) for turn in count())
        self._fallback = fallback

    @property
    def model(self) -> str:
        return self._fallback.model if self._fallback else self._model

    async def __call__(self, request: Request, /) -> Reply:
        reply = await self._ask(request)
        if reply.lacked_room:
            self._caller.give_all_room(self.model)
            reply = await self._ask(replace(request, second_try=True))
        return reply

    async def _ask(self, request: Request) -> Reply:
        call_model = partial(self._caller.call, next(self._keys))
        if self._fallback:
            reply = await self._fallback.call(call_model, request)
        else:
            reply = await call_model(self._model, request)
        self.replies.append(reply)
        return reply

    def total(self, amount: Callable[[Reply], _Amount | None]) -> _Amount | None:
        """Add up an amount over the replies. Return None if it is unknown for any."""
        known = [each for reply in self.replies if (each := amount(reply)) is not None]
        return sum(known) if len(known) == len(self.replies) else None
