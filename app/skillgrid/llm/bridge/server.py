"""The bridge: it admits a program's request, waits its turn, asks, and answers."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import structlog
from aiohttp import web

from skillgrid.kit.text import clip
from skillgrid.llm.bridge import replies
from skillgrid.llm.bridge.bodies import LARGEST_BODY_BYTES, parse_body
from skillgrid.llm.bridge.connections import serving
from skillgrid.llm.bridge.history import History
from skillgrid.llm.bridge.replies.answer import Answer
from skillgrid.llm.bridge.requests.call import Call
from skillgrid.llm.bridge.response import WaitingResponse
from skillgrid.llm.bridge.routes import Route, route_at
from skillgrid.llm.bridge.rules import BridgeRules, Refused
from skillgrid.llm.faults import CallFailed
from skillgrid.llm.messages import Ask, Request
from skillgrid.llm.readers.reading import text_at

log = structlog.get_logger(__name__)

MOST_REFUSALS = 20
MOST_WAITING = 32
_MOST_WAITING_BYTES = 2 * LARGEST_BODY_BYTES
_LONGEST_REFUSAL = 300
_READ_SECONDS = 60


class Bridge:
    def __init__(self, rules: BridgeRules, ask: Ask) -> None:
        self.refusals: list[str] = []
        """What was refused and why: the latest, each once."""
        self._rules = rules
        self._ask = ask
        self._history = History()
        self._asking = asyncio.Lock()
        self._waiting_bytes: list[int] = []

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        if http.method != "POST":  # Programs check their connection, and look for lists of models.
            return web.Response(status=200 if http.method == "HEAD" else 404)
        route = route_at(http.path)
        try:
            if route is None:
                path = self._rules.quoted(http.path)
                raise Refused(f"The request was for {path}, which is not a model call.", 404)
            self._rules.check_key(_key_in(http))
            with self._place_for(_size_of(http)):
                return await self._respond(http, route)
        except Refused as refused:
            writer = route.writer if route else replies.anthropic
            error = writer.error(refused.status, self._note(refused))
            return web.json_response(error, status=refused.status)

    async def _respond(self, http: web.BaseRequest, route: Route) -> web.StreamResponse:
        body = parse_body(await _read(http))
        self._rules.check_model(route.model or text_at(body, "model"))
        call = route.read(body, http.headers)
        if route.only_counts:
            tokens = self._request_for(call).likely_input_tokens
            return web.json_response(route.writer.token_count(tokens))
        if not call.messages:
            raise Refused("The request had no messages.")
        streams = body.get("stream") is True if route.streams is None else route.streams
        response = WaitingResponse(http, route.writer, streams=streams)
        with suppress(ConnectionError):
            try:
                async with response.kept_alive(), self._asking:
                    # A call is not begun for a client that has gone, but one begun is finished.
                    response.require_client()
                    answer = await self._answer(call)
            except _NoAnswer as failure:
                await response.fail(str(failure))
            else:
                await response.send(route.writer.whole(answer))
        return response.http

    async def _answer(self, call: Call) -> Answer:
        request = self._request_for(call)
        try:
            reply = await self._ask(request)
            if reply.finish == "broken":
                reply.require_complete()
        except CallFailed as failure:
            # The detail may quote the provider, and nothing of the account belongs in a sandbox.
            raise _NoAnswer(f"The model call failed: {failure.fault.code}.") from None
        except Exception as error:
            log.info("bridge.call_ended", error=type(error).__name__)
            raise _NoAnswer("The model call was stopped.") from None
        calls = self._history.give(reply)
        return Answer(reply, calls, call, self._rules.model, request.likely_input_tokens)

    def _request_for(self, call: Call) -> Request:
        most = self._rules.max_output_tokens
        return Request(
            messages=self._history.restored(call.messages),
            max_output_tokens=min(most, call.native.output_limit or most),
            tools=call.tools,
            parameters=self._rules.parameters,
            native=call.native,
        )

    @contextmanager
    def _place_for(self, size_bytes: int) -> Iterator[None]:
        waiting = self._waiting_bytes
        if len(waiting) >= MOST_WAITING or sum(waiting) + size_bytes > _MOST_WAITING_BYTES:
            raise Refused("Too many requests, or too large ones, were waiting already.", 429)
        waiting.append(size_bytes)
        try:
            yield
        finally:
            waiting.remove(size_bytes)

    def _note(self, refused: Refused) -> str:
        why = clip(str(refused).replace(self._rules.key, "[key]"), _LONGEST_REFUSAL)
        others = [each for each in self.refusals if each != why]
        self.refusals[:] = [*others, why][-MOST_REFUSALS:]
        return why


class _NoAnswer(Exception):
    """Its text is what the program is told."""


@asynccontextmanager
async def open_bridge(
    listener: socket.socket, rules: BridgeRules, ask: Ask
) -> AsyncIterator[Bridge]:
    """Serve on the socket. After the block no `ask` is under way, and no connection is open."""
    bridge = Bridge(rules, ask)
    async with serving(listener, bridge.handle):
        yield bridge


def _key_in(http: web.BaseRequest) -> str:
    bearer = http.headers.get("authorization", "").removeprefix("Bearer ")
    own_header = http.headers.get("x-api-key") or http.headers.get("x-goog-api-key")
    return own_header or bearer or http.query.get("key", "")


def _size_of(http: web.BaseRequest) -> int:
    if http.headers.get("content-encoding", "identity") != "identity":
        raise Refused("The request's body was compressed.", 415)
    if http.content_length is None:
        raise Refused("The request did not say how long its body was.", 411)
    if http.content_length > LARGEST_BODY_BYTES:
        raise Refused(f"The request's body was over {LARGEST_BODY_BYTES:,} bytes.", 413)
    return http.content_length


async def _read(http: web.BaseRequest) -> bytes:
    try:
        async with asyncio.timeout(_READ_SECONDS):
            return await http.content.read()
    except (TimeoutError, ConnectionError):
        raise Refused("The request's body did not arrive whole.", 408) from None
