"""The simulator's HTTP server."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from skillgrid.kit.hosting import in_thread, listen, serve_http, url_of
from skillgrid.simulator import anthropic_wire, gemini_wire, openai_wire
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Call, Completion, Script

_WIRES = {
    "/chat/completions": openai_wire,
    "/v1/messages": anthropic_wire,
    ":generateContent": gemini_wire,
}
# Skillgrid looks for this, and labels whatever comes of the reply as simulated.
_LABEL = {"X-Simulated": "true"}


class Simulator:
    def __init__(self, script: Script = default_script, *, keep_calls: bool = True) -> None:
        self._keep_calls = keep_calls
        self.script = script
        self.url = ""
        self.calls: list[Call] = []
        self.in_flight = 0
        self.most_in_flight = 0

    @contextmanager
    def running(self) -> Iterator["Simulator"]:
        app = Starlette(routes=[Route("/{path:path}", self._respond, methods=["POST"])])

        async def main(stop: asyncio.Event, on_ready: Callable[[], None]) -> None:
            self._stop = stop
            on_ready()
            await serve_http(app, listener, stop)

        with listen("127.0.0.1", 0) as listener, in_thread(main):
            self.url = url_of(listener)
            yield self

    async def _respond(self, request: Request) -> Response:
        path = request.url.path
        wire = next((wire for ending, wire in _WIRES.items() if path.endswith(ending)), None)
        if wire is None:
            return Response(status_code=404)
        try:
            call = wire.read(path, request.headers, await request.json())
        except ClientDisconnect:
            return Response(status_code=400)
        if self._keep_calls:
            self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.script(call)
            await self._delay(reply.delay_seconds)
        finally:
            self.in_flight -= 1
        if isinstance(reply, Completion):
            return Response(json.dumps(wire.write(call, reply)), 200, _LABEL, "application/json")
        body = json.dumps(wire.refuse(reply)) if reply.raw_body is None else reply.raw_body
        return Response(body, reply.status, {**_LABEL, **reply.headers}, "application/json")

    async def _delay(self, seconds: float) -> None:
        if seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), seconds)
