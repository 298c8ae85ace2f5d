"""Schedules that fall due under real processes. Time passes by moving `next_at` back."""

import asyncio
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import asyncpg

from skillgrid.simulator.exchange import Completion
from tests.support import postgres
from tests.support.client import eventually
from tests.support.samples import run_request, task
from tests.support.scripts import script

LONG_AGO = "UPDATE schedules SET next_at = '2020-01-01 03:00:00'"
CASES = [task({"type": "contains", "text": "right"}, prompt=f"Task {n}") for n in range(4)]
SCHEDULE = {
    "cron": "0 3 1 7 *",
    "budget_usd": 10,
    "batch": {"runs": [run_request(kind="regression", cases=CASES, diagnose=False)]},
}


def firings(api, schedule, number, *, ended=True):
    def look():
        found = api.items(f"/v1/schedules/{schedule['id']}/firings")
        has_ended = found and (found[0]["result"] or found[0]["skipped"])
        return len(found) >= number and (has_ended or not ended) and found

    return eventually(look)


async def fall_due_for_all_at_once(url, workers):
    """Hold the project's lock until every worker has drafted the same firing, and waits for it."""
    waiting = (
        "SELECT FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )
    connection = await asyncpg.connect(url)
    try:
        await connection.execute("BEGIN; SELECT FROM projects FOR UPDATE")
        await asyncio.to_thread(postgres.execute, url, LONG_AGO)
        await asyncio.to_thread(
            eventually, lambda: len(postgres.query(url, waiting)) == len(workers)
        )
    finally:
        await connection.close()


def test_on_two_workers_it_fires_once_and_reports_a_planted_drift(
    migrated_postgres_url, spawn, serve, simulator, receiver
):
    url = migrated_postgres_url
    workers = [spawn("worker", database_url=url) for _ in range(2)]
    api = serve(worker=False, database_url=url)
    hook = api.ok(
        "POST", "/v1/webhooks", json={"url": receiver.url, "events": ["schedule.drifted"]}
    )
    schedule = api.ok("POST", "/v1/schedules", json=SCHEDULE)
    for worker in workers:
        worker.wait_for("process.started")

    simulator.script = script(Completion("right", reported_model="april"))
    asyncio.run(fall_due_for_all_at_once(url, workers))
    firings(api, schedule, 1)
    simulator.script = script(Completion("wrong", reported_model="may"))
    postgres.execute(url, LONG_AGO)

    [drifted] = receiver.wait_for(1).verified(hook["secret"])["data"]["runs"]
    assert "from april to may" in drifted["drift"]["explanation"]
    assert [each["result"] for each in firings(api, schedule, 2)] == ["failed", "passed"]
    assert (len(api.items("/v1/batches")), len(receiver.received)) == (2, 1)


def test_under_serve_it_neither_piles_up_nor_overlaps_nor_passes_the_monthly_limit(
    spawn, operator, simulator, receiver, tmp_path
):
    def fall_due():
        with closing(sqlite3.connect(tmp_path / "data/skillgrid.db", timeout=30)) as db, db:
            db.execute(LONG_AGO)

    simulator.script = script(delay_seconds=60)
    with spawn("serve", "--port", "0").client() as api:
        events = {"url": receiver.url, "events": ["schedule.skipped"]}
        hook = api.ok("POST", "/v1/webhooks", json=events)
        schedule = api.ok("POST", "/v1/schedules", json=SCHEDULE)
        fall_due()
        [first] = firings(api, schedule, 1, ended=False)
        next_at = api.ok("GET", f"/v1/schedules/{schedule['id']}")["next_at"]
        assert datetime.fromisoformat(next_at) > datetime.now(UTC)
        fall_due()
        firings(api, schedule, 2)
        api.ok("POST", f"/v1/batches/{first['batch_id']}/cancel")
        list(api.follow({"id": first["batch_id"]}))
        operator("project", "limit", "default", "0")
        fall_due()

        skipped = [each["skipped"]["code"] for each in firings(api, schedule, 3)[:2]]
        assert skipped == ["monthly_limit_reached", "still_running"]
        message = receiver.wait_for(2).verified(hook["secret"])
        assert "monthly limit" in message["data"]["detail"]
        assert len(api.items("/v1/batches")) == 1
