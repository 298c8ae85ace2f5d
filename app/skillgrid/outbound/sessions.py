"""HTTP sessions that check the very address they connect to, and follow no redirects."""

import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import aiohttp
import httpx

from skillgrid import __version__
from skillgrid.outbound.addresses import AddressRefused, Reach

_LARGEST_REPLY = 32 * 1024 * 1024


class _Refused(OSError):
    """A refused address. It is an OSError, so that aiohttp goes on to the name's next address."""


class Outbound:
    """One HTTP session for each reach, opened when it is first used."""

    def __init__(self) -> None:
        self._sessions: dict[Reach, aiohttp.ClientSession] = {}

    @asynccontextmanager
    async def post(
        self, reach: Reach, url: str, body: bytes, headers: Mapping[str, str]
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Post, with no time limit. Raises AddressRefused or aiohttp.ClientError."""
        try:
            request = self._session(reach).post(
                url, data=body, headers=headers, allow_redirects=False
            )
            async with request as response:
                yield response
        except aiohttp.ClientConnectorError as error:
            if _Refused.__name__ in str(error.os_error):
                raise AddressRefused from None
            raise

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _session(self, reach: Reach) -> aiohttp.ClientSession:
        def open_socket(target: aiohttp.AddrInfoType) -> socket.socket:
            family, kind, protocol, _, address = target
            if not reach.allows(address[0]):
                # Named, because several failures reach us merged into one message.
                raise _Refused(_Refused.__name__)
            return socket.socket(family, kind, protocol)

        if reach not in self._sessions:
            self._sessions[reach] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, socket_factory=open_socket),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": f"skillgrid/{__version__}"},
                timeout=aiohttp.ClientTimeout(sock_connect=30),
                # A proxy would resolve the name itself, out of our sight.
                trust_env=reach is Reach.ANYWHERE,
            )
        return self._sessions[reach]


class GuardedTransport(httpx.AsyncBaseTransport):
    """A transport that lets LiteLLM, which speaks httpx, post through a guarded session."""

    def __init__(self, outbound: Outbound, reach: Reach) -> None:
        self._outbound = outbound
        self._reach = reach

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        # aiohttp negotiates and undoes compression itself.
        headers = {
            name: value for name, value in request.headers.items() if name != "accept-encoding"
        }
        sent, received = await request.aread(), bytearray()
        async with self._outbound.post(self._reach, str(request.url), sent, headers) as response:
            async for chunk in response.content.iter_any():
                received += chunk
                if len(received) > _LARGEST_REPLY:
                    raise httpx.ReadError(f"The reply is over {_LARGEST_REPLY:,} bytes.")
        kept = [pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"]
        return httpx.Response(response.status, headers=kept, content=bytes(received))
