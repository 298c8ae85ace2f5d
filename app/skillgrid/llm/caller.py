"""Every model call goes through its work's Caller: capped, throttled, retried and recorded."""

import asyncio
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

import structlog

from skillgrid.kit import metrics
from skillgrid.kit.stages import fall_out_of_step, next_stage
from skillgrid.kit.terms import Role
from skillgrid.llm.budget import Budget, Reservation
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.journal import CallKey, Hold, Journal, ModelCall
from skillgrid.llm.messages import Reply, Request
from skillgrid.llm.models import Model
from skillgrid.llm.pool import CallPool
from skillgrid.llm.retries import Retries
from skillgrid.llm.room import OutputLimits, TooMuchRoom, asks_for_long_thinking
from skillgrid.llm.stopper import Stopper
from skillgrid.llm.warming import Warming

log = structlog.get_logger(__name__)


@dataclass(frozen=True)
class CallRules:
    """What a piece of work sets for its own calls."""

    lanes: int
    """How many it makes at once, at most."""
    thinking_tokens: Mapping[Role, int]
    """The room that is added to each role's output limit."""
    turns: AbstractAsyncContextManager[None] = field(default_factory=nullcontext)
    """A limit on calls at once that it shares with other work."""


class Caller:
    def __init__(
        self,
        call_pool: CallPool,
        models: Mapping[str, Model | Fault],
        rules: CallRules,
        budget: Budget,
        journal: Journal,
        stopper: Stopper,
    ) -> None:
        self._call_pool = call_pool
        self._models = dict(models)
        self._rules = rules
        self._budget = budget
        self._journal = journal
        self._stopper = stopper
        self._warming = Warming(rules.lanes)
        self._leaving = asyncio.Lock()
        self._refuse_schemas: set[str] = set()
        self._need_all_room: set[str] = set()
        self._take_less_room: dict[tuple[str, Role], int] = {}

    def give_all_room(self, model_name: str) -> None:
        """From now on, let the model's calls wait for the budget to have all their room."""
        self._need_all_room.add(model_name)

    async def call(self, key: CallKey, model_name: str, request: Request) -> Reply:
        if reply := self._journal.recall(key, request):
            return reply
        if self._journal.was_counted(key):
            request = replace(request, second_try=True)
        await next_stage()
        model = self._usable(model_name)
        if not request.second_try:
            self._budget.count_call()
        async with self._stopper.interruptible(), self._warming.first_alone(model, request):
            return await self._call_with_retries(ModelCall(key, model, request))

    def _usable(self, name: str) -> Model:
        self._stopper.raise_if_stopped()
        if isinstance(model := self._models[name], Fault):
            raise CallFailed(model.code, model.detail)
        return model

    async def _call_with_retries(self, call: ModelCall) -> Reply:
        model, request = call.model, call.request
        throttle = self._call_pool.throttle(model.endpoint)
        retries = Retries(self._call_pool.policy, throttle, model.name)
        room_key = (model.name, call.key.role)
        usual_room = self._rules.thinking_tokens[call.key.role]
        room = self._take_less_room.get(room_key, usual_room)
        while True:
            self._usable(model.name)
            if model.name in self._refuse_schemas or not model.supports_schema:
                request = replace(request, reply_schema=None)
            try:
                reply = await self._call_once(call._replace(request=request), room)
            except TooMuchRoom as refused:
                room = refused.less_tokens
            except CallFailed as failure:
                fault, wait_seconds = failure.fault, retries.after(failure)
                log.info("call.failed", model=model.name, code=fault.code, detail=fault.detail)
                metrics.CALL_FAULTS.labels(fault.code).inc()
                if fault.code.lasting or retries.limit_is_lasting:
                    self._models[model.name] = fault
                if fault.code is FaultCode.REQUEST_REFUSED and request.reply_schema:
                    # The prompt describes the reply as well, so the schema can go.
                    self._refuse_schemas.add(model.name)
                    continue
                if wait_seconds is None or isinstance(self._models[model.name], Fault):
                    raise
                await asyncio.sleep(wait_seconds)
            else:
                if room < self._take_less_room.get(room_key, usual_room):
                    self._take_less_room[room_key] = room
                return reply

    async def _call_once(self, call: ModelCall, room_tokens: int) -> Reply:
        key, model, request = call
        limits = OutputLimits.of(model, request, room_tokens)
        least_usd = limits.worst_case_usd(limits.least)
        wanted_usd = limits.worst_case_usd(self._wanted_limit(call, limits))
        throttle = self._call_pool.throttle(model.endpoint)
        async with (
            self._budget.reserve(least_usd, wanted_usd, key.trial_number) as reservation,
            self._rules.turns,
            throttle.slot(model.name, partial(self._journal.note_pause, model.name)),
        ):
            limit = limits.within(reservation.amount_usd)
            call = call._replace(request=replace(request, max_output_tokens=limit))
            hold = await self._hold(call, reservation.amount_usd)
            try:
                with self._stopper.paying():
                    reply = await self._send(call, hold, reservation)
            except CallFailed as failure:
                limits.check_room(failure.fault, limit)
                raise
            if limits.lacked_room(reply, limit, self._budget.left_usd - reservation.charge_usd):
                reply = reply.model_copy(update={"lacked_room": True})
            hold.settle(reply)
        if reply.lasting_fault:
            self._models[model.name] = reply.lasting_fault
        metrics.CALL_SECONDS.labels(key.role).observe(reply.latency_ms / 1000)
        metrics.COST_USD.inc(reply.cost_usd or 0)
        return reply

    def _wanted_limit(self, call: ModelCall, limits: OutputLimits) -> int:
        if call.model.name in self._need_all_room or asks_for_long_thinking(call.request):
            return limits.most
        return limits.within(self._budget.room_usd(self._rules.lanes))

    async def _hold(self, call: ModelCall, worst_case_usd: float) -> Hold:
        """Put the call's worst case on the stored bill, so that no crash can leave it off."""
        self._usable(call.model.name)  # Much may have happened while this call waited.
        hold = self._journal.hold(call, worst_case_usd)
        try:
            await self._journal.commit()
            # Calls that left together would come back together, and wait on one another again.
            await fall_out_of_step(self._leaving)
            self._usable(call.model.name)
        except BaseException:
            hold.release()
            raise
        return hold

    async def _send(self, call: ModelCall, hold: Hold, reservation: Reservation) -> Reply:
        """Make the call. However it ends, it costs its worst case unless there is proof of less."""
        gateway, policy = self._call_pool.gateway, self._call_pool.policy
        reservation.charge_usd, reservation.confirmed = reservation.amount_usd, False
        try:
            if call.model.subscription:
                reply = await call.model.subscription(call.request)
            else:
                reply = await gateway.complete(call.model, call.request, policy.timeout_seconds)
        except CallFailed as failure:
            if not failure.maybe_billed:
                reservation.charge_usd = 0
                hold.release()
            if failure.fault.code is FaultCode.RATE_LIMITED:
                throttle = self._call_pool.throttle(call.model.endpoint)
                throttle.slow_down(policy.pause_seconds(failure, throttle))
            raise
        if reply.cost_usd is not None:
            reservation.charge_usd, reservation.confirmed = reply.cost_usd, True
        return reply
