import asyncio
import gc
import os
import shutil
import signal
import socket
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from typer.testing import CliRunner

from skillgrid.cli.main import app
from skillgrid.kit.logs import configure_logs
from skillgrid.llm.loading import load_gateway
from skillgrid.outbound.sessions import Outbound
from skillgrid.server.process import background_server
from skillgrid.server.startup import open_database
from skillgrid.settings import Settings
from skillgrid.simulator.server import Simulator

pytest.register_assert_rewrite("tests.support")

from tests.support import postgres, scripts  # noqa: E402
from tests.support.client import Client  # noqa: E402
from tests.support.processes import ForkedProcess, variables  # noqa: E402
from tests.support.receiver import Receiver  # noqa: E402
from tests.support.samples import KEYS  # noqa: E402

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Walking LiteLLM's objects again and again would take a third of the tests' time.
gc.set_threshold(100_000, 10, 10)
# A shell's background jobs ignore SIGINT, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

_OUTSIDE = ("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN")
_OUTSIDE_PREFIXES = ("SKILLGRID_", "AWS_", "AZURE_", "VERTEXAI_", "GITHUB_", "CI_", "GIT_")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test may reach the developer's keys or data."""
    for name in list(os.environ):
        if name.endswith(_OUTSIDE) or name.startswith(_OUTSIDE_PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SKILLGRID_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """A stub resolver: a name has the addresses that a test gives it here, and no others."""
    names, resolve = {"localhost": ["127.0.0.1"]}, socket.getaddrinfo

    def stub(host, port, family=0, type=0, proto=0, flags=0):  # noqa: A002
        addresses = names.get(host, [host])
        return [
            found
            for address in (addresses() if callable(addresses) else addresses)
            for found in resolve(address, port, family, type, proto, socket.AI_NUMERICHOST)
        ]

    monkeypatch.setattr(socket, "getaddrinfo", stub)
    return names


@pytest.fixture(scope="session")
def gateway():
    configure_logs("warning")
    return asyncio.run(load_gateway(Outbound()))


@pytest.fixture(scope="session")
def postgres_binaries():
    binaries = postgres.find_binaries()
    if binaries is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Postgres is not installed")
    return binaries


@pytest.fixture(scope="session")
def cluster(postgres_binaries):
    with postgres.Cluster.running(postgres_binaries) as running:
        yield running


@pytest.fixture
def postgres_url(cluster):
    url = cluster.new_database()
    yield url
    cluster.drop_database(url)


def _migrate(**settings):
    async def open_and_close():
        async with open_database(Settings(**settings)):
            pass

    asyncio.run(open_and_close())


@pytest.fixture(scope="session")
def migrated_folder(tmp_path_factory):
    _migrate(data_dir=(folder := tmp_path_factory.mktemp("migrated")), database_url=None)
    return folder


@pytest.fixture(scope="session")
def migrated_database(cluster):
    _migrate(database_url=(url := cluster.new_database()))
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """A copy of a migrated database, which is quicker than migrating for each test."""
    if request.param == "sqlite":
        shutil.copytree(request.getfixturevalue("migrated_folder"), tmp_path / "data")
        yield None
    else:
        cluster = request.getfixturevalue("cluster")
        yield (url := cluster.new_database(like=request.getfixturevalue("migrated_database")))
        cluster.drop_database(url)


@pytest.fixture
def simulator(monkeypatch):
    """Stands in for three providers, connected by their usual variables."""
    with Simulator(scripts.script()).running() as running:
        for provider, key in KEYS.items():
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", key)
            monkeypatch.setenv(f"{provider.upper()}_API_BASE", running.url)
        yield running


@pytest.fixture
def serve(gateway, simulator, database_url):
    """Starts a server in a thread, with these settings, and gives a client of it."""
    with ExitStack() as stack:

        def start(worker=True, **settings):
            quick = {"retry_base_seconds": 0.01, "drain_seconds": 0, "database_url": database_url}
            url = stack.enter_context(
                background_server(Settings(**quick | settings), worker=worker)
            )
            return stack.enter_context(Client(url))

        yield start


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def operator(database_url):
    """Runs one of the operator's commands on the test's database, and gives what it prints."""

    def run(*arguments, **settings):
        ran = CliRunner().invoke(
            app, arguments, env=variables(database_url=database_url, **settings)
        )
        assert ran.exit_code == 0, ran.output
        return ran.stdout.strip()

    return run


@pytest.fixture
def sign_in(operator):
    """Creates a token, which ends local mode, and gives a client that sends it."""
    with ExitStack() as stack:

        def as_member(api, project="default", scope="admin"):
            token = operator("token", "create", "--project", project, "--scope", scope)
            return stack.enter_context(
                Client(api.base_url, headers={"Authorization": f"Bearer {token}"})
            )

        yield as_member


@pytest.fixture
def receiver():
    with Receiver().running() as running:
        yield running


@pytest.fixture
def spawn(tmp_path, gateway):
    """Starts a `skillgrid` process, with these settings."""
    numbers = count()
    with ExitStack() as stack:

        def start(*arguments, **settings):
            process = ForkedProcess(arguments, tmp_path / f"process-{next(numbers)}.log", settings)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("CORPUS_DIR", Path(__file__).parents[2] / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip("set CORPUS_DIR to a folder of public skills")
    return folder


def _program(name):
    if (found := shutil.which(name)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


@pytest.fixture(scope="session")
def bubblewrap():
    return _program("bwrap")


@pytest.fixture(scope="session")
def node():
    return _program("node")


@pytest.fixture(scope="session")
def npm():
    return _program("npm")


@pytest.fixture(scope="session")
def curl():
    return _program("curl")


@pytest.fixture(scope="session")
def actionlint():
    return _program("actionlint")


@pytest.fixture(scope="session")
def chromium():
    return _program("chromium")
