import asyncio
import os
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from skillgrid.llm.loading import load_gateway
from skillgrid.logs import configure_logs
from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.server import Simulator

pytest.register_assert_rewrite("tests.support")

from tests.support import postgres, scripts  # noqa: E402
from tests.support.client import Client  # noqa: E402
from tests.support.processes import Process  # noqa: E402
from tests.support.samples import KEYS  # noqa: E402

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

_OUTSIDE = ("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN")
_OUTSIDE_PREFIXES = ("SKILLGRID_", "AWS_", "AZURE_", "VERTEXAI_")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    """No test may reach the developer's keys or data."""
    for name in list(os.environ):
        if name.endswith(_OUTSIDE) or name.startswith(_OUTSIDE_PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SKILLGRID_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def gateway():
    configure_logs("warning")
    return asyncio.run(load_gateway())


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


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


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

        def start(**settings):
            quick = {"retry_base_seconds": 0.01, "drain_seconds": 0, "database_url": database_url}
            url = stack.enter_context(background_server(Settings(**quick | settings)))
            return stack.enter_context(Client(url))

        yield start


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def spawn(tmp_path):
    """Starts a `skillgrid` process, with these settings."""
    numbers = count()
    with ExitStack() as stack:

        def start(*arguments, **settings):
            process = Process(arguments, tmp_path / f"process-{next(numbers)}.log", settings)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("CORPUS_DIR", Path(__file__).parents[2] / "shared" / "corpus"))
    if not folder.is_dir():
        pytest.skip("set CORPUS_DIR to a folder of public skills")
    return folder
