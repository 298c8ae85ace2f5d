"""A server that one test after another uses, each finding it as new."""

import sqlite3
from contextlib import ExitStack, closing, contextmanager

from prometheus_client import REGISTRY

from skillgrid.server.process import background_server
from tests.support import postgres
from tests.support.client import Client


class SharedServer:
    """A server whose database is put back after each test.

    If a test leaves anything in the server's memory, the next one gets a new server.
    """

    def __init__(self, settings):
        self.settings = settings
        if settings.database_url:
            self._snapshot = _PostgresSnapshot(settings.database_url.get_secret_value())
        else:
            self._snapshot = _SqliteSnapshot(settings.data_dir / "skillgrid.db")
        self._stack = ExitStack()
        self._url = None

    @contextmanager
    def lent(self):
        if self._url is None:
            self._start()
        rate_limits_before = _rate_limits()
        try:
            with Client(self._url) as client:
                yield client
        finally:
            # A provider's 429 slows its connection down for later runs too.
            if _rate_limits() != rate_limits_before or not self._is_idle():
                self.stop()
            self._snapshot.restore()

    def stop(self):
        self._url = None
        self._stack.close()

    def _start(self):
        self._url = self._stack.enter_context(background_server(self.settings))
        with Client(self._url) as client:
            # This waits until the server has read the keys, which a test may then take away.
            client.items("/v1/connections")
            client.ok("GET", "/v1/models", params={"limit": 1})

    def _is_idle(self):
        """Return whether it is in local mode, with no work or delivery that could still go on."""
        unfinished = {"status": ["queued", "running"]}
        with Client(self._url) as client:
            replies = [
                client.get("/v1/runs", params=unfinished),
                client.get("/v1/jobs", params=unfinished),
                client.get("/v1/webhooks"),
            ]
        return all(reply.is_success and reply.json()["items"] == [] for reply in replies)


def _rate_limits():
    return REGISTRY.get_sample_value("skillgrid_call_faults_total", {"code": "rate_limited"})


class _SqliteSnapshot:
    def __init__(self, path):
        self._path = path
        self._copy = path.with_name("snapshot.db")
        _copy_sqlite(path, self._copy)

    def restore(self):
        _copy_sqlite(self._copy, self._path)


def _copy_sqlite(source_path, target_path):
    with (
        closing(sqlite3.connect(source_path)) as source,
        closing(sqlite3.connect(target_path, timeout=30)) as target,
    ):
        source.backup(target)


class _PostgresSnapshot:
    def __init__(self, url):
        self._url = url
        listed = postgres.query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        self._tables = [row["tablename"] for row in listed]
        copies = [f'CREATE TABLE snapshot."{name}" AS TABLE "{name}"' for name in self._tables]
        postgres.execute(url, "CREATE SCHEMA snapshot", *copies)

    def restore(self):
        # As a replica checks no foreign key, the order of the tables does not matter.
        statements = ["SET session_replication_role = replica"]
        for name in self._tables:
            statements.append(f'DELETE FROM "{name}"')
            statements.append(
                f'INSERT INTO "{name}" OVERRIDING SYSTEM VALUE TABLE snapshot."{name}"'
            )
        postgres.execute(self._url, *statements)
