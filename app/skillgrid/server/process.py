"""A Skillgrid process: the API, a worker, or both."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module

import structlog

from skillgrid.batches.handler import BatchHandler
from skillgrid.events.feeds import Feeds
from skillgrid.execution.handler import RunHandler
from skillgrid.jobs.handler import JobHandler
from skillgrid.kit.hosting import in_thread, listen, serve_http, url_of
from skillgrid.kit.logs import configure_logs
from skillgrid.kit.problems import Invalid
from skillgrid.outbound.addresses import is_loopback
from skillgrid.retention.clock import prune_at_intervals
from skillgrid.schedules.clock import fire_when_due
from skillgrid.schedules.ending import end_firing
from skillgrid.server.app import app_for
from skillgrid.server.folder import give_address
from skillgrid.server.startup import open_services
from skillgrid.services import Services
from skillgrid.settings import Settings
from skillgrid.webhooks.sender import work_on_deliveries
from skillgrid.work.handler import WorkHandlers
from skillgrid.work.schemas import WorkType
from skillgrid.work.worker import Worker

log = structlog.get_logger(__name__)

_TIDYING_SECONDS = 8
# A command with no worker has mostly ended by then, and would leave another with no server.
_BRIEF_COMMAND_SECONDS = 5
_HANDLERS: WorkHandlers = {
    WorkType.RUN: RunHandler(),
    WorkType.JOB: JobHandler(),
    WorkType.BATCH: BatchHandler(on_end=end_firing),
}


@dataclass(frozen=True)
class Process:
    settings: Settings
    listener: socket.socket | None
    api: bool = True
    """Whether to serve the API. If not, the listener serves only health and metrics."""
    worker: bool = True
    preload: bool = True
    """Whether to load LiteLLM and SciPy before anything needs them."""
    schedules: bool = True
    """Whether its worker fires the schedules that are due."""

    async def run(self, stop: asyncio.Event, on_ready: Callable[[], None]) -> None:
        url = url_of(self.listener) if self.listener else None
        async with open_services(self.settings, stop, url if self.worker else None) as services:
            await self._require_token_if_exposed(services)
            await self._require_local_mode_for_subscription(services)
            worker = Worker(services, _HANDLERS)
            async with asyncio.TaskGroup() as tasks:
                if self.listener:
                    app = app_for(services, Feeds(services, tasks), worker, api=self.api)
                    tasks.create_task(serve_http(app, self.listener, stop))
                if self.worker:
                    tasks.create_task(worker.consume_queue())
                    tasks.create_task(work_on_deliveries(services))
                    tasks.create_task(prune_at_intervals(services))
                if self.worker and self.schedules:
                    tasks.create_task(fire_when_due(services))
                if self.preload:
                    tasks.create_task(services.call_pool())
                    # Or the first trial to end would hold up the others while it loaded.
                    tasks.create_task(asyncio.to_thread(import_module, "scipy.special"))
                log.info("process.started", url=url, api=self.api, worker=self.worker)
                on_ready()
                await self._share_folder_until(stop, url)
                services.signals.wake_all()

    async def _share_folder_until(self, stop: asyncio.Event, url: str | None) -> None:
        """Have other commands on the data folder use this server only while it is there to stay."""
        if self.settings.database_url:
            await stop.wait()
            return
        if not self.worker:
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _BRIEF_COMMAND_SECONDS)
            if stop.is_set():
                return
            give_address(self.settings.data_dir, url)
        await stop.wait()
        give_address(self.settings.data_dir, None)

    def run_until_signalled(self, on_ready: Callable[[], None]) -> None:
        if self.settings.database_url is None and not (self.api and self.worker):
            raise Invalid(
                "postgres_required",
                "The API and workers can run apart only on Postgres, which holds their queue."
                " Set SKILLGRID_DATABASE_URL, or use plain `skillgrid serve`.",
            )
        asyncio.run(self._with_signals(on_ready))

    async def _with_signals(self, on_ready: Callable[[], None]) -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal() -> None:
            # Leaving at once is safe, as any crash is. It only wastes the calls in flight.
            patience = 0 if stop.is_set() else self.settings.drain_seconds + _TIDYING_SECONDS
            loop.call_later(patience, os._exit, 1)
            log.info("process.stopping")
            stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(on_signal))
        await self.run(stop, on_ready)

    async def _require_local_mode_for_subscription(self, services: Services) -> None:
        why = services.subscriptions.why_off(local_mode=await services.access.local_mode())
        if self.settings.subscription and why:
            raise Invalid("subscription_off", why)

    async def _require_token_if_exposed(self, services: Services) -> None:
        exposed = self.api and self.listener and not is_loopback(self.listener.getsockname()[0])
        if exposed and await services.access.local_mode():
            raise Invalid(
                "token_required",
                "With no token, anyone who can reach the server could spend your money, so it"
                " listens only on loopback. Run `skillgrid token create` first.",
            )


@contextmanager
def background_server(settings: Settings, *, worker: bool = True) -> Iterator[str]:
    """Run a server in a thread, on a free loopback port, and yield its URL.

    It fires no schedule: a command must not spend money that it was not asked to.
    """
    with (
        listen("127.0.0.1", 0) as listener,
        in_thread(Process(settings, listener, worker=worker, preload=worker, schedules=False).run),
    ):
        yield url_of(listener)


@contextmanager
def command_server(settings: Settings, *, worker: bool) -> Iterator[str]:
    """Run a background server that logs to the data folder, and not among a command's output."""
    with (settings.data_dir / "cli.log").open("a") as log_file:
        configure_logs("warning", log_file)
        try:
            with background_server(settings, worker=worker) as url:
                yield url
        except ExceptionGroup:
            # One of its tasks broke down, and a warm server has no terminal to say so in.
            log.exception("process.crashed")
            raise
