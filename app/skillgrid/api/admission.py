"""What every request passes before a byte of its body is read."""

import re
import time
from collections import Counter
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from skillgrid.api.errors import render
from skillgrid.kit.problems import Forbidden, TooMany, Unauthorized
from skillgrid.outbound.addresses import is_loopback
from skillgrid.projects.access import Principal
from skillgrid.services import Services

_EVENTS_PATH = re.compile(r"/v1/(?:runs|jobs|batches)/([^/]+)/events")


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._limit = per_minute
        self._minute = 0
        self._requests: Counter[object] = Counter()

    def count(self, who: object) -> None:
        minute, second = divmod(int(time.time()), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[who] += 1
        if self._requests[who] > self._limit:
            detail = f"Over {self._limit:,} requests a minute (SKILLGRID_MAX_REQUESTS_PER_MINUTE)."
            raise TooMany("rate_limited", detail, retry_after_seconds=60 - second)


class AdmitRequests:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._admit(Request(scope))
        except Exception as error:
            # Answered here, inside the CORS layer, so that a browser can read why.
            await render(error)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _admit(self, request: Request) -> None:
        services: Services = request.state.services
        refusal = _refusal_if_foreign(request, services.settings.cors_origins)
        if refusal and await services.access.local_mode():
            raise refusal
        if not request.scope["path"].startswith("/v1/"):
            return
        rate_limit: RateLimit = request.state.rate_limit
        try:
            request.state.principal = principal = await _authenticate(request, services)
        except Unauthorized:
            rate_limit.count(("address", request.client and request.client.host))
            raise
        rate_limit.count(principal.project_id)


async def _authenticate(request: Request, services: Services) -> Principal:
    events = _EVENTS_PATH.fullmatch(request.scope["path"])
    if events and (stream_token := request.query_params.get("token")):
        return await services.access.by_stream_token(stream_token, run_id=events[1])
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return await services.access.by_token(token.strip() if scheme.lower() == "bearer" else None)


def _refusal_if_foreign(request: Request, trusted_origins: list[str]) -> Forbidden | None:
    """Return the refusal for a request from another host or origin.

    Without tokens, this is all that keeps a web page from spending the user's money.
    """
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    hostname = None
    with suppress(ValueError):
        hostname = urlsplit(f"//{host}").hostname
    if not is_loopback(hostname or ""):
        detail = "With no token created, Skillgrid answers only as localhost or 127.0.0.1."
        return Forbidden("foreign_host", detail)
    if origin not in (None, f"http://{host}", *(set(trusted_origins) - {"*"})):
        detail = "With no token created, another page's origin must be in SKILLGRID_CORS_ORIGINS."
        return Forbidden("foreign_origin", detail)
    return None
