"""A response whose headers leave before its reply is known, since programs give up on silence."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from skillgrid.kit.tasks import alongside
from skillgrid.llm.bridge.routes import Writer
from skillgrid.llm.readers.reading import JsonObject

KEEP_ALIVE_SECONDS = 10.0


class WaitingResponse:
    """Its methods raise ConnectionError once the client has gone."""

    def __init__(self, request: web.BaseRequest, writer: Writer, *, streams: bool) -> None:
        kind = "text/event-stream" if streams else "application/json"
        self.http = web.StreamResponse(headers={"Content-Type": kind})
        self._request = request
        self._writer = writer
        self._streams = streams

    @asynccontextmanager
    async def kept_alive(self) -> AsyncIterator[None]:
        await self.http.prepare(self._request)
        async with alongside(self._keep_alive()):
            yield

    def require_client(self) -> None:
        if self._request.transport is None:
            raise ConnectionResetError

    async def send(self, reply: JsonObject) -> None:
        if self._streams:
            await self.http.write(b"".join(map(_event, self._writer.events(reply))))
        else:
            await self.http.write(json.dumps(reply).encode())

    async def fail(self, message: str) -> None:
        """End as an error. The status has been sent, so the body is left unfinished as well."""
        if self._streams:
            await self.http.write(_event(self._writer.error_event(message)))
        else:
            await self.http.write(json.dumps(self._writer.error(502, message)).encode())
        if transport := self._request.transport:
            transport.close()

    async def _keep_alive(self) -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
                await self.http.write(self._writer.KEEP_ALIVE if self._streams else b"\n")


def _event(data: JsonObject) -> bytes:
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()
