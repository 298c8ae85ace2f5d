"""A provider's fault is never a result."""

import json
import time
from collections import Counter
from email.utils import formatdate
from pkgutil import resolve_name

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.postgres import free_port
from tests.support.samples import CLAUDE, GEMINI, GPT, KEYS, MODELS, probes
from tests.support.scripts import (
    ACTIVATE,
    agent,
    calls_to,
    dormant,
    in_turn,
    is_model,
    script,
    sensible,
    verdict,
)


@pytest.mark.parametrize(
    "reply", [Refusal(500), Refusal(200, raw_body="<html>"), Refusal(200, raw_body="{}")]
)
def test_a_target_that_is_down_never_passes_a_non_trigger_probe(api, simulator, reply):
    simulator.script = script(reply)

    run = api.run(cases=probes(0, 1), models=MODELS)

    assert [(t["outcome"], t["activated"]) for t in api.trials(run)] == [("ungraded", None)] * 3
    assert [cell["outcome"] for cell in api.cells(run)] == ["ungraded"] * 3
    assert all(score["value"] is None for score in run["report"]["scores"].values())
    assert (run["status"], run["report"]["result"]) == ("completed", "inconclusive")
    assert "Traceback" not in str(api.trials(run))


@pytest.mark.parametrize(
    ("model", "refusal", "code"),
    [
        (CLAUDE, Refusal(401, "invalid x-api-key"), "key_refused"),
        (GEMINI, Refusal(400, "API key not valid. Please pass a valid API key."), "key_refused"),
        (GPT, Refusal(404, "The model does not exist"), "unknown_model"),
        (GPT, Refusal(429, "You exceeded your current quota"), "out_of_credit"),
    ],
)
def test_a_lasting_fault_fails_fast_while_the_others_go_on(api, simulator, model, refusal, code):
    simulator.script = script(lambda call: refusal if is_model(call, model) else sensible(call))

    run = api.run(cases=probes(1, 1), models=MODELS, concurrency=1)

    assert sum(is_model(call, model) for call in simulator.calls) == 1
    errors = [trial["error"] for trial in api.trials(run, target=model)]
    assert [(e["code"], refusal.message in e["detail"]) for e in errors] == [(code, True)] * 2
    assert (run["progress"]["passed"], run["report"]["result"]) == (4, "inconclusive")


def test_retries_are_bounded_and_none_is_hidden(serve, simulator):
    simulator.script = script(Refusal(503))

    serve(max_retries=2).run(models=MODELS)

    assert Counter(call.wire for call in simulator.calls) == dict.fromkeys(KEYS, 3)


def test_a_passing_fault_is_retried(api, simulator):
    simulator.script = script(in_turn(Refusal(529), Refusal(429), sensible))

    assert api.only_trial()["outcome"] == "passed"


def test_a_refused_request_is_not_retried(api, simulator):
    simulator.script = script(Refusal(400, "This model's maximum context length is 8 tokens"))

    assert api.only_trial(max_output_tokens=100)["error"]["code"] == "context_exceeded"
    assert len(simulator.calls) == 1


def recording(times, reply_to):
    def record(call):
        times.append(time.monotonic())
        return reply_to(call)

    return record


@pytest.mark.parametrize("model", MODELS)
def test_retry_after_is_honoured(api, simulator, model):
    times = []
    limited = Refusal(429, headers={"Retry-After": "0.5"})
    simulator.script = recording(times, in_turn(limited, dormant))

    assert api.only_trial(cases=probes(0, 1), models=[model])["outcome"] == "passed"
    assert times[1] - times[0] >= 0.5


def test_a_429_pauses_the_whole_connection_for_every_run(serve, simulator):
    api, times = serve(max_retries=0), []
    limited = Refusal(429, headers={"Retry-After": "1.5"})
    simulator.script = recording(times, in_turn(limited, dormant))

    first = api.run(cases=probes(0, 1))
    second = api.run(cases=probes(0, 1), models=["openai/gpt-5.4"])

    assert (first["report"]["faults"], second["report"]["result"]) == (
        {"rate_limited": 1},
        "passed",
    )
    assert times[1] - times[0] >= 1.5


def test_a_wait_that_is_too_long_ends_the_trials_without_more_calls(api, simulator):
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    simulator.script = script(Refusal(429, headers={"Retry-After": tomorrow}))

    run = api.run(cases=probes(3), concurrency=1)

    assert (run["report"]["faults"], len(simulator.calls)) == ({"rate_limited": 3}, 1)


def test_a_time_out_is_not_bought_again_and_counts_against_the_budget(serve, simulator):
    simulator.script = script(delay_seconds=30)

    run = serve(call_timeout_seconds=1.5).run()

    assert (run["report"]["faults"], len(simulator.calls)) == ({"timeout": 1}, 1)
    assert run["cost_usd"] == 0
    assert run["spend"]["unconfirmed_cost_usd"] > 8192 * 30 / 1e6


@pytest.mark.parametrize(
    ("settings", "concurrency"),
    [({}, 3), ({"connection_concurrency": 3}, 16)],
    ids=["run", "connection"],
)
def test_concurrency_is_limited(serve, simulator, settings, concurrency):
    simulator.script = script(delay_seconds=0.4)

    serve(**settings).run(cases=probes(0, 6), concurrency=concurrency)

    assert simulator.most_in_flight == 3


def test_runs_share_a_connections_limit(serve, simulator):
    api = serve(connection_concurrency=2)
    simulator.script = script(delay_seconds=0.3)

    for run in [api.start(cases=probes(0, 3)) for _ in range(2)]:
        api.wait(run)

    assert simulator.most_in_flight == 2


@pytest.mark.both_databases
def test_unstorable_characters_from_a_model_are_replaced(api, simulator):
    dirty = "a\x00b\ud83dc"
    thinks_aloud = Completion(dirty, ACTIVATE.tool_uses)
    judged = Completion(verdict().text.replace("It gives", r"\u0000\udc00"))
    simulator.script = script(agent(thinks_aloud, answer=dirty), judged)

    trials = api.trials(api.run(models=MODELS))

    clean = "a\ufffdb\ufffdc"
    assert [(t["outcome"], t["output"].split()[-1]) for t in trials] == [("passed", clean)] * 3
    assert all(trial["reasoning"].startswith("\ufffd\ufffd") for trial in trials)


@pytest.mark.parametrize(
    "echo", [lambda key: Refusal(401, f"Bad: {key}\x00"), Completion], ids=["error", "answer"]
)
def test_a_key_that_the_provider_echoes_is_never_stored(api, simulator, echo):
    simulator.script = script(lambda call: echo(call.api_key))

    run = api.run(models=MODELS)

    assert {call.api_key for call in calls_to(simulator, "target")} == set(KEYS.values())
    trials = api.trials(run)
    assert "canary" not in str([run, trials, list(api.follow(run))])
    assert ["redacted" in str(trial).lower() for trial in trials] == [True] * 3


def completion(*choices):
    usage = {"prompt_tokens": 100, "completion_tokens": 8192, "total_tokens": 8292}
    return Refusal(200, raw_body=json.dumps({"id": "x", "choices": choices, "usage": usage}))


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource"])
def test_a_failure_inside_a_200_is_a_fault_and_is_paid_for(api, simulator, reason):
    message = {"role": "assistant", "content": "Well,"}
    simulator.script = script(completion({"index": 0, "message": message, "finish_reason": reason}))
    api.ok("POST", "/v1/connections", json={"name": "lab", "base_url": simulator.url})

    run = api.run(cases=probes(0, 1), models=[GPT, "lab/m"], allow_unpriced=True)

    assert (run["report"]["faults"], run["report"]["result"]) == (
        {"provider_error": 2},
        "inconclusive",
    )
    assert run["spend"]["known_cost_usd"] > 0.24


def test_an_unreadable_200_may_have_been_billed_and_is_not_bought_again(api, simulator):
    simulator.script = script(Refusal(200, raw_body="<html>"))

    run = api.run(models=MODELS)

    assert (run["report"]["faults"], len(simulator.calls)) == ({"provider_error": 3}, 3)
    assert [row["unconfirmed_cost_usd"] > 0 for row in api.items("/v1/usage")] == [True] * 3


def test_refusals_and_unreachable_providers_cost_nothing(api, simulator, monkeypatch):
    simulator.script = script(Refusal(503))
    refused = api.run(models=MODELS)
    for provider in KEYS:
        monkeypatch.setenv(f"{provider.upper()}_API_BASE", f"http://127.0.0.1:{free_port()}")

    for run in (refused, api.run(models=MODELS)):
        assert run["report"]["faults"] == {"provider_error": 3}
        assert (run["cost_usd"], run["spend"]["unconfirmed_cost_usd"]) == (0, 0)


def test_a_password_that_is_also_a_word_leaves_answers_alone(serve, simulator, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "tea-timer")

    assert serve().only_trial()["activated"]


@pytest.mark.both_databases
def test_a_bug_fails_the_run_closes_its_trials_and_counts_its_calls(api, simulator, monkeypatch):
    # Storage catches up during each call, so the bug strikes before the last one is stored.
    simulator.script = script(delay_seconds=0.3)
    monkeypatch.setattr("skillgrid.grading.grade.Grader.grade", lambda *_: 1 / 0)

    run = api.run()

    assert (run["status"], run["error"]["code"]) == ("failed", "internal_error")
    assert (run["report"]["result"], run["spend"]["calls"]) == ("inconclusive", 3)
    ending = [event["type"] for event in api.follow(run)][-4:]
    assert ending == ["trial.finished", "run.scored", "run.diagnosed", "run.finished"]


@pytest.mark.parametrize(
    "broken", ["work.journal.new_id", "execution.trials.TrialAnswered", "work.ending.RunFinished"]
)
@pytest.mark.both_databases
def test_a_bug_in_storing_a_run_leaves_its_events_whole(api, monkeypatch, broken):
    def give_nothing_once(*_, **__):
        monkeypatch.setattr(name, original)

    original = resolve_name(name := f"skillgrid.{broken}")
    monkeypatch.setattr(name, give_nothing_once)

    run = api.run()

    assert (run["status"], run["error"]["code"]) == ("failed", "internal_error")
    events = list(api.follow(run))
    assert [event["number"] for event in events] == list(range(1, len(events) + 1))
    assert events[-1]["type"] == "run.finished"
