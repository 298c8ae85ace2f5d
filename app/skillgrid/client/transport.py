"""Requests, pages and event streams, whatever the route."""

import asyncio
import json
import os
import ssl
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from http import HTTPStatus
from typing import Any, Self, TypeVar

import httpx
from httpx_sse import EventSource
from pydantic import BaseModel

from skillgrid.client.errors import Unreachable, raise_for_problem
from skillgrid.client.paths import path_of
from skillgrid.client.replies import as_json, read_event, read_reply
from skillgrid.events.schemas import Event
from skillgrid.kit.problems import Problem
from skillgrid.kit.schema import Page
from skillgrid.outbound.addresses import is_loopback
from skillgrid.work.events import RunFinished

DEFAULT_URL = "http://127.0.0.1:8000"
# The server pings an idle stream every 15 seconds.
_TIMEOUT = httpx.Timeout(60, connect=5)
# Every run of a batch is planned before the reply comes.
_POST_TIMEOUT = httpx.Timeout(600, connect=5)
_PAUSE_SECONDS = 0.5
_PATIENCE_SECONDS = 60
_Shape = TypeVar("_Shape", bound=BaseModel)


class Transport:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Default to `SKILLGRID_SERVER`, or else the local server, and to `SKILLGRID_TOKEN`."""
        self.url = (url or os.environ.get("SKILLGRID_SERVER") or DEFAULT_URL).rstrip("/")
        token = (os.environ.get("SKILLGRID_TOKEN", "") if token is None else token).strip()
        if not _fits_a_header(token):
            raise Problem("invalid_token", "The token holds characters that no token has.")
        try:
            address = httpx.URL(self.url)
            self._http = httpx.AsyncClient(
                base_url=self.url,
                headers={"Authorization": f"Bearer {token}"} if token else {},
                timeout=_TIMEOUT,
                # A stream holds its connection, so a limit would leave further requests waiting.
                limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
                # A proxy in the environment cannot reach this machine's loopback.
                trust_env=not is_loopback(address.host),
                verify=_certificates_for(address),
            )
        except httpx.InvalidURL as error:
            raise Unreachable(self.url, error) from None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def _until_ended(self, path: str, timeout_seconds: float | None) -> None:
        async with asyncio.timeout(timeout_seconds):
            async for _ in self._follow(path, 0, _PATIENCE_SECONDS):
                pass

    def follow(
        self, run_or_job_id: str, /, *, after: int = 0, patience_seconds: float = _PATIENCE_SECONDS
    ) -> AsyncGenerator[Event, None]:
        """Yield each event of a run, a job or a batch, once and in order, until the last.

        This reconnects by itself, and raises Unreachable once the server has been away too long.
        """
        return self._follow(path_of(run_or_job_id), after, patience_seconds)

    async def _follow(
        self, path: str, after: int, patience_seconds: float
    ) -> AsyncGenerator[Event, None]:
        away_since = None
        while True:
            try:
                async with aclosing(await self._open_stream(path, after)) as response:
                    if response.status_code == HTTPStatus.NO_CONTENT:
                        return
                    away_since = None
                    async for sent in EventSource(response).aiter_sse():
                        after = int(sent.id or after)
                        if sent.data:
                            event = read_event(json.loads(sent.data))
                            yield event
                            if isinstance(event, RunFinished):
                                return
            except (Unreachable, httpx.TransportError) as error:
                away_since = away_since or time.monotonic()
                if time.monotonic() - away_since >= patience_seconds:
                    raise self._unreachable(error) from None
            await asyncio.sleep(_PAUSE_SECONDS)

    async def get(self, path: str, shape: type[_Shape], /, **query: Any) -> _Shape:
        return _read(await self.send("GET", path, query=query), shape)

    async def items(
        self, path: str, shape: type[_Shape], /, **query: Any
    ) -> AsyncGenerator[_Shape, None]:
        """Yield every item of a list, fetching a page at a time."""
        query = {"limit": 500, **query}
        while True:
            page = await self.get(path, Page[Any], **query)
            for item in page.items:
                yield read_reply(shape, item)
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    async def post(
        self,
        path: str,
        shape: type[_Shape],
        body: object = None,
        *,
        idempotency_key: str | None = None,
    ) -> _Shape:
        if idempotency_key and not _fits_a_header(idempotency_key):
            raise Problem("invalid_request", "An idempotency key must be printable ASCII.")
        headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        return _read(await self.send("POST", path, body=body, headers=headers), shape)

    async def patch(self, path: str, shape: type[_Shape], body: object) -> _Shape:
        return _read(await self.send("PATCH", path, body=body), shape)

    async def send(
        self,
        method: str,
        path: str,
        *,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> httpx.Response:
        """Send any request. A body of bytes goes as it is, and any other as JSON."""
        if not (body is None or isinstance(body, bytes)):
            # Escaped to ASCII, so that the server gets to name any character that it refuses.
            body = json.dumps(body, default=_as_json).encode()
            headers = {"Content-Type": "application/json", **(headers or {})}
        params = {name: value for name, value in (query or {}).items() if value is not None} or None
        request = self._http.build_request(
            method,
            path,
            content=body,
            headers=headers,
            params=params,
            timeout=_POST_TIMEOUT if method == "POST" else _TIMEOUT,
        )
        return await self._exchange(request, stream=False)

    async def _open_stream(self, path: str, after: int) -> httpx.Response:
        headers = {"Last-Event-ID": str(after)}
        request = self._http.build_request("GET", f"{path}/events", headers=headers)
        return await self._exchange(request, stream=True)

    async def _exchange(self, request: httpx.Request, *, stream: bool) -> httpx.Response:
        try:
            response = await self._transmit(request, stream=stream)
            try:
                await raise_for_problem(response, self.url)
            except BaseException:
                await response.aclose()
                raise
        except httpx.TransportError as error:
            raise self._unreachable(error) from None
        return response

    async def _transmit(self, request: httpx.Request, *, stream: bool) -> httpx.Response:
        if request.method == "GET" or "Idempotency-Key" in request.headers:
            # A proxy may close an idle connection just as it is used again.
            with suppress(httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
                return await self._http.send(request, stream=stream)
        return await self._http.send(request, stream=stream)

    def _unreachable(self, error: Exception) -> Unreachable:
        if isinstance(error, Unreachable):
            return error
        return Unreachable(self.url, str(error) or type(error).__name__)


def _read(response: httpx.Response, shape: type[_Shape]) -> _Shape:
    return read_reply(shape, response.json())


def _fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _as_json(value: object) -> Any:
    return dict(value) if isinstance(value, Mapping) else as_json(value)


def _certificates_for(address: httpx.URL) -> ssl.SSLContext | bool:
    """Loading them is slow, so where none can be needed, none is trusted."""
    is_plain = address.scheme == "http" and is_loopback(address.host)
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True
