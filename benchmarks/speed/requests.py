"""How long the commonest requests take when much is stored."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import text

from benchmarks.speed.rig import DATABASES, Measurement, Rig, Server, Workload, percentile
from skillgrid.runs.tables import RunCaseRow, RunRow, TrialRow
from skillgrid.server.startup import open_database
from skillgrid.settings import Settings
from skillgrid.work.tables import CallRow
from tests.support.client import Client

RUNS = 10_000
TRIALS_IN_EACH = 30
_REQUESTS = 100
# Each is waited for, and that takes far longer than the request.
_NEW_RUNS = 60
_UNTIMED = 2
"""The first of a kind compile their statements."""
_SMALL = Workload(cases=16)


def measure(rig: Rig) -> Iterator[Measurement]:
    rig.provider.expect(0)
    for database in DATABASES:
        settings = rig.new_database(database)
        with rig.server(settings) as server:
            request = Workload(TRIALS_IN_EACH).request()
            skill = server.client.send("POST", "/v1/skills", body=request["skill"]).json()
            suites = f"/v1/skills/{skill['id']}/suites"
            suite = server.client.send("POST", suites, body={"name": "all"}).json()
            model = server.carry_out(request | {"suite_id": suite["id"]})
            run_ids = asyncio.run(_copy_run(Settings(**settings), model.id))
            for name, milliseconds in _time_requests(server, run_ids, suite["id"]):
                title = f"{name} among 10,000 runs, 95th percentile"
                yield Measurement(title, database, percentile(milliseconds, 95), "ms", at_most=50)


def _time_requests(
    server: Server, run_ids: list[str], suite_id: str
) -> Iterator[tuple[str, list[float]]]:
    # Every stored run is of this suite, so each request has a reference run to find among them.
    rng = random.Random(1)
    body = _SMALL.request(suite_id=suite_id)

    def edited() -> dict[str, Any]:
        """Return the request with a skill that has never been rehearsed."""
        return body | {"skill": {"content": f"{body['skill']['content']}{rng.random()}"}}

    with Client(server.client.url) as http:
        requests: dict[str, Callable[[], Any]] = {
            "Estimate": lambda: http.post("/v1/estimates", json=body),
            "Estimate an edited skill": lambda: http.post("/v1/estimates", json=edited()),
            "Get a run": lambda: http.get(f"/v1/runs/{rng.choice(run_ids)}"),
            "List 100 runs": lambda: http.get("/v1/runs"),
            "Create a run": lambda: http.post("/v1/runs", json=body),
        }
        for name, request in requests.items():
            creates, milliseconds = name == "Create a run", []
            for _ in range(_UNTIMED + (_NEW_RUNS if creates else _REQUESTS)):
                started = time.perf_counter()
                response = request().raise_for_status()
                milliseconds.append(1000 * (time.perf_counter() - started))
                if creates:
                    server.client.wait(response.json()["id"])
            yield name, milliseconds[_UNTIMED:]


async def _copy_run(settings: Settings, run_id: str) -> list[str]:
    """Copy a real run's rows, as making 600,000 calls would take an hour."""
    async with open_database(settings) as database, database.write() as db:
        for table in (RunRow, RunCaseRow, TrialRow, CallRow):
            name = table.__tablename__
            columns = [f'"{column.name}"' for column in table.__table__.columns]
            copied = [f"{c} || '-' || n" if c in ('"id"', '"run_id"') else c for c in columns]
            copy = (
                "WITH RECURSIVE copies(n) AS"
                f" (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {RUNS - 1})"
                f" INSERT INTO {name} ({', '.join(columns)}) SELECT {', '.join(copied)}"
                f" FROM copies, (SELECT * FROM {name}) AS original"
            )
            await db.execute(text(copy))
        if database.postgres_dsn:
            await db.execute(text("ANALYZE"))  # As autovacuum would have by then.
    return [f"{run_id}-{number}" for number in range(1, RUNS)]
