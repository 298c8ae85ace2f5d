"""HTTP sessions. One with a reach checks the very address it connects to, and is not redirected."""

import os
import socket
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cache, lru_cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from yarl import URL

from skillgrid import __version__
from skillgrid.outbound.addresses import AddressRefused, Reach

Tls = ssl.SSLContext | bool

_LARGEST_REPLY = 32 * 1024 * 1024
# Many servers close an idle connection after 5 s, and a request that meets that may have been read.
_IDLE_SECONDS = 4
# aiohttp sets these itself, and undoes the compression that it negotiates.
_OWN_HEADERS = ("accept-encoding", "host")
_PROXY_VARIABLES = (
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
)


class _Refused(OSError):
    """A refused address. It is an OSError, so that aiohttp goes on to the name's next address."""


class Outbound:
    """One HTTP session for each reach, opened when it is first used.

    A reach of None is for an address that the operator chose. Nothing here has a time limit, but
    for connecting. Requests raise AddressRefused or aiohttp.ClientError.
    """

    def __init__(self) -> None:
        self._sessions: dict[Reach | None, aiohttp.ClientSession] = {}

    def post(
        self, reach: Reach, url: str, body: bytes, headers: Mapping[str, str]
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        return self._request(reach, "POST", URL(url), None, data=body, headers=headers)

    async def fetch(
        self, reach: Reach | None, request: httpx.Request, tls: Tls | None = None
    ) -> httpx.Response:
        """Send a request of httpx's, which LiteLLM speaks, and read the whole response."""
        # Encoded as it is, since Bedrock's signature covers the path.
        url = URL(str(request.url), encoded=True)
        headers = {k: value for k, value in request.headers.items() if k not in _OWN_HEADERS}
        body, received = await request.aread() or None, bytearray()
        sending = self._request(reach, request.method, url, tls, data=body, headers=headers)
        async with sending as response:
            async for chunk in response.content.iter_any():
                received += chunk
                if len(received) > _LARGEST_REPLY:
                    raise aiohttp.ClientPayloadError(f"The reply is over {_LARGEST_REPLY:,} bytes.")
        kept = [pair for pair in response.raw_headers if pair[0].lower() != b"content-encoding"]
        whole = httpx.Response(response.status, headers=kept, content=bytes(received))
        # httpx would find the same, with a parser of e-mail.
        if response.headers.get("content-type") == "application/json":
            whole.encoding = "utf-8"
        return whole

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    @asynccontextmanager
    async def _request(
        self, reach: Reach | None, method: str, url: URL, tls: Tls | None, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        # A proxy would resolve the name itself, out of our sight.
        proxy = _proxy_for(url) if reach in (None, Reach.ANYWHERE) else None
        if tls is None:
            bundle = ca_bundle() if url.scheme == "https" else None
            tls = _trusting(bundle) if bundle else True
        try:
            async with self._session(reach).request(
                method, url, allow_redirects=reach is None, proxy=proxy, ssl=tls, **options
            ) as response:
                yield response
        except aiohttp.ClientConnectorError as error:
            if _Refused.__name__ in str(error.os_error):
                raise AddressRefused from None
            raise

    def _session(self, reach: Reach | None) -> aiohttp.ClientSession:
        def open_socket(target: aiohttp.AddrInfoType) -> socket.socket:
            family, kind, protocol, _, address = target
            if reach and not reach.allows(address[0]):
                # Named, because several failures reach us merged into one message.
                raise _Refused(_Refused.__name__)
            return socket.socket(family, kind, protocol)

        if reach not in self._sessions:
            self._sessions[reach] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    limit=0, keepalive_timeout=_IDLE_SECONDS, socket_factory=open_socket
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": f"skillgrid/{__version__}"},
                timeout=aiohttp.ClientTimeout(sock_connect=30),
            )
        return self._sessions[reach]


def ca_bundle() -> str | None:
    """Return the file of certificates that the environment says to trust, if there is one."""
    paths = (os.getenv(name, "") for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"))
    return next(filter(os.path.isfile, paths), None)


@cache
def _trusting(bundle: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=bundle)


def _proxy_for(url: URL) -> str | None:
    variables = tuple(map(os.environ.get, _PROXY_VARIABLES))
    return _find_proxy(url.scheme, url.host_port_subcomponent or "", variables)


@lru_cache(maxsize=256)
def _find_proxy(scheme: str, host: str, _variables: tuple[str | None, ...]) -> str | None:
    """This reads the whole environment, so its answer is kept until the usual variables change."""
    proxy = getproxies().get(scheme)
    if not proxy or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
