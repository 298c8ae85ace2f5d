"""The Python client, against a real server."""

import asyncio
import pickle
import subprocess
import sys
import threading
from itertools import islice

import httpx
import pytest

from skillgrid.client import (
    AsyncClient,
    BatchRequest,
    Client,
    CostConfirmationRequired,
    Problem,
    RunRequest,
    ScheduleCreate,
    ScheduleUpdate,
    Unreachable,
)
from skillgrid.folders import folder_status, import_folder
from tests.support.client import eventually
from tests.support.postgres import free_port
from tests.support.relay import Relay
from tests.support.samples import GPT, JUDGE, check, probes, run_request, skill_md, write_skill
from tests.support.scripts import dormant, script


@pytest.fixture
def client(api):
    with Client(str(api.base_url)) as client:
        yield client


def test_start_follow_wait_and_compare(client, simulator):
    cases = [probes(1)[0] | {"checks": [check("json_schema", schema={"type": "array"}, weight=2)]}]
    typed = RunRequest.model_validate(run_request(cases=cases))
    assert client.create_estimate(typed) == client.create_estimate(run_request(cases=cases))

    first = client.create_run(run_request(), idempotency_key="once")
    assert client.create_run(run_request(), idempotency_key="once").id == first.id
    assert [event.number for event in client.follow(first.id)] == [1, 2, 3, 4, 5, 6, 7]
    assert [event.type for event in client.follow(first.id, after=6)] == ["run.finished"]
    assert list(client.follow(first.id, after=7)) == []

    simulator.script = script(dormant)
    second = client.wait(client.create_run(run_request(skill={"content": skill_md(body="Hm")})).id)
    [trial] = client.list_trials(second.id, outcome="failed")
    assert (second.report.result, client.list_cells(second.id)[0].state) == ("failed", "missed")
    assert client.get_trial(trial.id).transcript[-1].content == "Oil the chain."
    assert client.compare_runs(base=first.id, head=second.id).cases[0].change == "regressed"
    assert client.export_run(second.id, "html").startswith(b"<!doctype html>")


def test_the_async_client_waits_for_several_runs_at_once(api):
    async def main():
        async with AsyncClient(str(api.base_url)) as client:
            runs = [await client.create_run(run_request(cases=probes(n))) for n in (1, 2, 3)]
            return await asyncio.gather(*(client.wait(run.id) for run in runs))

    assert [run.progress.passed for run in asyncio.run(main())] == [1, 2, 3]


def test_both_clients_have_the_same_methods():
    def methods(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert methods(Client) == methods(AsyncClient)


def test_following_outlasts_dropped_connections(api, simulator):
    simulator.script = script(delay_seconds=0.1)
    run = api.start(cases=probes(4), concurrency=1)

    with Relay(api.base_url.port, 6000).running() as relay, Client(relay.url) as client:
        numbers = [event.number for event in client.follow(run["id"])]

    assert (numbers, relay.connections > 1) == (list(range(1, 17)), True)


def test_a_request_whose_connection_breaks_is_repeated_only_if_that_is_safe(api):
    def breaking_once(send):
        with Relay(api.base_url.port, 1, 10**6).running() as relay, Client(relay.url) as client:
            return send(client)

    run = breaking_once(lambda client: client.create_run(run_request(), idempotency_key="once"))
    assert breaking_once(lambda client: client.get_run(run.id)).id == run.id
    with pytest.raises(Unreachable):
        breaking_once(lambda client: client.create_run(run_request()))

    assert len(api.get("/v1/runs").json()["items"]) == 2


def test_a_time_out_leaves_the_run_going_and_closing_leaves_nothing_behind(api, simulator):
    simulator.script, threads = script(delay_seconds=60), set(threading.enumerate())
    with Client(str(api.base_url)) as client:
        run = client.create_run(run_request())
        unfinished = client.follow(run.id)
        assert [event.type for event in islice(unfinished, 2)] == ["run.started", "trial.started"]
        with pytest.raises(TimeoutError):
            client.wait(run.id, timeout_seconds=0.2)
        assert client.get_run(run.id).status == "running"

    with pytest.raises(RuntimeError, match="closed"):
        client.get_run(run.id)
    assert [t for t in set(threading.enumerate()) - threads if "client" in t.name] == []
    eventually(lambda: "skillgrid_open_streams 0.0" in api.get("/metrics").text)


def test_refusals_say_what_to_do(serve, simulator):
    with Client(str(serve(cost_gate_usd=0).base_url)) as client:
        with pytest.raises(CostConfirmationRequired) as gate:
            client.create_run(run_request())
        with pytest.raises(Problem, match="repeets: unknown field") as misspelt:
            client.create_run(run_request(repeets=2))
        with pytest.raises(Problem, match="There is no run"):
            list(client.follow("run_?none"))
        copied = pickle.loads(pickle.dumps(misspelt.value))
        assert (copied.status, copied.code, simulator.calls) == (422, "invalid_request", [])
        assert str(copied) == copied.detail

        agreed = run_request(budget_usd=gate.value.estimate.suggested_budget_usd)
        assert client.wait(client.create_run(agreed).id).status == "completed"


def test_fields_that_a_later_server_adds_are_passed_over(api, client, monkeypatch):
    run = api.run()
    later = run | {"added": 1, "thresholds": run["thresholds"] | {"added": 1}}

    async def answer(*_, **__):
        return httpx.Response(200, json=later)

    monkeypatch.setattr(httpx.AsyncClient, "send", answer)

    assert client.get_run(run["id"]).thresholds.pass_rate == 0.5


def test_a_server_that_stays_away_is_given_up_on():
    nowhere = f"http://127.0.0.1:{free_port()}"

    with Client(nowhere) as client, pytest.raises(Unreachable, match="No Skillgrid server answers"):
        list(client.follow("run_1", patience_seconds=0.2))


def test_importing_it_loads_no_server_code():
    code = "import sys, skillgrid.client; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    heavy = {"aiohttp", "fastapi", "litellm", "scipy", "sqlalchemy", "starlette", "uvicorn"}
    assert not (heavy | {"skillgrid.server", "skillgrid.storage"}) & set(loaded)


def test_a_folder_is_run_and_scheduled_by_name(api, tmp_path):
    folder = write_skill(tmp_path / "skills", probes(0, 1)).parent
    request = BatchRequest(skills=["tea-timer"], models=[GPT], judge=JUDGE)

    with Client(str(api.base_url)) as client:
        [imported] = import_folder(client, folder)
        batch = client.wait_for_batch(client.create_batch(request).id)
        client.create_schedule(
            ScheduleCreate(name="nightly", cron="0 3 * * *", batch=request, budget_usd=1)
        )
        paused = client.update_schedule("nightly", ScheduleUpdate(paused=True))
        fired = client.wait_for_batch(client.fire_schedule("nightly").id)

        assert client.find_suite("tea-timer", "triggers").id == imported.suites[0].id
        assert [row.results[0].result for row in folder_status(client, folder)] == ["passed"]
        assert [each.id for each in client.list_batches()] == [fired.id, batch.id]
        assert (paused.name, paused.next_at, batch.result) == ("nightly", None, "passed")
        assert [each.batch_id for each in client.list_firings(paused.id)] == [fired.id]
        client.delete_schedule("nightly")
        for look_up in (client.get_schedule, client.find_skill):
            with pytest.raises(Problem, match="nightly"):
                look_up("nightly")
