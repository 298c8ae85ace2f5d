"""HTTP on a socket that an untrusted sandbox can reach."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import structlog
from aiohttp import web

log = structlog.get_logger(__name__)

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

# Each is a file descriptor of the server's, which the sandbox's own limits do not count.
_MOST_CONNECTIONS = 64
_PAUSE_SECONDS = 0.05

# aiohttp logs a traceback for each malformed request, with which a sandbox could fill the log.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


@asynccontextmanager
async def serving(listener: socket.socket, handler: Handler) -> AsyncIterator[None]:
    """Serve until the block ends. Then cancel and await the handlers, and cut every connection."""
    handling: set[asyncio.Task[object]] = set()

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        task = asyncio.current_task()
        assert task is not None
        if accepting.cancelling():
            return web.Response(status=503)
        handling.add(task)
        try:
            return await handler(request)
        except Exception:
            log.exception("bridge.crashed")
            raise
        finally:
            handling.discard(task)

    server = web.Server(handle, logger=_SILENT, access_log=None, auto_decompress=False)
    accepting = asyncio.create_task(_accept(listener, server))
    try:
        yield
    finally:
        tasks = [accepting, *handling]
        for task in tasks:
            task.cancel()
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _accept(listener: socket.socket, server: web.Server) -> None:
    loop = asyncio.get_running_loop()
    listener.setblocking(False)
    while True:
        try:
            if len(server.connections) < _MOST_CONNECTIONS:
                connection, _ = await loop.sock_accept(listener)
                await loop.connect_accepted_socket(server, connection)
            else:
                await asyncio.sleep(_PAUSE_SECONDS)
        except OSError:  # The client has gone already, or the process has no descriptor left.
            await asyncio.sleep(_PAUSE_SECONDS)
