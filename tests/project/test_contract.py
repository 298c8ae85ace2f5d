"""Generated requests get no 5xx, and no reply outside the OpenAPI document.

`make fuzz` does the same at length.
"""

import pytest

from benchmarks.fuzz.routes import routes_in
from benchmarks.fuzz.stock import fill
from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from tests.support.client import Client


@pytest.fixture
def database_url(migrated_postgres_url):
    """Postgres, which refuses text and numbers that SQLite would take."""
    return migrated_postgres_url


@pytest.mark.usefixtures("plain_network")
def test_schemathesis_finds_nothing(serve, simulator, receiver, database_url):
    # Every worker collects this module, and only one needs Schemathesis.
    from benchmarks.fuzz.contract import Contract, Tally
    from benchmarks.fuzz.odd_requests import OddRequests

    with background_server(Settings(database_url=database_url)) as url, Client(url) as api:
        ids = fill(api, receiver.url)
    # With no worker, no generated URL is ever called.
    api = serve(worker=False)
    document, tally = api.ok("GET", "/openapi.json"), Tally()
    contract = Contract(str(api.base_url), document, ids, tally)
    odd = OddRequests(api, document, ids, tally, seed=1)
    routes = routes_in(document)

    for route in routes:
        contract.try_route(route, examples=3, seed=1)
        odd.try_route(route)

    assert not tally.faults, "\n\n".join(tally.faults)
    # With ids that name nothing, most requests would stop at a 404.
    accepted = [route for route in routes if min(tally.statuses[str(route)]) < 300]
    assert len(accepted) > 2 / 3 * len(routes)
