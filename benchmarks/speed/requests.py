"""How long the commonest requests take when much is stored."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

from sqlalchemy import insert, select, text

from benchmarks.speed.rig import DATABASES, Figure, Rig, Server, Workload, percentile
from skillgrid.runs.store import trial_id
from skillgrid.runs.tables import CallRow, RunCaseRow, RunRow, TrialRow
from skillgrid.server.startup import open_database
from skillgrid.settings import Settings
from skillgrid.storage.columns import new_id
from tests.support.client import Client

RUNS, TRIALS_IN_EACH = 10_000, 30
_REQUESTS = 200
_RUNS_AT_A_TIME = 100
_SMALL = Workload(cases=16)


def measure(rig: Rig) -> Iterator[Figure]:
    rig.provider.expect(0)
    for database in DATABASES:
        with rig.server(settings := rig.new_database(database)) as server:
            model = server.carry_out(Workload(TRIALS_IN_EACH).request())
            run_ids = asyncio.run(_multiply(Settings(**settings), model.id))
            for name, milliseconds in _time_requests(server, run_ids):
                title = f"{name} among 10,000 runs, 95th percentile"
                yield Figure(title, database, percentile(milliseconds, 95), "ms", at_most=50)


def _time_requests(server: Server, run_ids: list[str]) -> Iterator[tuple[str, list[float]]]:
    chance, body = random.Random(1), _SMALL.request()
    with Client(server.client.url) as http:
        requests: dict[str, Callable[[], Any]] = {
            "Estimate": lambda: http.post("/v1/estimates", json=body),
            "Get a run": lambda: http.get(f"/v1/runs/{chance.choice(run_ids)}"),
            "List 100 runs": lambda: http.get("/v1/runs"),
            "Create a run": lambda: http.post("/v1/runs", json=body),
        }
        for name, request in requests.items():
            milliseconds = []
            for _ in range(_REQUESTS):
                started = time.perf_counter()
                response = request().raise_for_status()
                milliseconds.append(1000 * (time.perf_counter() - started))
                if name == "Create a run":
                    server.client.wait(response.json()["id"])
            yield name, milliseconds


async def _multiply(settings: Settings, run_id: str) -> list[str]:
    """Copies a real run's rows, as making 600,000 calls would take an hour."""
    run_ids = [new_id("run") for _ in range(RUNS - 1)]
    renames: dict[Any, Callable[[str, Any], dict[str, str]]] = {
        RunRow: lambda new, _: {"id": new},
        RunCaseRow: lambda new, _: {"run_id": new},
        TrialRow: lambda new, row: {"run_id": new, "id": trial_id(new, row["number"])},
        CallRow: lambda new, _: {"run_id": new, "id": new_id("call")},
    }
    async with open_database(settings) as database:
        for table, rename in renames.items():
            owner = RunRow.id if table is RunRow else table.run_id
            async with database.read() as db:
                found = await db.execute(select(table.__table__).where(owner == run_id))
                rows = found.mappings().all()
            for start in range(0, len(run_ids), _RUNS_AT_A_TIME):
                some = run_ids[start : start + _RUNS_AT_A_TIME]
                copies = [{**row, **rename(new, row)} for new in some for row in rows]
                async with database.write() as db:
                    await db.execute(insert(table.__table__), copies)
        if database.postgres_dsn:
            async with database.write() as db:
                await db.execute(text("ANALYZE"))  # As autovacuum would have by then.
    return run_ids
