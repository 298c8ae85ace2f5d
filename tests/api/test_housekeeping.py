"""Idempotency, finding and deleting runs, and a project's month."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest

from tests.support.client import eventually, problem
from tests.support.samples import CLAUDE, GPT, JUDGE, probes, run_request, skill_md
from tests.support.scripts import dormant, script


def post(api, key, path="/v1/runs", **fields):
    body = run_request(**fields) if path == "/v1/runs" else None
    return api.post(path, json=body, headers={"Idempotency-Key": key})


@pytest.mark.both_databases
def test_requests_with_one_key_start_one_run(api, simulator):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda key: post(api, key), ["k", '"k"'] * 4))

    [run] = api.items("/v1/runs")
    assert {(reply.status_code, reply.json()["id"]) for reply in replies} == {(202, run["id"])}
    assert sum("idempotent-replayed" in reply.headers for reply in replies) == 7
    api.wait(run)
    assert len(simulator.calls) == 3
    problem(post(api, "k", repeats=2), 422, "idempotency_key_reused")
    regrade = f"/v1/runs/{run['id']}/regrade"
    problem(post(api, "k", regrade), 422, "idempotency_key_reused")
    assert post(api, "again", regrade).json()["id"] == post(api, "again", regrade).json()["id"]
    api.ok("DELETE", f"/v1/runs/{run['id']}")
    problem(post(api, "k"), 409, "run_deleted")


@pytest.mark.both_databases
def test_a_key_is_not_used_up_by_a_refusal_and_expires_after_a_day(api, monkeypatch):
    assert post(api, "k", budget_usd=0).status_code == 402
    first = post(api, "k").json()

    later = datetime.now(UTC) + timedelta(hours=24, seconds=1)
    monkeypatch.setattr("skillgrid.work.idempotency.now", lambda: later)

    assert post(api, "k").json()["id"] != first["id"]


@pytest.mark.both_databases
def test_each_project_has_its_own_keys(serve, sign_in):
    api = serve(server_key_projects=["a", "b"])

    assert len({post(sign_in(api, name), "k").json()["id"] for name in "ab"}) == 2


@pytest.mark.both_databases
def test_runs_can_be_filtered(api):
    first = api.run(budget_usd=0.1)
    second = api.run(kind="trigger", skill={"content": skill_md("other")})

    def found(**filters):
        return [run["id"] for run in api.items("/v1/runs", **filters)]

    assert found() == found(created_after="2001-01-01") == [second["id"], first["id"]]
    assert found(skill_id=first["skill_id"]) == found(status="budget_exhausted") == [first["id"]]
    assert found(kind="trigger") == found(created_after=second["created_at"]) == [second["id"]]
    in_tokyo = datetime.fromisoformat(second["created_at"]) + timedelta(hours=9)
    assert found(created_before=in_tokyo.isoformat().replace("+00:00", "+09:00")) == [first["id"]]
    problem(api.get("/v1/runs?created_after=0001-01-01T00:00:00%2B09:00"), 422, "invalid_request")


@pytest.mark.both_databases
def test_deleting_takes_all_that_belongs_to_it_but_not_the_bill(api):
    first, second, other = api.run(), api.run(), api.run(skill={"content": skill_md("other")})
    trial, usage = api.trials(first)[0], api.items("/v1/usage")

    api.ok("DELETE", f"/v1/runs/{first['id']}")
    problem(api.get(f"/v1/trials/{trial['id']}"), 404, "trial_not_found")
    api.ok("DELETE", f"/v1/skills/{second['skill_id']}")

    assert api.items("/v1/runs") == [other]
    assert [skill["name"] for skill in api.items("/v1/skills")] == ["other"]
    assert api.items("/v1/usage") == usage


@pytest.mark.both_databases
def test_nothing_is_deleted_from_under_a_run(api, simulator):
    simulator.script = script(delay_seconds=60)
    run = api.start()

    for path in (f"/v1/runs/{run['id']}", f"/v1/skills/{run['skill_id']}"):
        problem(api.delete(path), 409, "run_active")


@pytest.mark.both_databases
def test_usage_is_listed_by_day_and_model(api, simulator):
    simulator.script = script(input_tokens=1000, output_tokens=100)
    run = api.run(cases=probes(2), models=[GPT, "openai/unlisted"], allow_unpriced=True)

    usage = api.items("/v1/usage", first_day=run["created_at"][:10])

    assert {u["day"] for u in usage} <= {run["created_at"][:10], run["finished_at"][:10]}
    assert [(u["model"], u["calls"], u["input_tokens"], u["cost_usd"]) for u in usage] == [
        (JUDGE, 4, 4000, pytest.approx(0.006)),
        (GPT, 4, 4000, pytest.approx(0.032)),
        ("openai/unlisted", 4, 4000, None),
    ]
    assert api.items("/v1/usage", first_day="2001-01-01", last_day="2001-12-31") == []


@pytest.mark.both_databases
def test_no_mix_of_runs_passes_the_monthly_limit(api, operator, simulator, monkeypatch):
    operator("project", "limit", "default", "1")
    simulator.script = script(output_tokens=8192, delay_seconds=0.3)

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: api.try_run(cases=probes(0, 6)), range(4)))

    [run] = [api.wait(reply.json()) for reply in replies if reply.is_success]
    assert (run["budget_usd"], run["status"]) == (1, "budget_exhausted")
    assert 0.7 < api.ok("GET", "/v1/project")["month_spent_usd"] <= 1
    api.ok("DELETE", f"/v1/runs/{run['id']}")
    assert "monthly limit of $1.00" in problem(api.try_run(), 402, "monthly_limit_reached")
    next_month = datetime.now(UTC) + timedelta(days=32)
    monkeypatch.setattr("skillgrid.work.quotas.now", lambda: next_month)
    problem(
        api.try_run(models=["openai/unlisted"], allow_unpriced=True), 402, "monthly_limit_reached"
    )
    assert api.try_run().status_code == 202


def test_a_huge_run_does_not_starve_a_small_one(serve, simulator):
    api = serve(connection_concurrency=4)
    simulator.script = script(delay_seconds=0.1)
    huge = api.start(kind="trigger", cases=probes(60), models=[CLAUDE], concurrency=8)
    eventually(lambda: simulator.calls)

    small = api.run(models=[CLAUDE])

    assert small["report"]["result"] == "passed"
    assert api.now(huge)["progress"]["finished"] < 150


@pytest.mark.both_databases
def test_metrics_count_what_happens_and_name_nothing_of_a_projects(api):
    def sample(name):
        lines = api.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    names = ['skillgrid_trials_total{outcome="passed"}', "skillgrid_call_seconds_count"]
    before = [sample(name) for name in names]
    run = api.run()

    assert [sample(name) for name in names] == [before[0] + 1, before[1] + 3]
    assert 'route="/v1/runs/{run_id}"' in (shown := api.get("/metrics").text)
    assert run["id"] not in shown


@pytest.mark.both_databases
def test_one_projects_backlog_does_not_starve_another(serve, sign_in, simulator):
    all_queued = Event()
    simulator.script = lambda call: all_queued.wait(60) and dormant(call)
    api = serve(worker_runs=2, server_key_projects=["busy", "quiet"])
    busy, quiet = sign_in(api, "busy"), sign_in(api, "quiet")
    backlog = [busy.start(cases=probes(0, 1)) for _ in range(8)]
    small = quiet.start(cases=probes(0, 1))

    all_queued.set()

    assert busy.wait(backlog[-1])["started_at"] > quiet.wait(small)["started_at"]


def test_a_misspelt_filter_is_refused(api):
    assert problem(api.get("/v1/runs?staus=failed"), 422, "invalid_request").startswith(
        "staus: unk"
    )
    assert api.get("/v1/jobs?status=running&limit=1&_=1").json()["items"] == []
