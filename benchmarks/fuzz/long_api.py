"""The API at length, on SQLite and on Postgres: Schemathesis, and then odd requests."""

import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from benchmarks.fuzz.contract import Contract, Tally
from benchmarks.fuzz.isolation import no_programs, nothing_but
from benchmarks.fuzz.odd_requests import OddRequests
from benchmarks.fuzz.routes import Route, routes_in
from benchmarks.fuzz.stock import Ids, fill_with_every_kind
from skillgrid.kit.logs import configure_logs
from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.server import Simulator
from tests.support import postgres
from tests.support.client import Client
from tests.support.receiver import Receiver

_VALID_EXAMPLES = 7
_INVALID_EXAMPLES = 3
_ODD_REQUESTS = 6
# A route with a body has far more in it that can be odd.
_ODD_BODIES = 25
_SETTINGS = {"drain_seconds": 0, "max_queued_runs": 10**6, "max_webhooks": 10**6}


def run(seed: int, seconds: float, only: str, folder: Path) -> dict[str, Any]:
    """Write each fault's request, and the server's errors, to the folder."""
    if not (binaries := postgres.find_binaries()):
        sys.exit("This needs Postgres installed.")
    tallies = {"schemathesis": Tally(), "odd": Tally()}
    with (
        (folder / "server.log").open("w") as log,
        TemporaryDirectory() as scratch,
        postgres.Cluster.running(binaries) as cluster,
        Simulator(keep_calls=False).running() as simulator,
        Receiver().running() as receiver,
        nothing_but(simulator.url, Path(scratch)),
    ):
        configure_logs("error", log)
        for number, url in enumerate([None, cluster.new_database()]):
            data_dir = Path(scratch, str(number))
            programs = no_programs(data_dir)
            settings = Settings(data_dir=data_dir, database_url=url, programs=programs, **_SETTINGS)
            with background_server(settings) as address, Client(address) as api:
                ids = fill_with_every_kind(api, receiver.url)
            with background_server(settings, worker=False) as address, Client(address) as api:
                _try_routes(api, ids, tallies, 2 * seed + number, seconds / 2, only)
    faults = [fault for tally in tallies.values() for fault in tally.faults]
    if faults:
        (folder / "faults.txt").write_text("\n\n".join(faults), errors="backslashreplace")
        print(*Counter(fault.partition("\n")[0] for fault in faults), f"See {folder}", sep="\n")
    else:
        (folder / "server.log").unlink()
    return {name: _summary(tally) for name, tally in tallies.items()} | {"faults": len(faults)}


def _try_routes(
    api: Client, ids: Ids, tallies: dict[str, Tally], seed: int, seconds: float, only: str
) -> None:
    document = api.ok("GET", "/openapi.json")
    routes = [route for route in routes_in(document) if re.search(only, str(route))]
    contract = Contract(str(api.base_url), document, ids, tallies["schemathesis"])
    odd = OddRequests(api, document, ids, tallies["odd"], seed)
    for number, route in enumerate(_in_turn(routes, seconds)):
        for _ in range(_ODD_BODIES if route.media_types else _ODD_REQUESTS):
            odd.try_route(route)
        contract.try_route(route, _VALID_EXAMPLES, 10**6 * seed + number)
        # Some routes take nothing that could be wrong.
        with suppress(SkipTest, Unsatisfiable):
            contract.try_route(route, _INVALID_EXAMPLES, 10**6 * seed + number, valid=False)


def _in_turn(routes: list[Route], seconds: float) -> Iterator[Route]:
    """Go round the routes, at least once, until the time is up. Then yield those that delete."""
    end = time.process_time() + seconds
    keeping = [route for route in routes if route.method != "DELETE"]
    yield from keeping
    yield from takewhile(lambda _: time.process_time() < end, cycle(keeping))
    yield from (route for route in routes if route.method == "DELETE")


def _summary(tally: Tally) -> dict[str, Any]:
    statuses = sum(tally.statuses.values(), Counter[int]())
    return {
        "routes": len(tally.statuses),
        "requests": statuses.total(),
        "statuses": dict(sorted(statuses.items())),
        "never_accepted": [route for route, seen in tally.statuses.items() if min(seen) >= 300],
    }
