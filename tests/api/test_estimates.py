"""Estimates that learn, set against the ledger of the simulated provider."""

import json
from dataclasses import replace
from itertools import count

import pytest

from skillgrid.settings import Settings
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.server import Simulator
from tests.support.samples import (
    CLAUDE,
    GEMINI,
    GPT,
    JUDGE,
    MODELS,
    price,
    probes,
    skill_md,
    task,
    varied_probes,
)
from tests.support.scripts import agent, script, sensible, verdict, writes

SHORT = Completion("80 °C for 2 minutes.")
LONG_BODY = "Warm the pot first. " * 1200
TASKS = {
    "kind": "regression",
    "cases": [task("It is right", prompt=f"How long for tea {n}?") for n in range(3)],
}


def thinks(reply_to, tokens):
    return lambda call: replace(reply_to(call), thinking_tokens=tokens)


def works_for(turns):
    """Writes a file a turn. As with a real model, no two conversations are the same."""
    drafts = count()

    def move(_call):
        return writes("notes.md", f"Draft {next(drafts)}. " + "Steep it well. " * 200)

    return agent(*[move] * (turns - 1))


def billed(api, simulator, **request):
    """Runs the request, and returns its estimate and what the provider billed."""
    simulator.ledger.clear()
    run = api.run(budget_usd=50, **request)
    assert (run["status"], run["progress"]["ungraded"]) == ("completed", 0)
    return run["estimate"], simulator.ledger.total_usd


def assert_close(estimate, bill_usd):
    assert estimate["expected_cost_usd"] == pytest.approx(bill_usd, rel=0.25)
    assert estimate["low_cost_usd"] < bill_usd < estimate["high_cost_usd"]


def line(estimate, role):
    [found] = [each for each in estimate["breakdown"] if each["role"] == role]
    return found


def learned(api, role="target", **request):
    return line(api.estimate(**request), role)["learned_from_trials"]


@pytest.mark.parametrize("thinking_tokens", [0, 3000])
@pytest.mark.parametrize("model", MODELS)
def test_a_second_run_of_short_answers_costs_what_it_was_estimated_at(
    api, simulator, model, thinking_tokens
):
    simulator.script = script(thinks(sensible, thinking_tokens))
    request = {"cases": probes(2, 1), "models": [model]}

    first, _ = billed(api, simulator, **request)
    second, bill_usd = billed(api, simulator, **request)

    assert_close(second, bill_usd)
    assert first["expected_cost_usd"] != pytest.approx(bill_usd, rel=0.25)
    assert (first["learned_from_trials"], second["learned_from_trials"]) == (0, 3)
    assert line(second, "target")["thinking_tokens"] == 5 * thinking_tokens


@pytest.mark.parametrize("thinking_tokens", [0, 600])
@pytest.mark.parametrize("model", MODELS)
def test_a_second_run_of_twenty_turns_costs_what_it_was_estimated_at(
    api, simulator, model, thinking_tokens
):
    simulator.script = script(thinks(works_for(20), thinking_tokens))
    request = {"kind": "artifact", "cases": [task("It is done")], "models": [model]}

    billed(api, simulator, **request)
    estimate, bill_usd = billed(api, simulator, **request)

    assert_close(estimate, bill_usd)
    assert line(estimate, "target")["expected_calls"] == 20


@pytest.mark.parametrize("model", MODELS)
def test_a_long_skill_that_is_still_cached_is_priced_so_and_the_range_allows_for_its_loss(
    api, simulator, model
):
    simulator.script = script(SHORT)
    request = TASKS | {"skill": {"content": skill_md(body=LONG_BODY)}, "models": [model]}

    _, cold_usd = billed(api, simulator, **request)
    estimate, warm_usd = billed(api, simulator, **request)

    assert_close(estimate, warm_usd)
    assert 1.5 * warm_usd < cold_usd < estimate["high_cost_usd"]


@pytest.mark.both_databases
def test_an_edited_skill_with_new_cases_and_more_repeats_is_learned_too(api, simulator):
    simulator.script = script(SHORT)
    suite = api.suite(api.skill(skill_md()), TASKS["cases"])
    billed(api, simulator, kind="regression", suite_id=suite["id"], cases=None, models=[CLAUDE])
    cases = [TASKS["cases"][0], task("It is right", prompt="Is this tea? " * 400)]
    edited = {"skill": {"content": skill_md(body=LONG_BODY)}, "cases": cases, "repeats": 2}

    estimate, bill_usd = billed(api, simulator, kind="regression", models=[CLAUDE], **edited)

    assert_close(estimate, bill_usd)
    assert [each["assumed_calls"] for each in estimate["breakdown"]] == [0, 0, 0]


def test_each_arm_and_each_case_is_learned_by_itself(api, simulator):
    def answer(call):
        has_skill = "State the temperature" in str(call.body)
        tokens = (1000 if has_skill else 100) * (2 if "tea 0" in call.prompt else 1)
        return replace(SHORT, output_tokens=tokens)

    simulator.script = script(answer)
    api.run(kind="lift", cases=TASKS["cases"][:2])

    forced = line(api.estimate(kind="regression", cases=TASKS["cases"][:1]), "target")
    both = line(api.estimate(kind="lift", cases=TASKS["cases"][1:2], repeats=5), "target")

    assert (forced["output_tokens"], both["output_tokens"]) == (2000, 5 * (1000 + 100))


def test_the_latest_run_counts_most(api, simulator):
    for tokens in (100, 1000):
        simulator.script = script(replace(SHORT, output_tokens=tokens))
        api.run(**TASKS)

    assert line(api.estimate(**TASKS), "target")["output_tokens"] == 3 * 700


def test_a_diagnosis_is_expected_as_often_as_it_was_needed(api, simulator):
    api.run()
    after_a_good_run = line(api.estimate(), "assistant")
    simulator.script = script(judge=verdict(2))
    api.run()
    after_a_weak_run = line(api.estimate(), "assistant")

    assert after_a_good_run["expected_cost_usd"] == 0 < after_a_good_run["high_cost_usd"]
    assert (after_a_weak_run["expected_calls"], after_a_weak_run["max_calls"]) == (1, 1)
    assert after_a_weak_run["low_cost_usd"] == 0 < after_a_weak_run["expected_cost_usd"]


def test_the_simulated_user_is_learned(api, simulator):
    def asks_first(call):
        return SHORT if call.later_prompts else Completion("Which tea?")

    simulator.script = script(asks_first, user=Completion("Sencha.", output_tokens=333))
    request = {"kind": "regression", "cases": [task("It is right", user="You have sencha.")]}
    api.run(**request)

    assert line(api.estimate(**request), "user")["output_tokens"] == 333


def test_unlike_trials_teach_nothing(api):
    api.run(**TASKS)
    unlike = [
        {"models": [CLAUDE]},
        {"models": [{"model": GPT, "reasoning_effort": "high"}]},
        {"models": [{"model": GPT, "client": "codex"}]},
        {"workspace": True},
        {"max_output_tokens": 50},
        {"skill": {"content": skill_md(name="coffee-timer")}},
        {"kind": "trigger", "cases": probes(1)},
    ]

    assert [learned(api, **TASKS | each) for each in unlike] == [0] * len(unlike)
    assert learned(api, **TASKS, models=[{"model": GPT, "label": "other", "seed": 1}]) == 3
    assert [learned(api, role, **TASKS, judge=GEMINI) for role in ("target", "judge")] == [3, 0]


def test_faults_and_copies_teach_nothing_and_a_retry_borrows_from_the_rest(api, simulator):
    def breaks_once(call):
        return Refusal(400) if "tea 0" in call.prompt else replace(SHORT, output_tokens=444)

    simulator.script = script(breaks_once)
    run = api.run(**TASKS)
    api.run(**TASKS, reuse=True)

    retry = api.ok("POST", f"/v1/runs/{run['id']}/retry", json={})

    target = line(retry["estimate"], "target")
    assert (target["learned_from_trials"], target["output_tokens"]) == (2, 444)


def test_a_trial_whose_first_call_was_too_long_teaches_nothing(api, simulator):
    simulator.script = script(Refusal(400, "The prompt is too long."))
    run = api.run(**TASKS)

    assert set(run["report"]["faults"]) == {"context_exceeded"}
    assert api.estimate(**TASKS)["expected_cost_usd"] == run["estimate"]["expected_cost_usd"]


def test_the_short_trials_of_a_stopped_run_do_not_stand_for_its_long_ones(api, simulator):
    endless = works_for(30)
    simulator.script = script(lambda call: SHORT if "tea 0" in call.prompt else endless(call))
    request = TASKS | {"kind": "artifact"}
    run = api.run(**request, max_calls=8, concurrency=1)

    target = line(api.estimate(**request), "target")

    assert run["status"] == "budget_exhausted"
    assert (target["learned_from_trials"], target["assumed_calls"]) == (1, 2 * 16)


def test_a_case_that_ran_into_a_limit_is_expected_to_again(api, simulator):
    def rambles_once(call):
        return replace(SHORT, thinking_tokens=9000) if "tea 0" in call.prompt else SHORT

    simulator.script = script(rambles_once)
    request = TASKS | {"max_output_tokens": 5000}
    assert api.run(**request)["progress"]["ungraded"] == 1
    bill_usd = simulator.ledger.total_usd

    assert_close(api.estimate(**request), bill_usd)


def test_a_reply_with_no_usage_teaches_nothing(api, simulator):
    simulator.script = script(replace(SHORT, damage="no_usage"))
    api.run(**TASKS)

    assert [learned(api, role, **TASKS) for role in ("target", "judge")] == [0, 3]


def test_a_regrade_learns_only_from_the_same_judge(api, simulator):
    simulator.script = script(SHORT, replace(verdict(passed=[True]), output_tokens=555))
    run = api.run(**TASKS)

    again, other = (
        api.wait(api.ok("POST", f"/v1/runs/{run['id']}/regrade", json={"judge": judge}))
        for judge in (JUDGE, GEMINI)
    )

    assert line(again["estimate"], "judge")["output_tokens"] == 3 * 555
    assert line(other["estimate"], "judge")["learned_from_trials"] == 0


def test_a_job_learns_from_the_runs_of_its_suite(api):
    suite = api.suite(api.skill(skill_md()), varied_probes())
    path, body = f"/v1/suites/{suite['id']}/optimize/estimate", {"models": [GPT]}
    before = api.ok("POST", path, json=body)
    api.run(kind="trigger", suite_id=suite["id"], cases=None, repeats=1)

    after = api.ok("POST", path, json=body)

    assert (before["learned_from_trials"], after["learned_from_trials"]) == (0, 20)
    assert after["expected_cost_usd"] < before["expected_cost_usd"] / 2


def test_another_projects_trials_teach_nothing(serve, sign_in):
    api = serve(server_key_projects=["ours", "theirs"])
    ours, theirs = sign_in(api, "ours"), sign_in(api, "theirs")
    ours.run()
    theirs.skill(skill_md())

    assert (learned(ours), learned(theirs)) == (1, 0)


def test_todays_price_applies_to_what_was_learned_but_not_at_another_address(api, simulator):
    def estimate_with(base_url, usd):
        model = {"name": "own", "price": price(usd, usd)}
        connection = {"name": "lab", "base_url": base_url, "models": [model]}
        api.ok("DELETE", "/v1/connections/lab")
        api.ok("POST", "/v1/connections", json=connection)
        return line(api.estimate(models=["lab/own"]), "target")

    model = {"name": "own", "price": price(1, 1)}
    lab = {"name": "lab", "base_url": simulator.url, "models": [model]}
    api.ok("POST", "/v1/connections", json=lab)
    [trial] = api.trials(api.run(models=["lab/own"]))

    dearer = estimate_with(simulator.url, 7)
    with Simulator().running() as elsewhere:
        moved = estimate_with(elsewhere.url, 7)

    tokens = trial["input_tokens"] + trial["output_tokens"]
    assert dearer["expected_cost_usd"] == pytest.approx(tokens * 7 / 1e6)
    assert (dearer["learned_from_trials"], moved["learned_from_trials"]) == (1, 0)


def test_simulated_trials_do_not_price_the_providers_own_model(api, monkeypatch):
    api.run()
    simulated = learned(api)
    monkeypatch.delenv("OPENAI_API_BASE")  # An estimate calls nothing.

    assert (simulated, learned(api)) == (1, 0)


def test_with_no_history_thinking_tokenizers_and_long_work_are_assumed(api):
    def target(model, **request):
        return line(api.estimate(**TASKS | {"models": [model]} | request), "target")

    older, newer = target("anthropic/claude-sonnet-4-6"), target(CLAUDE)
    asked = target({"model": CLAUDE, "reasoning_effort": "high"})
    working = target(CLAUDE, workspace=True)

    assert newer["input_tokens"] == pytest.approx(1.3 * older["input_tokens"], rel=0.01)
    assert newer["thinking_tokens"] == 0 < target(GPT)["thinking_tokens"] < asked["thinking_tokens"]
    assert working["expected_calls"] == working["assumed_calls"] == 3 * 16
    assert working["cached_input_tokens"] > 0.7 * working["input_tokens"]
    assert target(CLAUDE, workspace=True, max_turns=8)["expected_calls"] == 3 * 8


def test_a_model_that_only_one_source_lists_is_assumed_to_think(api):
    estimate = api.estimate(**TASKS, models=["anthropic/claude-opus-5-6"])

    assert line(estimate, "target")["thinking_tokens"] > 0


def test_thinking_is_assumed_only_as_far_as_the_output_limit_goes(api):
    estimate = api.estimate(**TASKS, max_output_tokens=100)

    assert line(estimate, "target")["output_tokens"] == 3 * 100


def test_the_default_budget_lets_a_first_run_of_long_thoughtful_work_end(api, simulator):
    simulator.script = script(thinks(works_for(20), 800))

    run = api.run(kind="artifact", cases=TASKS["cases"], repeats=2)

    estimate, bill_usd = run["estimate"], simulator.ledger.total_usd
    assert (run["status"], run["progress"]["ungraded"]) == ("completed", 0)
    assert max(5, 2 * estimate["expected_cost_usd"]) < bill_usd < run["budget_usd"]


@pytest.mark.prices_age
def test_an_estimate_warns_of_old_prices(serve):
    api = serve()
    row = {"litellm_provider": "openai", "mode": "chat", "price_date": "2025-01-01"}
    rates = {"input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6}
    Settings().prices_path.write_text(json.dumps({"gpt-of-old": row | rates}))

    estimate = api.estimate(models=["openai/gpt-of-old"])

    assert estimate["prices_date"] == "2025-01-01"
    assert any("gpt-of-old" in each and "2025-01-01" in each for each in estimate["warnings"])


def test_the_suggested_budget_covers_the_range_and_the_prices_have_a_date(api):
    estimate = api.estimate(**TASKS)
    unpriced = api.estimate(models=["openai/gpt-not-listed"])

    assert 0 < estimate["low_cost_usd"] < estimate["expected_cost_usd"] < estimate["high_cost_usd"]
    room_usd = estimate["suggested_budget_usd"] - estimate["largest_reservation_usd"]
    assert room_usd >= estimate["high_cost_usd"]
    dates = {each["name"]: each["price_date"] for each in api.items("/v1/models")}
    assert estimate["prices_date"] == min(dates[GPT], dates[JUDGE])
    assert (unpriced["low_cost_usd"], unpriced["high_cost_usd"]) == (None, None)
