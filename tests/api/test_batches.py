import json
from xml.etree.ElementTree import fromstring

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import eventually, problem
from tests.support.samples import (
    CLAUDE,
    GPT,
    JUDGE,
    check,
    probes,
    run_request,
    skill_md,
    task,
)
from tests.support.scripts import is_model, script

MINUTES = check("contains", text="minutes")


def run_of(name, cases=1, **fields):
    """A run that makes one call for each case."""
    tasks = [task(MINUTES, prompt=f"Tea {n}, for {name}") for n in range(cases)]
    fields = {"skill": {"content": skill_md(name)}, "cases": tasks, "diagnose": False, **fields}
    return run_request(**fields)


def runs_of(number, cases=1, **fields):
    return [run_of(f"tea-{n}", cases, **fields) for n in range(number)]


def answering(**changes):
    return script(Completion("2 minutes."), **changes)


def stored(api, name, **suites):
    skill = api.skill(skill_md(name))
    for suite, cases in suites.items():
        api.suite(skill, cases, suite)
    return skill


def estimate(api, **body):
    return api.ok("POST", "/v1/batches/estimate", json=body)


@pytest.mark.both_databases
def test_a_batch_has_one_result_stream_and_webhook(api, simulator, receiver):
    simulator.script = script(
        lambda call: Completion("No." if "tea-1" in call.prompt else "minutes")
    )
    webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})

    batch = api.batch(runs=runs_of(3), metadata={"pr": 7})

    runs = [api.now({"id": run_id}) for run_id in batch["run_ids"]]
    assert (batch["status"], batch["result"]) == ("completed", "failed")
    assert [run["result"] for run in runs] == ["passed", "failed", "passed"]
    assert [each["skill"] for each in batch["report"]["runs"]] == ["tea-1", "tea-0", "tea-2"]
    assert batch["report"]["headline"].startswith("failed: of 3 runs, 1 failed, 2 passed")
    assert batch["cost_usd"] == pytest.approx(simulator.ledger.total_usd)
    assert batch["cost_usd"] == pytest.approx(sum(run["cost_usd"] for run in runs))
    assert {(run["batch_id"], run["job_id"]) for run in runs} == {(batch["id"], None)}
    assert len(api.items("/v1/runs")) == len(api.items("/v1/runs", batch_id=batch["id"])) == 3
    assert api.items("/v1/batches", status="completed") == [batch]

    events = [each for each in api.follow(batch) if each["type"] != "batch.progressed"]
    assert [each["type"] for each in events] == [
        "batch.started",
        *["batch.run_finished"] * 3,
        "run.finished",
    ]
    assert (events[-1]["result"], events[-2]["progress"]["finished"]) == ("failed", 3)

    message = receiver.wait_for(1).verified(webhook["secret"])
    assert (message["type"], message["data"]["metadata"]) == ("batch.completed", {"pr": 7})
    assert message["data"]["run_ids"] == batch["run_ids"]
    assert len(api.items(f"/v1/webhooks/{webhook['id']}/deliveries")) == 1

    def export(name):
        return api.get(f"/v1/batches/{batch['id']}/export", params={"format": name}).text

    junit = fromstring(export("junit"))
    assert (junit.get("tests"), junit.get("failures")) == ("3", "1")
    assert len(export("jsonl").splitlines()) == 3
    assert json.loads(export("json")) == batch
    assert export("markdown").startswith("## Skillgrid (simulated): failed")


def test_the_runs_may_send_their_own_webhooks_instead(api, simulator, receiver):
    webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})

    api.batch(runs=runs_of(2), webhook="runs")

    deliveries = api.items(f"/v1/webhooks/{webhook['id']}/deliveries")
    assert [each["type"] for each in deliveries] == ["run.completed"] * 2


def test_runs_that_are_each_under_the_gate_meet_it_together(api, simulator):
    request = run_of("tea", 25)
    one = api.ok("POST", "/v1/estimates", json=request | {"kind": "regression"})
    number = int(5 / one["expected_cost_usd"]) + 1

    refused = api.post("/v1/batches", json={"runs": [request] * number})

    problem(refused, 402, "cost_confirmation_required")
    total = refused.json()["estimate"]
    assert not one["needs_confirmation"]
    assert total["expected_cost_usd"] == pytest.approx(number * one["expected_cost_usd"])
    assert (total["trials"], len(total["breakdown"])) == (25 * number, 1)
    assert (api.items("/v1/runs"), api.items("/v1/skills"), simulator.calls) == ([], [], [])


def test_the_same_key_starts_one_batch(api):
    def post():
        return api.post("/v1/batches", json={"runs": runs_of(2)}, headers={"Idempotency-Key": "k"})

    first, second = post(), post()

    assert first.json()["run_ids"] == second.json()["run_ids"]
    assert first.headers["location"] == f"/v1/batches/{second.json()['id']}"
    assert len(api.items("/v1/runs")) == 2


@pytest.mark.both_databases
def test_one_budget_caps_all_the_runs_and_a_retry_does_the_rest(api, simulator):
    simulator.script = answering(output_tokens=8192)

    batch = api.batch(runs=runs_of(4, 2), budget_usd=1.1)

    assert (batch["status"], batch["result"]) == ("budget_exhausted", "inconclusive")
    assert batch["spend"]["calls"] == 4
    assert simulator.ledger.total_usd <= 1.1

    simulator.script = answering()
    retry = api.wait(api.ok("POST", f"/v1/batches/{batch['id']}/retry"))

    assert (retry["result"], retry["parent_id"]) == ("passed", batch["id"])
    assert len(retry["report"]["runs"]) == 4
    assert len(simulator.calls) == 8
    problem(api.post(f"/v1/batches/{retry['id']}/retry"), 409, "nothing_to_retry")


def test_a_run_keeps_a_budget_of_its_own_and_the_batch_a_cap_on_calls(api, simulator):
    simulator.script = answering(output_tokens=8192)
    own = api.batch(runs=[run_of("capped", 3, budget_usd=0.3), run_of("free", 3)])
    few = api.batch(runs=runs_of(3), max_calls=2)

    assert [api.now({"id": each})["spend"]["calls"] for each in own["run_ids"]] == [1, 3]
    assert (few["status"], few["spend"]["calls"]) == ("budget_exhausted", 2)
    assert "batch reached its cap of 2 calls" in few["error"]["detail"]


def test_a_batch_holds_its_budget_once_against_the_monthly_limit(serve, operator, simulator):
    api = serve(worker=False)
    operator("project", "limit", "default", "3")

    first = api.ok("POST", "/v1/batches", json={"runs": runs_of(3), "budget_usd": 2})
    second = api.ok("POST", "/v1/batches", json={"runs": runs_of(1), "budget_usd": 2})

    assert (first["budget_usd"], second["budget_usd"]) == (2, 1)
    assert api.now({"id": second["run_ids"][0]})["budget_usd"] == 1
    problem(api.post("/v1/batches", json={"runs": runs_of(1)}), 402, "monthly_limit_reached")
    cancelled = api.ok("POST", f"/v1/batches/{first['id']}/cancel")
    assert [run["status"] for run in cancelled["report"]["runs"]] == ["cancelled"] * 3


@pytest.mark.both_databases
def test_runs_share_the_concurrency_and_leave_room_for_other_work(api, simulator):
    stalled, quick = answering(delay_seconds=60), answering()
    simulator.script = lambda call: (quick if "other" in call.prompt else stalled)(call)
    batch = api.ok("POST", "/v1/batches", json={"runs": runs_of(5, 2), "concurrency": 3})
    eventually(lambda: len(simulator.calls) == 3)

    other = api.wait(api.ok("POST", "/v1/runs", json=run_of("other", kind="regression")))
    last = api.ok("POST", f"/v1/runs/{batch['run_ids'][-1]}/cancel")

    assert (other["result"], last["status"]) == ("passed", "cancelled")
    assert len({call.prompt.split()[-1] for call in simulator.calls}) > 2
    assert (len(simulator.calls), api.now(batch)["status"]) == (4, "running")
    problem(api.delete(f"/v1/runs/{last['id']}"), 409, "run_active")
    problem(api.delete(f"/v1/skills/{last['skill_id']}"), 409, "run_active")

    batch = api.wait(api.ok("POST", f"/v1/batches/{batch['id']}/cancel"))

    assert (batch["status"], batch["result"]) == ("cancelled", "inconclusive")
    assert {run["status"] for run in batch["report"]["runs"]} == {"cancelled"}
    assert len(simulator.calls) == 4
    api.ok("DELETE", f"/v1/batches/{batch['id']}")
    assert api.now(last)["batch_id"] is None


def test_a_bug_in_a_batch_ends_it_and_all_its_runs(api, monkeypatch):
    monkeypatch.setattr("skillgrid.batches.carrying.headline_of_run", lambda _: 1 / 0)

    batch = api.batch(runs=runs_of(4), concurrency=1)

    assert (batch["status"], batch["error"]["code"]) == ("failed", "internal_error")
    assert batch["result"] != "passed"
    assert all(run["finished_at"] for run in api.items("/v1/runs"))


def test_the_server_chooses_each_suites_kind_and_fits_it_to_the_limits(api):
    tasks = [task(MINUTES, prompt=f"Tea {n}") for n in range(30)]
    stored(api, "long", evals=tasks, triggers=probes(11, 1))
    stored(api, "mixed", evals=[task(MINUTES), *probes(1), {"prompt": "Unlabelled"}])
    stored(api, "short", triggers=probes(1, 1))

    priced = estimate(api, skills="all", models=[GPT], judge=JUDGE)

    assert [
        (r["skill"], r["chosen"]["kind"], r["chosen"]["arms"], r["estimate"]["cells"], r["remark"])
        for r in priced["runs"]
    ] == [
        ("long", "regression", None, 25, "part 1 of 2"),
        ("long", "regression", None, 5, "part 2 of 2"),
        ("long", "trigger", None, 12, "too many for behavioral"),
        ("mixed", "regression", ["discover"], 2, None),
        ("short", "behavioral", None, 2, None),
    ]
    assert [each["detail"] for each in priced["skipped"]] == [
        "Left out: 1 case with no checks, which this regression run needs."
    ]


def test_a_broken_skill_bars_a_pass_and_one_with_no_cases_does_not(api, simulator):
    sound = stored(api, "tea-timer", triggers=probes(0, 1))
    stored(api, "bare")
    api.suite(api.skill("---\nname: mute\n---\nNo description.\n"), probes(1))
    options = {"models": [GPT], "judge": JUDGE, "kind": "trigger", "repeats": 1}

    without = api.batch(skills=[{"id": sound["id"]}, "bare"], siblings=True, **options)
    broken = api.batch(skills=["tea-timer", "mute"], **options)

    assert (without["result"], without["skipped"][0]["code"]) == ("passed", "no_cases")
    assert without["report"]["headline"].endswith("1 skill not tested")
    assert [c["name"] for c in api.now({"id": without["run_ids"][0]})["competitors"]] == ["bare"]
    assert (broken["result"], broken["report"]["runs"][0]["result"]) == ("inconclusive", "passed")
    assert broken["skipped"][0]["code"] == "description_missing"


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({}, 422, "either runs, or skills"),
        ({"skills": ["tea-timer"]}, 422, "skills needs models"),
        ({"skills": ["absent"], "models": [GPT]}, 404, "no skill 'absent'"),
        ({"skills": "all", "models": [GPT]}, 422, "no case that can run"),
        ({"skills": "all", "models": [GPT], "compare_models": True}, 422, "two models"),
        ({"skills": "all", "models": [GPT], "suites": ["typo"]}, 422, "suite named 'typo'"),
        ({"skills": [{"slug": "x"}], "models": [GPT]}, 422, "skills: give one of content"),
        ({"runs": runs_of(1), "repeats": 3}, 422, "give it in each run"),
        ({"runs": runs_of(1), "concurrency": 65}, 422, "SKILLGRID_MAX_CONCURRENCY"),
        ({"runs": [run_of("a"), run_of("b", kind="trigger")]}, 422, "runs.1, b: The case"),
        ({"runs": [run_of("a", budget_usd=0)]}, 422, "over the run's own budget"),
    ],
)
def test_a_batch_that_cannot_run_is_refused_whole(api, body, status, said):
    refused = api.post("/v1/batches", json=body)

    assert (refused.status_code, said in refused.json()["detail"]) == (status, True), refused.text
    assert api.items("/v1/runs") == []


def test_a_new_model_shows_what_got_worse_and_what_it_does_not_need(api, simulator):
    def target(call):
        name, is_new = call.prompt.split()[-1], is_model(call, CLAUDE)
        has_skill = "State the temperature" in json.dumps(call.body)
        right = {"worse": has_skill and not is_new, "outgrown": has_skill or is_new}
        right["doubtful"] = has_skill and not (is_new and "Tea 0" in call.prompt)
        return Completion("2 minutes." if right.get(name, has_skill) else "No idea.")

    simulator.script = script(target)
    names = ("worse", "outgrown", "steady", "doubtful")
    runs = [run_of(name, 2, models=[GPT, CLAUDE], detect_change=0.6) for name in names]

    batch = api.batch(runs=runs, compare_models=True)

    change = batch["report"]["model_change"]
    assert (batch["result"], change["worse"]) == ("failed", ["worse"])
    assert change["no_longer_needed"] == ["outgrown"]
    assert [each["need"] for each in change["skills"]] == [
        "undecided",
        "not_needed",
        "needed",
        "undecided",
    ]
    moves = [each["movement"] for each in change["runs"]]
    assert moves == ["worse", "maybe_worse", "no_change_found", "no_change_found"]
