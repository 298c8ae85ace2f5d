"""Serving an ASGI application: on a socket of our own, and if need be in a thread."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from skillgrid.kit.problems import Invalid
from skillgrid.kit.tasks import alongside

_CLOSING_SECONDS = 5
_BACKLOG = 2048
_LARGEST_HEAD_BYTES = 2**20
# Longer than clients and proxies keep an idle connection, or it may close under their next request.
_KEEP_ALIVE_SECONDS = 125

Main = Callable[[asyncio.Event, Callable[[], None]], Awaitable[None]]
"""A coroutine that calls the function once it is ready, and runs until the event is set."""


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        detail = (
            f"Cannot listen on {host} port {port}: {error.strerror}. Choose another with --port."
        )
        raise Invalid("cannot_listen", detail) from None
    # Connections inherit this. Without it, a reply in two writes waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def allow_many_sockets() -> None:
    """Raise the limit on open files, as the usual 1,024 is under what streams may need."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    if ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """It stops at once if it is idle. uvicorn's own takes 0.2 s, which every command would wait."""

    def __init__(self, config: uvicorn.Config, stop: asyncio.Event) -> None:
        super().__init__(config)
        self._stop = stop

    async def main_loop(self) -> None:
        async with alongside(super().main_loop()):
            await self._stop.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.server_state.connections or self.server_state.tasks:
            await super().shutdown(sockets)
        for server in self.servers:
            server.close()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would end the process on SIGTERM before our workers had handed over.
        yield


class _BoundedProtocol(HttpToolsProtocol):
    """uvicorn would keep any amount of headers, before the application could refuse them."""

    _head_bytes: int | None = None

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > _LARGEST_HEAD_BYTES:
                self.send_400_response("The address and the headers are over 1 MiB.")


async def serve_http(app: ASGIApp, listener: socket.socket, stop: asyncio.Event) -> None:
    config = uvicorn.Config(
        app,
        http=_BoundedProtocol,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_CLOSING_SECONDS,
    )
    await _Server(config, stop).serve([listener])


@contextmanager
def in_thread(main: Main) -> Iterator[None]:
    """Run `main` in a thread during the block. Raises whatever stops it from getting ready."""
    ready: Future[Callable[[], object]] = Future()
    ended: Future[None] = Future()

    async def run() -> None:
        stop = asyncio.Event()
        request_stop = partial(asyncio.get_running_loop().call_soon_threadsafe, stop.set)
        await main(stop, lambda: ready.set_result(request_stop))

    def target() -> None:
        try:
            asyncio.run(run())
            ended.set_result(None)
        except BaseException as error:
            if ready.done():
                ended.set_exception(error)
            else:
                ready.set_exception(error)

    threading.Thread(target=target, daemon=True).start()
    stop = ready.result()
    try:
        yield
    finally:
        with suppress(RuntimeError):  # Its loop has closed already.
            stop()
        ended.result()
