"""Retry and regrade."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from skillgrid.simulator.exchange import Refusal
from tests.support.client import problem
from tests.support.samples import CLAUDE, GEMINI, GPT, probes, run_request
from tests.support.scripts import calls_to, dormant, is_model, script, sensible, verdict


def child(api, run, action, **body):
    return api.wait(api.ok("POST", f"/v1/runs/{run['id']}/{action}", json=body or None))


def test_retry_redoes_only_what_is_ungraded(api, simulator):
    def troubled(call):
        if is_model(call, GEMINI):
            return Refusal(401)
        return dormant(call) if is_model(call, CLAUDE) else sensible(call)

    simulator.script = script(troubled, judge=Refusal(401))
    parent = api.run(models=[CLAUDE, GPT, GEMINI], metadata={"pr": 1})
    missed, unjudged, _ = api.trials(parent)
    simulator.script, simulator.calls = script(), []

    run = child(api, parent, "retry")

    assert {call.wire for call in calls_to(simulator, "target")} == {"gemini"}
    assert len(calls_to(simulator, "judge")) == 2
    assert [(t["outcome"], t["reused_from"], t["error"]) for t in api.trials(run)] == [
        ("failed", missed["id"], None),
        ("passed", unjudged["id"], None),
        ("passed", None, None),
    ]
    assert (run["parent_id"], run["origin"], run["metadata"]) == (parent["id"], "retry", {"pr": 1})
    assert run["estimate"]["expected_calls"] == run["spend"]["calls"] == 5
    assert api.trials(run)[0]["cost_usd"] == 0
    types = [event["type"] for event in api.follow(run)]
    assert (types.count("trial.started"), types.count("trial.finished")) == (3, 3)
    assert api.now(parent) == parent
    problem(api.post(f"/v1/runs/{run['id']}/retry"), 409, "nothing_to_retry")


def test_retry_finishes_a_run_that_ended_early(api, simulator):
    parent = api.run(cases=probes(4), max_calls=5, concurrency=1)

    run = child(api, parent, "retry")

    assert (parent["status"], run["status"], run["progress"]["passed"]) == (
        "budget_exhausted",
        "completed",
        4,
    )
    assert len(simulator.calls) == 4 * 3


def refusing(*models):
    return script(lambda c: Refusal(400) if any(is_model(c, m) for m in models) else dormant(c))


NO_JUDGE = {"kind": "trigger", "repeats": 1, "diagnose": False, "models": [CLAUDE, GPT, GEMINI]}


@pytest.mark.both_databases
def test_a_retry_is_bought_once_however_often_it_is_asked_for(api, simulator):
    simulator.script = refusing(GPT, GEMINI)
    parent = api.run(**NO_JUDGE)
    path = f"/v1/runs/{parent['id']}"
    assert api.ok("GET", f"{path}/retries") == {"run_ids": [], "can_retry": True}
    simulator.script = script(delay_seconds=60)

    with ThreadPoolExecutor() as tabs:
        replies = list(tabs.map(api.post, [f"{path}/retry"] * 3))

    [first_id] = {reply.json()["id"] for reply in replies}
    assert sum("idempotent-replayed" in reply.headers for reply in replies) == 2
    problem(api.post(f"{path}/retry", json={"until_decided": True}), 409, "run_active")
    keyed = {"headers": {"Idempotency-Key": "once"}}
    assert api.ok("POST", f"{path}/retry", **keyed)["id"] == first_id
    api.wait(api.ok("POST", f"/v1/runs/{first_id}/cancel"))
    assert api.ok("POST", f"{path}/retry", **keyed)["id"] == first_id

    simulator.script, simulator.calls = refusing(), []
    second = child(api, parent, "retry")

    assert (second["parent_id"], second["progress"]["ungraded"]) == (first_id, 0)
    assert child(api, parent, "retry")["id"] == second["id"]
    assert (second["spend"]["calls"], second["estimate"]["reused_trials"]) == (2, 1)
    line = [first_id, second["id"]]
    assert api.ok("GET", f"{path}/retries") == {"run_ids": line, "can_retry": False}
    children = api.items("/v1/runs", parent_id=parent["id"], origin="retry")
    assert [run["id"] for run in children] == [first_id]


def test_a_batch_is_retried_once_and_goes_on_from_a_retry_of_one_of_its_runs(api, simulator):
    simulator.script = refusing(GPT, GEMINI)
    batch = api.batch(runs=[run_request(**NO_JUDGE)])
    simulator.script = refusing(GEMINI)
    own = child(api, {"id": batch["run_ids"][0]}, "retry")
    simulator.script, simulator.calls = refusing(), []

    first, again = (api.wait(api.ok("POST", f"/v1/batches/{batch['id']}/retry")) for _ in range(2))

    assert (again["id"], len(simulator.calls)) == (first["id"], 1)
    assert api.now({"id": first["run_ids"][0]})["parent_id"] == own["id"]


@pytest.mark.both_databases
def test_regrade_judges_the_stored_answers_and_calls_no_target(api, simulator, monkeypatch):
    parent = api.run(cases=probes(2, 1))
    simulator.script, simulator.calls = script(judge=verdict(8.6)), []
    monkeypatch.delenv("OPENAI_API_KEY")

    run = child(api, parent, "regrade", judge=GEMINI)

    assert [call.wire for call in simulator.calls] == ["gemini"] * 2
    assert (run["judge"], run["report"]["scores"]["instruction_adherence"]["value"]) == (
        GEMINI,
        8.6,
    )
    assert [t["output"] for t in api.trials(run)] == [t["output"] for t in api.trials(parent)]
    assert sum(t["cost_usd"] for t in api.trials(run)) == pytest.approx(run["cost_usd"])
    assert api.delete(f"/v1/runs/{parent['id']}").status_code == 204
    assert api.ok("GET", f"/v1/trials/{api.trials(run)[0]['id']}")["transcript"]


def test_regrade_starts_no_trial_that_the_parent_never_finished(api, simulator):
    parent = api.run(cases=probes(4), max_calls=4, concurrency=1)
    simulator.calls = []

    run = child(api, parent, "regrade")

    assert (calls_to(simulator, "target"), run["report"]["result"]) == ([], "inconclusive")
    assert run["progress"] == parent["progress"] | {"total": 2}


def test_children_go_through_the_gate_and_need_a_parent_that_has_ended(api, simulator):
    ended, unjudged = api.run(), api.run(cases=probes(0, 1))
    simulator.script = script(delay_seconds=60)

    too_little = api.post(f"/v1/runs/{ended['id']}/regrade", json={"budget_usd": 0})

    problem(too_little, 402, "cost_confirmation_required")
    problem(api.post(f"/v1/runs/{unjudged['id']}/regrade"), 409, "nothing_to_regrade")
    problem(api.post(f"/v1/runs/{api.start()['id']}/retry"), 409, "run_active")
