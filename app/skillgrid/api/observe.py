"""The middleware that gives each request an id and a log line, and answers for its crash."""

import time

import structlog
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skillgrid.api.errors import render
from skillgrid.kit import metrics
from skillgrid.storage.columns import new_id

log = structlog.get_logger(__name__)


class ObserveRequests:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id, started, status = new_id("req"), time.perf_counter(), None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-Id"] = request_id
            await send(message)

        with structlog.contextvars.bound_contextvars(request_id=request_id):
            try:
                await self._app(scope, receive, send_with_id)
            except ClientDisconnect:
                pass
            except Exception as error:
                response = render(error)
                if status is None:
                    await response(scope, receive, send_with_id)
            seconds = time.perf_counter() - started
            # Labelled by template, and only where one matched, so that labels stay few.
            route = getattr(scope.get("route"), "path", None)
            method = scope["method"] if route and status != 405 else "other"
            metrics.REQUEST_SECONDS.labels(method, route or "other", status).observe(seconds)
            # The query string is left out: it may hold a stream token.
            log.info(
                "request.finished",
                method=scope["method"],
                path=scope["path"],
                status=status,
                duration_ms=round(seconds * 1000),
            )
        return None
