"""A Postgres cluster of the tests' own, on a free loopback port."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import asyncpg


def find_binaries():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(found[-1]).parent if found[-1] else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def query(url, sql, *args):
    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(sql, *args)
        finally:
            await connection.close()

    return asyncio.run(fetch())


def execute(url, *statements):
    """Run the statements in one transaction."""

    async def run():
        connection = await asyncpg.connect(url)
        try:
            await connection.execute(";".join(statements))
        finally:
            await connection.close()

    asyncio.run(run())


class Cluster:
    def __init__(self, binaries, folder, fsync):
        self._fsync = fsync
        self._binaries = binaries
        self._folder = folder
        self._port = free_port()
        # Postgres refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)

    @classmethod
    @contextmanager
    def running(cls, binaries, fsync=False):
        with tempfile.TemporaryDirectory(prefix="skillgrid-postgres-") as folder:
            cluster = cls(binaries, folder, fsync)
            cluster._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
            cluster.start()
            try:
                yield cluster
            finally:
                cluster.stop("immediate")

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -c fsync={self._fsync}"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", f"{self._folder}/log")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def crash(self, down_seconds=0):
        self.stop("immediate")
        time.sleep(down_seconds)
        self.start()

    def new_database(self, like="template1", tablespace="pg_default"):
        name = f"test_{uuid4().hex}"
        options = f"TEMPLATE {like.rpartition('/')[2]} TABLESPACE {tablespace}"
        query(self._url("postgres"), f"CREATE DATABASE {name} {options}")
        return self._url(name)

    @contextmanager
    def tablespace_in(self, folder):
        name = f"space_{uuid4().hex}"
        folder.mkdir()
        if self._user:
            shutil.chown(folder, self._user)
        query(self._url("postgres"), f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        yield name
        query(self._url("postgres"), f"DROP TABLESPACE {name}")

    def drop_database(self, url):
        query(self._url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://postgres@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, capture_output=True)
