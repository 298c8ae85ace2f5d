"""Workers that die, freeze or are told to stop. The one that suffers is a real process."""

import json
import os
import signal
from collections import Counter
from itertools import count

import pytest

from skillgrid.server.process import background_server
from skillgrid.settings import Settings
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support import postgres
from tests.support.client import eventually
from tests.support.freezing import freeze
from tests.support.processes import running_with
from tests.support.samples import GPT, check, probes, skill_md, task, varied_probes
from tests.support.scripts import agent, calls_to, script, shell

QUICK = {"heartbeat_timeout_seconds": 2}
CALLS_IN_A_TRIAL = 3


@pytest.fixture
def database_url(migrated_postgres_url):
    return migrated_postgres_url


def stalling_after(calls, reply_to, seconds=120):
    numbers, stalled = count(), script(delay_seconds=seconds)
    return lambda call: reply_to(call) if next(numbers) < calls else stalled(call)


def assert_whole(api, run, trials):
    """Every trial and event is there once, and the bill adds up."""
    run, events = api.wait(run), list(api.follow(run))
    assert (run["status"], run["progress"]["passed"]) == ("completed", trials)
    assert [event["number"] for event in events] == list(range(1, 3 * trials + 5))
    assert set(Counter((event["type"], event.get("trial_id")) for event in events).values()) == {1}
    assert run["spend"]["calls"] == CALLS_IN_A_TRIAL * trials
    assert sum(trial["cost_usd"] for trial in api.trials(run)) == pytest.approx(run["cost_usd"])


@pytest.mark.parametrize("on_postgres", [False, True], ids=["sqlite", "postgres"])
def test_after_a_kill_only_the_calls_in_flight_are_bought_again(
    spawn, serve, simulator, receiver, database_url, on_postgres
):
    settings = {"database_url": database_url if on_postgres else None, **QUICK}
    simulator.script = stalling_after(10, script())
    receiver.statuses = [500, 200]
    doomed = spawn("serve", "--port", "0", webhook_retry_seconds=4, **settings)
    with doomed.client() as api:
        webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
        run = api.start(cases=probes(8), concurrency=4)
        eventually(lambda: len(simulator.calls) == 10 + 4)
        api.ok("POST", f"/v1/webhooks/{webhook['id']}/ping")
        eventually(lambda: api.items(f"/v1/webhooks/{webhook['id']}/deliveries")[0]["tries"])

    doomed.kill()
    simulator.script = script()

    assert_whole(serve(**settings), run, trials=8)
    assert len(simulator.calls) == CALLS_IN_A_TRIAL * 8 + 4
    receiver.wait_for(3)
    types = Counter(each.verified(webhook["secret"])["type"] for each in receiver.received)
    assert types == {"ping": 2, "run.completed": 1}


def test_a_conversation_with_a_simulated_user_goes_on_where_it_was(
    spawn, serve, simulator, database_url
):
    def target(call):
        return Completion(f"For {call.later_prompts[0]}" if call.later_prompts else "Which tea?")

    def talking(user, **changes):
        return script(target, user=Completion(user), **changes)

    before, stalled = talking("sencha"), talking("sencha", delay_seconds=120)
    simulator.script = lambda call: (before if len(simulator.calls) <= 2 else stalled)(call)
    doomed = spawn("worker", database_url=database_url, **QUICK)
    cases = [task(check("contains", text="sencha"), user="It is sencha.")]
    api = serve(worker=False)
    run = api.start(kind="regression", cases=cases)
    eventually(lambda: len(simulator.calls) == 3, 90)
    eventually(lambda: api.now(run)["spend"]["calls"] == 2)

    doomed.kill()
    simulator.script = talking("oolong")

    assert serve(**QUICK).wait(run)["report"]["result"] == "passed"
    assert len(calls_to(simulator, "user")) == 1


def test_the_budget_carries_over_with_the_call_that_was_in_flight(
    spawn, serve, simulator, database_url
):
    dear = script(Completion("Oil it."), output_tokens=8192)
    simulator.script = stalling_after(2, dear)
    doomed = spawn("worker", database_url=database_url, **QUICK)
    run = serve(worker=False).start(cases=probes(0, 6), budget_usd=1.1, concurrency=1)
    eventually(lambda: len(simulator.calls) == 3, 90)

    doomed.kill()
    simulator.script = dear

    run = serve(**QUICK).wait(run)
    assert (run["status"], run["spend"]["calls"]) == ("budget_exhausted", 3)
    assert "set aside for calls that may have been billed" in run["error"]["detail"]
    assert run["cost_usd"] < simulator.ledger.total_usd <= 1.1


def test_a_frozen_worker_that_wakes_after_its_replacement_can_write_nothing(
    spawn, serve, simulator, database_url
):
    simulator.script = script(Completion("From the frozen worker."), delay_seconds=2)
    frozen, api = spawn("worker", database_url=database_url, **QUICK), serve(worker=False)
    run = api.start(cases=probes(2))
    eventually(lambda: len(simulator.calls) == 2, 90)
    freeze(frozen, database_url)
    simulator.script = script(delay_seconds=120)
    heir = spawn("worker", database_url=database_url, **QUICK)
    eventually(lambda: len(simulator.calls) == 4, 90)

    frozen.popen.send_signal(signal.SIGCONT)
    frozen.wait_for("run.disowned")

    assert (api.now(run)["spend"]["calls"], len(simulator.calls)) == (0, 4)
    # The job must have outlived the worker that lost it, or the run would now be stranded.
    simulator.script = script()
    heir.kill()
    assert_whole(api, run, trials=2)


def test_a_worker_whose_lease_is_taken_cannot_write_even_before_its_heir_does(
    spawn, serve, simulator, database_url, background
):
    def take_the_lease_and_reply(call):
        background.submit(postgres.execute, database_url, "UPDATE runs SET lease = 9").result()
        return script()(call)

    simulator.script = take_the_lease_and_reply
    worker, api = spawn("worker", database_url=database_url), serve(worker=False)
    run = api.start()

    worker.wait_for("run.disowned")

    assert (api.now(run)["status"], api.now(run)["spend"]["calls"]) == ("running", 0)


def test_a_run_that_ended_while_it_was_queued_is_not_taken_up_again(serve, database_url):
    api = serve(worker=False)
    run = api.start()
    api.ok("POST", f"/v1/runs/{run['id']}/cancel")
    ended = api.wait(run)

    serve()
    eventually(lambda: not postgres.query(database_url, "SELECT id FROM pgqueuer"))

    assert api.now(run) == ended


def test_a_run_that_keeps_killing_workers_fails(spawn, serve, simulator, receiver, database_url):
    simulator.script = script(delay_seconds=120)
    api = serve(worker=False)
    webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
    workers = [spawn("worker", database_url=database_url, **QUICK) for _ in range(2)]
    run = api.start()
    eventually(lambda: api.trials(run), 90)  # Its first call does not wait for it to be stored.
    for calls in (1, 2):
        eventually(lambda calls=calls: len(simulator.calls) == calls, 90)
        holder = next(worker for worker in workers if "run.taken_up" in worker.output)
        holder.kill()
        workers.remove(holder)

    run = serve(max_crashes=2, **QUICK).wait(run)

    assert (run["status"], len(simulator.calls)) == ("failed", 2)
    assert "2 workers in a row died" in run["error"]["detail"]
    assert [trial["outcome"] for trial in api.trials(run)] == ["ungraded"]
    assert receiver.wait_for(1).verified(webhook["secret"])["type"] == "run.failed"


def test_sigterm_drains_and_hands_over_with_nothing_bought_twice(
    spawn, serve, simulator, database_url
):
    simulator.script = script(delay_seconds=1.5)
    # Far longer than the test waits, so only a handover can move the run.
    patient = {"heartbeat_timeout_seconds": 600}
    leaving, api = spawn("worker", database_url=database_url, **patient), serve(worker=False)
    run = api.start(cases=probes(6), concurrency=3)
    eventually(lambda: len(simulator.calls) == 3, 90)

    leaving.popen.terminate()

    assert leaving.popen.wait(30) == 0
    assert api.now(run)["status"] == "queued"
    simulator.script = script()
    assert_whole(serve(**patient), run, trials=6)
    assert len(simulator.calls) == CALLS_IN_A_TRIAL * 6


def test_another_process_can_cancel_and_the_logs_are_json_with_ids_and_no_key(
    spawn, serve, simulator, database_url
):
    simulator.script = stalling_after(1, lambda call: Refusal(500, f"No: {call.api_key}"))
    server = spawn("serve", "--port", "0", database_url=database_url, log_level="debug")
    with server.client() as api:
        response = api.try_run()
    eventually(lambda: len(simulator.calls) == 2, 90)

    other = serve(worker=False)
    other.ok("POST", f"/v1/runs/{response.json()['id']}/cancel")

    assert other.wait(response.json())["status"] == "cancelled"
    server.wait_for("run.finished")
    lines = [json.loads(line) for line in server.output.splitlines() if "serving at" not in line]
    by_event = {line["event"]: line for line in lines}
    assert by_event["run.accepted"]["request_id"] == response.headers["x-request-id"]
    assert {by_event[name]["run_id"] for name in ("run.accepted", "call.failed")} == {
        response.json()["id"]
    }
    assert "canary" not in server.output


def test_calls_that_outlast_a_drain_stay_on_the_bill_and_the_run_can_be_cancelled(
    serve, simulator, database_url
):
    simulator.script = script(delay_seconds=120)
    api = serve(worker=False)
    with background_server(Settings(database_url=database_url, drain_seconds=0.1)):
        run = api.start(cases=probes(10, 6))
        eventually(lambda: len(simulator.calls) == 16)

    assert api.now(run)["status"] == "queued"
    assert api.now(run)["spend"]["unconfirmed_cost_usd"] > 16 * 8192 * 30 / 1e6
    run = api.ok("POST", f"/v1/runs/{run['id']}/cancel")
    assert (run["status"], run["progress"]["ungraded"]) == ("cancelled", 16)


def test_a_worker_without_the_secret_key_leaves_the_run_to_one_that_has_it(
    serve, simulator, tmp_path, caplog, monkeypatch
):
    # Each refusal counts as a crash, and would put the next start off by up to ten seconds.
    monkeypatch.setattr("skillgrid.work.worker._LONGEST_STAGGER_SECONDS", 0)
    api = serve(worker=False)
    api.ok("POST", "/v1/connections", json={"name": "openai", "api_key": "their-canary-key"})
    serve(data_dir=tmp_path / "another-machine", max_crashes=100)
    run = api.start()
    eventually(lambda: "run.secret_key_missing" in caplog.text)

    serve(max_crashes=100)

    assert api.wait(run)["report"]["result"] == "passed"


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_job_of_many_runs_goes_on_where_it_was_left(spawn, serve, simulator, database_url, how):
    simulator.script = stalling_after(12, default_script)
    doomed = spawn("worker", database_url=database_url, drain_seconds=0.1, **QUICK)
    api = serve(worker=False)
    suite = api.suite(api.skill(skill_md(description="Helps.")), varied_probes())
    request = {"models": [GPT], "repeats": 1, "candidates": 1, "concurrency": 1}
    job = api.ok("POST", f"/v1/suites/{suite['id']}/optimize", json=request)
    eventually(lambda: len(simulator.calls) == 13, 90)

    getattr(doomed.popen, how)()
    doomed.popen.wait(30)
    simulator.script = default_script

    job = serve(**QUICK).wait_for_job(job)
    assert (job["status"], job["result"]["conclusion"]) == ("completed", "improved")
    assert job["spend"]["calls"] == len(simulator.calls) - 1
    assert len(calls_to(simulator, "assistant")) == 1
    assert [step["status"] for step in api.items("/v1/runs", job_id=job["id"])] == ["completed"] * 5


def test_a_trial_resumes_with_the_files_that_its_model_saw(
    spawn, serve, simulator, database_url, bubblewrap
):
    mark = f"600.{os.getpid()}"
    moves = [shell("echo $RANDOM$RANDOM | tee -a dice"), shell(f"echo more >> log; sleep {mark}")]
    simulator.script = script(target=agent(*moves, shell("cat dice log")))
    doomed = spawn("worker", database_url=database_url, **QUICK)
    case = {"prompt": "Roll", "checks": [{"type": "file_exists", "path": "dice"}]}
    run = serve(worker=False).start(kind="artifact", cases=[case], workspace={"command_seconds": 4})
    eventually(lambda: running_with(mark), 90)

    doomed.kill()
    eventually(lambda: not running_with(mark), 3)

    api = serve(**QUICK)
    [trial] = api.trials(api.wait(run))
    [rolled], (*_, seen) = simulator.calls[1].tool_results, simulator.calls[-1].tool_results
    assert (trial["outcome"], len(simulator.calls)) == ("passed", 4)
    assert seen.split()[:3] == [rolled.split()[0], "more", "[Exit"]


@pytest.mark.parametrize("gated", [False, True], ids=["lift", "regression"])
def test_rounds_go_on_after_a_kill_where_they_were(spawn, serve, simulator, database_url, gated):
    simulator.script = recites = script(lambda call: Completion(call.system))
    cases = [{"prompt": "Tea?", "checks": [{"type": "contains", "text": "temperature"}]}]
    fields = {"kind": "lift", "until_decided": True, "cases": cases, "diagnose": False}
    doomed = spawn("worker", database_url=database_url, **QUICK)
    api = serve(worker=False)
    if gated:
        base = api.run(kind="regression", cases=cases)
        fields |= {"kind": "regression", "skill": {"content": skill_md(body="Gone.")}}
        fields |= {"fail_on": "regression", "reference_run_id": base["id"]}
    simulator.calls.clear()
    simulator.script = stalling_after(8, recites)
    run = api.start(**fields, concurrency=1)
    eventually(lambda: len(simulator.calls) == 9, 90)

    doomed.kill()
    simulator.script = recites

    run = serve(**QUICK).wait(run)
    assert run["report"]["until_decided"]["stop"] == "decided"
    assert run["progress"]["total"] == run["progress"]["finished"] == (13 if gated else 14)
    assert len(simulator.calls) == run["progress"]["total"] + 1
