"""A command's server: the one named, the one that has the data folder, or one of its own."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from skillgrid.cli.terminal import console, warn
from skillgrid.client import Client, Unreachable
from skillgrid.events.schemas import Event
from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.runs.schemas import Run
from skillgrid.server.folder import FolderInUse, create_folder, require_free
from skillgrid.settings import Settings, load_settings
from skillgrid.warm.control import warm_server

_PATIENCE_SECONDS = 60
_PAUSE_SECONDS = 0.2


class Session:
    def __init__(
        self,
        stack: ExitStack,
        url: str | None,
        settings: Settings | None,
        worker: bool,
        subscription: bool,
    ) -> None:
        self._stack = stack
        self._settings = settings
        self._worker = worker
        self._subscription = subscription
        self._borrowed = False
        self._is_warm = False
        self.api = Client(url) if url else self._local_api()
        self.stays_up = bool(url) or self._borrowed
        stack.callback(lambda: self.api.close())

    @property
    def _may_lose_server(self) -> bool:
        """Whether it is in another process on this machine, which may leave or be killed."""
        return self._borrowed or self._is_warm

    def follow(self, work_id: str) -> Iterator[Event]:
        """Yield every event once, across dropped connections and restarts of the server."""
        after = 0
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while self._may_lose_server:
            try:
                for event in self.api.follow(work_id, after=after, patience_seconds=0):
                    yield event
                    after = event.number
                    give_up_at = time.monotonic() + _PATIENCE_SECONDS
                return
            except Unreachable:
                if time.monotonic() > give_up_at:
                    raise
                # If the server has left, whoever has the folder next resumes the run.
                time.sleep(_PAUSE_SECONDS)
                self.find_server_again()
        yield from self.api.follow(work_id, after=after)

    def find_server_again(self) -> None:
        """Replace a server that has left."""
        if not self._may_lose_server:
            return
        try:
            self.api.send("GET", "/healthz")
        except Unreachable:
            self.api.close()
            self.api = self._local_api()

    def _local_api(self) -> Client:
        settings = self._settings or load_settings(subscription=self._subscription)
        create_folder(settings.data_dir)
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                self._borrowed = self._is_warm = False
                api = Client(self._start_server(settings))
                if self._worker:
                    _warn_of_unfinished_runs(api)
                return api
            except FolderInUse as in_use:
                if in_use.url:
                    self._borrowed = True
                    return Client(in_use.url)
                if time.monotonic() > give_up_at:
                    raise
            time.sleep(_PAUSE_SECONDS)

    def _start_server(self, settings: Settings) -> str:
        """Return the URL of a server for this command alone. Raise FolderInUse."""
        if settings.database_url is None:
            require_free(settings.data_dir)
        # A warm server knows only the settings that are in the environment.
        if self._settings is None and (
            url := self._stack.enter_context(warm_server(settings, worker=self._worker))
        ):
            self._is_warm = True
            return url
        # Imported here, so that a command that has a server loads no server code.
        from skillgrid.server.process import command_server

        return self._stack.enter_context(command_server(settings, worker=self._worker))


def _warn_of_unfinished_runs(api: Client) -> None:
    for run in api.items("/v1/runs", Run, status=[status.value for status in ACTIVE_STATUSES]):
        warn(console(stderr=True), f"{run.id} is unfinished, and goes on while this command runs.")


@contextmanager
def open_session(
    url: str | None,
    settings: Settings | None = None,
    *,
    worker: bool = False,
    subscription: bool = False,
) -> Iterator[Session]:
    """Find a server. `worker` says whether one of our own should carry out runs."""
    with ExitStack() as stack:
        yield Session(stack, url, settings, worker, subscription)
