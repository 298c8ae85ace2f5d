"""A server that one test after another uses, each finding it as new."""

import sqlite3
import time
from contextlib import ExitStack, closing, contextmanager

from skillgrid.kit.metrics import CALL_FAULTS
from skillgrid.server.process import background_server
from tests.support import postgres
from tests.support.client import Client

# An idle server polls, and by now that has cost as much as starting it again would.
_IDLE_SECONDS = 8
# What a server would remember, or go on with, after its database was put back.
_LEFT_BEHIND = """
    SELECT id FROM tokens
    UNION ALL SELECT id FROM runs WHERE finished_at IS NULL
    UNION ALL SELECT id FROM deliveries WHERE status = 'pending'
"""


class SharedServer:
    """A server whose database is put back after each test.

    If a test leaves anything in the server's memory, the next one gets a new server.
    """

    def __init__(self, settings):
        self.settings = settings
        if settings.database_url:
            self._database = _PostgresDatabase(settings.database_url.get_secret_value())
        else:
            self._database = _SqliteDatabase(settings.data_dir / "skillgrid.db")
        self._stack = ExitStack()
        self._url = None
        self._returned_at = time.monotonic()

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
            if _rate_limits() != rate_limits_before or self._database.query(_LEFT_BEHIND):
                self.stop()
            self._database.restore()
            self._returned_at = time.monotonic()

    def stop_if_idle(self):
        if time.monotonic() - self._returned_at > _IDLE_SECONDS:
            self.stop()

    def stop(self):
        self._url = None
        self._stack.close()

    def _start(self):
        self._url = self._stack.enter_context(background_server(self.settings))
        with Client(self._url) as client:
            # This waits until the server has read the keys, which a test may then take away.
            client.items("/v1/connections")
            client.ok("GET", "/v1/models", params={"limit": 1})


def _rate_limits():
    [metric] = CALL_FAULTS.collect()
    return [sample.value for sample in metric.samples if sample.labels["code"] == "rate_limited"]


class _SqliteDatabase:
    def __init__(self, path):
        self._path = path
        self._copy = path.with_name("snapshot.db")
        _copy_sqlite(path, self._copy)

    def query(self, sql):
        with closing(sqlite3.connect(self._path)) as connection:
            return connection.execute(sql).fetchall()

    def restore(self):
        _copy_sqlite(self._copy, self._path)


def _copy_sqlite(source_path, target_path):
    with (
        closing(sqlite3.connect(source_path)) as source,
        closing(sqlite3.connect(target_path, timeout=30)) as target,
    ):
        source.backup(target)


class _PostgresDatabase:
    def __init__(self, url):
        self._url = url
        listed = postgres.query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        self._tables = [row["tablename"] for row in listed]
        copies = [f'CREATE TABLE snapshot."{name}" AS TABLE "{name}"' for name in self._tables]
        postgres.execute(url, "CREATE SCHEMA snapshot", *copies)

    def query(self, sql):
        return postgres.query(self._url, sql)

    def restore(self):
        # As a replica checks no foreign key, the order of the tables does not matter.
        statements = ["SET session_replication_role = replica"]
        for name in self._tables:
            statements.append(f'DELETE FROM "{name}"')
            statements.append(
                f'INSERT INTO "{name}" OVERRIDING SYSTEM VALUE TABLE snapshot."{name}"'
            )
        postgres.execute(self._url, *statements)
