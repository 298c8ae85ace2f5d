"""A database that restarts, or whose queue is broken."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import pytest

from tests.support import postgres
from tests.support.client import Client, eventually, problem
from tests.support.samples import probes
from tests.support.scripts import script


@pytest.fixture
def own_cluster(postgres_binaries):
    with postgres.Cluster.running(postgres_binaries) as running:
        yield running


@pytest.fixture
def database_url(own_cluster):
    return own_cluster.new_database()


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_mid_run_loses_nothing(own_cluster, serve, simulator, receiver, mode):
    simulator.script = script(delay_seconds=0.4)
    api, _rival = (serve(heartbeat_timeout_seconds=4) for _ in range(2))
    api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
    run = api.start(cases=probes(10), concurrency=3)
    with ThreadPoolExecutor() as pool, Client(api.base_url) as reader:
        stream = pool.submit(lambda: [event["number"] for event in reader.follow(run)])
        eventually(lambda: len(simulator.calls) >= 8)

        own_cluster.stop(mode)
        try:
            problem(api.get("/readyz"), 503, "database_unavailable")
            problem(api.get("/v1/runs"), 503, "database_unavailable")
            assert api.get("/healthz").is_success
            time.sleep(5)  # Longer than a heartbeat lasts, so that the rival is tempted.
        finally:
            own_cluster.start()

        assert stream.result(60) == list(range(1, 10 * 3 + 5))
    assert (api.now(run)["progress"]["passed"], len(simulator.calls)) == (10, 30)
    assert eventually(lambda: api.get("/readyz").is_success), "its listener is back"
    assert api.run()["status"] == "completed"
    receiver.wait_for(2)


def test_a_run_is_not_stored_without_its_job(serve, database_url):
    api = serve(worker=False)
    eventually(lambda: api.get("/readyz").is_success)

    postgres.query(database_url, "ALTER TABLE pgqueuer RENAME TO mislaid")

    problem(api.get("/readyz"), 503, "queue_unavailable")
    assert api.try_run().is_server_error
    assert (api.items("/v1/runs"), api.items("/v1/skills")) == ([], [])


def test_a_job_is_not_queued_without_its_run(serve, database_url):
    api = serve(worker=False)
    for statement in (
        "CREATE FUNCTION veto() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END'",
        "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON runs INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION veto()",
    ):
        postgres.query(database_url, statement)

    assert api.try_run().is_server_error
    assert postgres.query(database_url, "SELECT id FROM pgqueuer") == []


def test_a_stalled_database_lets_no_call_be_sent_that_is_not_on_the_bill(
    api, simulator, database_url
):
    simulator.script = script(delay_seconds=0.2)
    run = api.start(cases=probes(10), concurrency=2)
    eventually(lambda: simulator.calls)

    async def stall():
        connection = await asyncpg.connect(database_url)
        async with connection.transaction():
            await connection.execute("LOCK calls IN EXCLUSIVE MODE")
            await asyncio.sleep(3)
            unstored = len(simulator.calls) - await connection.fetchval(
                "SELECT count(*) FROM calls"
            )
        await connection.close()
        return unstored

    assert asyncio.run(stall()) <= 0
    assert (api.wait(run)["progress"]["passed"], len(simulator.calls)) == (10, 30)
