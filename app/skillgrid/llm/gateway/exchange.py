"""The HTTP exchange of a call. LiteLLM makes the request, and we send it, once."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import aiohttp
import httpx
import litellm
from litellm.caching.llm_caching_handler import LLMClientCache
from litellm.llms.custom_httpx.http_handler import (
    AsyncHTTPHandler,
    blocked_cookie_jar,
    get_ssl_configuration,
    get_ssl_verify,
)

from skillgrid.kit.stages import next_stage
from skillgrid.outbound.addresses import AddressRefused, Reach
from skillgrid.outbound.sessions import Outbound, Tls, ca_bundle

_BEFORE_SENDING = (
    AddressRefused,
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
    aiohttp.NonHttpUrlClientError,
)


@dataclass
class Exchange:
    outbound: Outbound
    reach: Reach | None
    """None for an address that the operator chose."""
    rewrite: Callable[[httpx.Request], httpx.Request] | None = None
    """Makes the request that is sent from LiteLLM's."""
    may_have_left: bool = False
    response: httpx.Response | None = None
    error: Exception | None = None

    @contextmanager
    def carrying(self) -> Iterator[None]:
        """Carry whatever LiteLLM sends from within the block."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    async def send(self, request: httpx.Request) -> httpx.Response:
        is_own_https = self.reach is None and request.url.scheme == "https"
        tls = _own_tls() if is_own_https else None
        is_sign_in = "form-urlencoded" in request.headers.get("content-type", "")
        if request.method != "POST" or is_sign_in:
            return await self.outbound.fetch(self.reach, request, tls)
        # LiteLLM resends after some refusals. It then gets the first outcome again.
        if not (self.may_have_left or self.error):
            request = self.rewrite(request) if self.rewrite else request
            self.may_have_left = True
            try:
                self.response = await self.outbound.fetch(self.reach, request, tls)
            except Exception as error:
                self.may_have_left = not isinstance(error, _BEFORE_SENDING)
                self.error = error
            await next_stage()
        if self.response is None:
            raise httpx.ReadError("The call has no reply.")
        return self.response


_current: ContextVar[Exchange] = ContextVar("exchange")


def _own_tls() -> Tls:
    """Return LiteLLM's choice, by SSL_VERIFY and SSL_CERT_FILE, or else REQUESTS_CA_BUNDLE."""
    verify = get_ssl_verify()
    tls: Tls = get_ssl_configuration((ca_bundle() or True) if verify is True else verify)
    return tls


_parsed = lru_cache(maxsize=256)(httpx.URL)


class _Transport(httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await _current.get().send(request)
        # A copy, as a client takes a response over and closes it.
        return httpx.Response(
            response.status_code, headers=response.headers, content=response.content
        )


class _Client(httpx.AsyncClient):
    """Hands a plain request to the exchange, past httpx's logins, redirects and cookies."""

    def build_request(self, method: str, url: httpx.URL | str, **options: Any) -> httpx.Request:
        return super().build_request(method, _parsed(url), **options)

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        needs_httpx = request.url.userinfo or options.get("auth") or options.get("stream")
        if needs_httpx or options.get("follow_redirects") is True:
            return await super().send(request, **options)
        response = await _current.get().send(request)
        response.request = request
        return response


class _Handler(AsyncHTTPHandler):  # type: ignore[misc]
    # Without the wrapper that starts a task to log how long each request took.
    post = AsyncHTTPHandler.post.__wrapped__


class _ClientCache(LLMClientCache):  # type: ignore[misc]
    """LiteLLM's store of HTTP clients, which holds only ours while a call is being carried."""

    def get_cache(self, key: Any, **options: Any) -> Any:
        if str(key).startswith("async_httpx_client") and _current.get(None) is not None:
            return HANDLER
        return super().get_cache(key, **options)


_TRANSPORT = _Transport()
# The client is shared by all projects, so it must keep no cookie.
_CLIENT = _Client(transport=_TRANSPORT, cookies=blocked_cookie_jar(), trust_env=False)
HANDLER = _Handler(client=_CLIENT, transport=_TRANSPORT, follow_redirects=False)


def take_over_http() -> None:
    """Make every route of LiteLLM's send through us. Several ignore its `client` argument."""
    litellm.in_memory_llm_clients_cache = _ClientCache()
    # Azure's chat route goes through OpenAI's SDK, which takes this client.
    litellm.aclient_session = _CLIENT
    # The other routes skip the SDK, which would only add to a call's CPU.
    os.environ.setdefault("EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER", "true")
