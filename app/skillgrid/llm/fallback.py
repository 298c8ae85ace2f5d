"""The model that `auto` picked, and the next in line if its first call is refused."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from skillgrid.kit.schema import Output
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Reply, Request

CallModel = Callable[[str, Request], Awaitable[Reply]]

_REFUSALS = (FaultCode.REQUEST_REFUSED, FaultCode.RATE_LIMITED, FaultCode.CONTEXT_EXCEEDED)


class AutoChoice(Output):
    models: list[str]
    """The model in use, and then those that stand in if its first call is refused."""
    refusals: list[Fault] = []
    """Why each earlier choice was given up."""

    def after_refusal(self, fault: Fault) -> "AutoChoice":
        return AutoChoice(models=self.models[1:], refusals=[*self.refusals, fault])


class Fallback:
    """Until one has been tried with success, calls go one at a time, so one model gets them all."""

    def __init__(self, candidates: Sequence[str], on_refusal: Callable[[Fault], None]) -> None:
        self._candidates = list(candidates)
        self._on_refusal = on_refusal
        self._trying = asyncio.Lock()

    @property
    def model(self) -> str:
        return self._candidates[0]

    def settle(self) -> None:
        """Keep the present model, whatever happens to it."""
        del self._candidates[1:]

    async def call(self, call_model: CallModel, request: Request) -> Reply:
        async with self._trying:
            while self._candidates[1:]:
                try:
                    reply = await call_model(self.model, request)
                    if reply.lasting_fault:
                        reply.require_complete()
                except CallFailed as failure:
                    if not (failure.fault.code.lasting or failure.fault.code in _REFUSALS):
                        self.settle()
                        raise
                    del self._candidates[0]
                    self._on_refusal(failure.fault)
                    request = replace(request, second_try=True)
                else:
                    self.settle()
                    return reply
        return await call_model(self.model, request)
