"""A running Skillgrid, and the things that can happen to it."""

import resource
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tests.support import postgres
from tests.support.client import Client
from tests.support.processes import Process

Spawn = Callable[..., Process]

_HEARTBEAT_SECONDS = 1
_SETTINGS = {
    "heartbeat_timeout_seconds": _HEARTBEAT_SECONDS,
    "drain_seconds": 0.1,
    "retry_base_seconds": 0.02,
    "call_timeout_seconds": 3,
}
_FILL_THE_DISK = """
    CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END $$;
    CREATE TRIGGER no_space BEFORE INSERT OR UPDATE OR DELETE ON calls EXECUTE FUNCTION no_space()
"""


class Service:
    """One process that serves and works. With no `database_url`, it is on SQLite."""

    def __init__(self, spawn: Spawn, database_url: str | None) -> None:
        self._spawn = spawn
        self._database_url = database_url
        self._start()

    def _start(self) -> None:
        self._process = self._spawn(
            "serve", "--port", "0", database_url=self._database_url, **_SETTINGS
        )
        self.api: Client = self._process.client()

    def limit_month(self, limit_usd: float) -> None:
        arguments = ("project", "limit", "default", f"{limit_usd:.6f}")
        command = self._spawn(*arguments, database_url=self._database_url)
        assert command.popen.wait(60) == 0, command.output

    def replace(self, how: signal.Signals) -> None:
        self._process.popen.send_signal(how)
        self._process.popen.wait(60)
        self.api.close()
        self._start()

    def freeze(self) -> None:
        """Stop the process for a while. On Postgres, another takes its work before it wakes."""
        frozen = self._process
        frozen.popen.send_signal(signal.SIGSTOP)
        if self._database_url:
            self.api.close()
            self._start()
        time.sleep(2.5 * _HEARTBEAT_SECONDS)
        frozen.popen.send_signal(signal.SIGCONT)
        if frozen is not self._process:
            time.sleep(0.5)
            frozen.kill()

    @contextmanager
    def full_disk(self) -> Iterator[None]:
        if self._database_url:
            postgres.execute(self._database_url, _FILL_THE_DISK)
            yield
            postgres.execute(self._database_url, "DROP FUNCTION no_space CASCADE")
            return
        process = self._process
        _, hard = before = resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, (0, hard))
        yield
        if process.popen.poll() is None:
            resource.prlimit(process.popen.pid, resource.RLIMIT_FSIZE, before)

    def kill(self) -> None:
        self._process.kill()
