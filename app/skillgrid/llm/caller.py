"""Every model call goes through its work's Caller: capped, throttled, retried and recorded."""

import asyncio
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import structlog

from skillgrid.kit import metrics
from skillgrid.kit.terms import Role
from skillgrid.llm.budget import Budget, Reservation
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Reply, Request
from skillgrid.llm.models import Endpoint, Model
from skillgrid.llm.throttle import Throttle

if TYPE_CHECKING:
    from skillgrid.llm.gateway import Gateway

log = structlog.get_logger(__name__)

_Amount = TypeVar("_Amount", int, float)


class CallKey(NamedTuple):
    """The name of a call within its work, the same each time that the work is taken up."""

    trial_number: int
    """0 for a call that belongs to no trial."""
    role: Role
    turn: int


class Journal(Protocol):
    def recall(self, key: CallKey) -> Reply | None:
        """Return the reply to this call, if it was bought before."""

    def record(self, call: "ModelCall", reply: Reply | None, unconfirmed_cost_usd: float) -> None:
        """Note a call that may have been billed. One that timed out or was dropped has no reply."""

    def checkpoint(self) -> Callable[[], Awaitable[None]]:
        """Return a way to wait until all that was recorded so far is safely stored."""


class ModelCall(NamedTuple):
    key: CallKey
    model: Model
    request: Request


@dataclass(frozen=True)
class CallPolicy:
    timeout_seconds: float
    max_retries: int
    retry_base_seconds: float
    max_retry_wait_seconds: float

    def wait_seconds(self, failure: CallFailed, retries: int) -> float:
        backoff = min(self.retry_base_seconds * 2.0**retries, self.max_retry_wait_seconds)
        return max(failure.retry_after_seconds or 0, backoff * random.uniform(0.5, 1))


@dataclass(frozen=True)
class CallPool:
    """The gateway and the throttles that the Callers of one process share."""

    gateway: "Gateway"
    policy: CallPolicy
    _throttles: dict[Endpoint, Throttle] = field(default_factory=dict)

    def throttle(self, endpoint: Endpoint) -> Throttle:
        if endpoint not in self._throttles:
            longest_wait = self.policy.max_retry_wait_seconds
            self._throttles[endpoint] = Throttle(endpoint.concurrency, longest_wait)
        return self._throttles[endpoint]


class Caller:
    def __init__(
        self,
        call_pool: CallPool,
        models: Mapping[str, Model | Fault],
        budget: Budget,
        journal: Journal,
    ) -> None:
        self._call_pool = call_pool
        self._models = dict(models)
        self._budget = budget
        self._journal = journal
        self._refuse_schemas: set[str] = set()
        self._interruption: Callable[[], Exception] | None = None
        self._deadlines: set[asyncio.Timeout] = set()

    def session(self, model: str, role: Role, trial_number: int = 0) -> "ModelSession":
        return ModelSession(self, model, (CallKey(trial_number, role, turn) for turn in count()))

    def stop(self, interruption: Callable[[], Exception], grace_seconds: float) -> None:
        """Make new calls raise `interruption()`, and those in flight that outlast the grace."""
        self._interruption = interruption
        for deadline in self._deadlines:
            if deadline.when() is None:
                deadline.reschedule(asyncio.get_running_loop().time() + grace_seconds)

    async def call(self, key: CallKey, model_name: str, request: Request) -> Reply:
        if reply := self._journal.recall(key):
            return reply
        self._usable(model_name)
        if not request.second_try:
            self._budget.count_call()
        async with self.interruptible():
            return await self._call_with_retries(key, model_name, request)

    @asynccontextmanager
    async def interruptible(self) -> AsyncIterator[None]:
        """Let `stop` end whatever is awaited within the block."""
        self._raise_if_stopped()
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                yield
        except TimeoutError:
            self._raise_if_stopped()
            raise
        finally:
            self._deadlines.discard(deadline)

    def _raise_if_stopped(self) -> None:
        if self._interruption:
            raise self._interruption()

    def _usable(self, name: str) -> Model:
        self._raise_if_stopped()
        if isinstance(model := self._models[name], Fault):
            raise CallFailed(model.code, model.detail)
        return model

    async def _call_with_retries(self, key: CallKey, name: str, request: Request) -> Reply:
        policy = self._call_pool.policy
        retries = 0
        while True:
            model = self._usable(name)
            if name in self._refuse_schemas or not model.supports_schema:
                request = replace(request, reply_schema=None)
            try:
                return await self._call_once(ModelCall(key, model, request), retries)
            except CallFailed as failure:
                code, wait = failure.fault.code, policy.wait_seconds(failure, retries)
                log.info("call.failed", model=name, code=code, detail=failure.fault.detail)
                metrics.CALL_FAULTS.labels(code).inc()
                if code.lasting:
                    self._models[name] = failure.fault
                if code is FaultCode.REQUEST_REFUSED and request.reply_schema:
                    # The prompt describes the reply as well, so the schema can go.
                    self._refuse_schemas.add(name)
                    continue
                may_retry = retries < policy.max_retries and wait <= policy.max_retry_wait_seconds
                if not (failure.worth_retrying and may_retry):
                    raise
            retries += 1
            await asyncio.sleep(wait)

    async def _call_once(self, call: ModelCall, retries: int) -> Reply:
        key, model, request = call
        most_output_tokens = model.output_limit(request.max_output_tokens)
        worst_case_usd = model.worst_case_usd(request.most_input_tokens, most_output_tokens)
        async with self._budget.reserve(worst_case_usd, key.trial_number) as reservation:
            # Earlier replies are stored while this call is in flight, so storage is not on the
            # path between calls. If it stalls, a trial gets no more than one call ahead of it.
            earlier_replies_stored = self._journal.checkpoint()
            reply = await self._send(call, reservation, retries)
            await earlier_replies_stored()
            return reply

    async def _send(self, call: ModelCall, reservation: Reservation, retries: int) -> Reply:
        gateway, policy = self._call_pool.gateway, self._call_pool.policy
        throttle = self._call_pool.throttle(call.model.endpoint)
        async with throttle.slot():
            self._usable(call.model.name)  # Much may have happened while this call waited.
            try:
                reply = await gateway.complete(call.model, call.request, policy.timeout_seconds)
            except CallFailed as failure:
                if failure.fault.code is FaultCode.RATE_LIMITED:
                    throttle.slow_down(policy.wait_seconds(failure, retries))
                if failure.maybe_billed:
                    self._charge(call, reservation, None)
                raise
            except asyncio.CancelledError:
                # Work that goes on elsewhere must not lose its budget to a deployment. Work that
                # is cancelled, or that crashed, may still be billed for the call.
                if self._interruption is None or isinstance(self._interruption(), CallFailed):
                    self._charge(call, reservation, None)
                raise
        self._charge(call, reservation, reply)
        metrics.CALL_SECONDS.labels(call.key.role).observe(reply.latency_ms / 1000)
        return reply

    def _charge(self, call: ModelCall, reservation: Reservation, reply: Reply | None) -> None:
        """Record a call's cost. Where the provider did not say, the worst is assumed."""
        cost_usd = reply.cost_usd if reply else None
        unconfirmed_usd = reservation.worst_case_usd if cost_usd is None else 0
        reservation.charge_usd = cost_usd or unconfirmed_usd
        self._journal.record(call, reply, unconfirmed_usd)
        metrics.COST_USD.inc(cost_usd or 0)


@dataclass
class ModelSession:
    """One conversation with one model. It keeps the replies, for their usage."""

    caller: Caller
    model: str
    keys: Iterator[CallKey]
    replies: list[Reply] = field(default_factory=list)

    async def __call__(self, request: Request, /) -> Reply:
        reply = await self.caller.call(next(self.keys), self.model, request)
        self.replies.append(reply)
        return reply

    def total(self, amount: Callable[[Reply], _Amount | None]) -> _Amount | None:
        """Add up an amount over the replies. Return None if it is unknown for any."""
        known = [each for reply in self.replies if (each := amount(reply)) is not None]
        return sum(known) if len(known) == len(self.replies) else None
