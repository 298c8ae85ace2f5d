"""The simulator's HTTP server."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from skillgrid.kit.hosting import in_thread, listen, serve_http, url_of
from skillgrid.simulator import delivery
from skillgrid.simulator.cache import PromptCache
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.delivery import Delivery
from skillgrid.simulator.exchange import Call, Completion, Refusal, Script
from skillgrid.simulator.formats import format_at
from skillgrid.simulator.generation import generate
from skillgrid.simulator.ledger import Ledger
from skillgrid.simulator.rules.violation import Violation
from skillgrid.simulator.signatures import Verifier
from skillgrid.simulator.tokens import Usage
from skillgrid.simulator.wires.wire import Wire

_MOST_VIOLATIONS = 1000


class Simulator:
    def __init__(self, script: Script = default_script, *, keep_calls: bool = True) -> None:
        self._keep_calls = keep_calls
        self.script = script
        self.url = ""
        self.calls: list[Call] = []
        self.violations: list[str] = []
        """Why each request that a provider would not take was refused."""
        self.ledger = Ledger(keep_entries=keep_calls)
        self.cache = PromptCache()
        self._verifier = Verifier()
        self.in_flight = 0
        self.most_in_flight = 0

    @contextmanager
    def running(self) -> Iterator["Simulator"]:
        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            with suppress(ClientDisconnect):
                reply = await self._respond(Request(scope, receive))
                await reply.send(receive, send)

        async def main(stop: asyncio.Event, on_ready: Callable[[], None]) -> None:
            self._stop = stop
            on_ready()
            await serve_http(app, listener, stop)

        with listen("127.0.0.1", 0) as listener, in_thread(main):
            self.url = url_of(listener)
            yield self

    async def _respond(self, request: Request) -> Delivery:
        if request.method != "POST":
            return Delivery(405)
        if not (spoken := format_at(request.url.path)):
            return Delivery(404)
        try:
            call = await spoken.call_in(request, self._verifier)
        except Violation as violation:
            self.violations.append(violation.message)
            del self.violations[:-_MOST_VIOLATIONS]
            return delivery.of_refusal(spoken.wire, Refusal(violation.status, violation.message))
        if self._keep_calls:
            self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.script(call)
            self._verifier.remember(answer)
            reply = self._bill(spoken.wire, call, answer)
            await self._delay(answer.delay_seconds)
        finally:
            self.in_flight -= 1
        return reply

    def _bill(self, wire: Wire, call: Call, answer: Completion | Refusal) -> Delivery:
        """Enter the answer in the ledger, and return it ready to send."""
        if isinstance(answer, Refusal):
            if usage := _usage_in(wire, answer):
                self.ledger.enter(call, usage)
            return delivery.of_refusal(wire, answer)
        answer, usage = generate(call, answer, self.cache)
        self.ledger.enter(call, usage)
        return delivery.of_reply(wire, call, wire.write(call, answer, usage), answer.damage)

    async def _delay(self, seconds: float) -> None:
        if seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), seconds)


def _usage_in(wire: Wire, refusal: Refusal) -> Usage | None:
    if refusal.status != 200:
        return None
    try:
        usage = wire.read_usage(json.loads(refusal.raw_body or "")[wire.USAGE_FIELDS.usage])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None  # A raw body may be anything.
    return usage if all(isinstance(count, int) for count in vars(usage).values()) else None
