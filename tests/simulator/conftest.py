"""A simulator on its own, with no Skillgrid in front of it."""

import httpx
import pytest

from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.server import Simulator
from tests.simulator.requests import Provider


@pytest.fixture(scope="module")
def running_provider():
    """One for a module, as most of these tests take less time than starting it would."""
    with Simulator().running() as simulator, httpx.Client(trust_env=False) as http:
        yield Provider(simulator, http)


@pytest.fixture
def provider(running_provider):
    simulator = running_provider.simulator
    running_provider.will(Completion("Two minutes."))
    for record in (simulator.calls, simulator.violations, simulator.ledger, simulator.cache):
        record.clear()
    return running_provider
