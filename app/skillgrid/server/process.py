"""A Skillgrid process: the API, a worker, or both."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import structlog

from skillgrid.hosting import in_thread, listen, serve_http, url_of
from skillgrid.runs.feeds import Feeds
from skillgrid.runs.worker import work_on_runs
from skillgrid.server.app import create_app
from skillgrid.server.startup import open_services
from skillgrid.settings import Settings

log = structlog.get_logger(__name__)

_TIDYING_SECONDS = 8


async def run_process(
    settings: Settings,
    listener: socket.socket,
    stop: asyncio.Event,
    on_ready: Callable[[], None],
) -> None:
    url = url_of(listener)
    async with open_services(settings, stop, url) as services, asyncio.TaskGroup() as tasks:
        app = create_app()
        app.state.services, app.state.feeds = services, Feeds(services, tasks)
        tasks.create_task(serve_http(app, listener, stop))
        tasks.create_task(work_on_runs(services))
        log.info("process.started", url=url)
        on_ready()
        await stop.wait()
        services.signals.wake_all()


def run_until_signalled(
    settings: Settings, listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal() -> None:
            # Leaving at once is safe, as any crash is. It only wastes the calls in flight.
            patience_seconds = 0 if stop.is_set() else settings.drain_seconds + _TIDYING_SECONDS
            loop.call_later(patience_seconds, os._exit, 1)
            log.info("process.stopping")
            stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(on_signal))
        await run_process(settings, listener, stop, on_ready)

    asyncio.run(main())


@contextmanager
def background_server(settings: Settings) -> Iterator[str]:
    """A whole server in a thread, on a free loopback port. Gives its URL."""
    with listen("127.0.0.1", 0) as listener, in_thread(partial(run_process, settings, listener)):
        yield url_of(listener)
