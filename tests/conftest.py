"""The test run's options, and the loading of its fixtures, which are in tests/fixtures/."""

import gc
import signal
import sys

import pytest
from xdist import is_xdist_controller

FIXTURE_MODULES = ["environment", "programs", "databases", "servers", "processes"]

pytest.register_assert_rewrite("tests.support", "tests.fixtures")
# Walking LiteLLM's objects again and again would take a third of the tests' time.
gc.set_threshold(100_000, 10, 10)
# A test, its server and its simulator share one interpreter, and switching among them is dear.
sys.setswitchinterval(0.05)
# A shell's background jobs ignore SIGINT, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--both-databases",
        action="store_true",
        help="Run every test in tests/api/ on Postgres as well as SQLite.",
    )


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session):
    # The fixtures import the server, and every worker would wait while the controller did so.
    if not is_xdist_controller(session):
        for name in FIXTURE_MODULES:
            session.config.pluginmanager.import_plugin(f"tests.fixtures.{name}")
