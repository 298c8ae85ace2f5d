"""Estimated before, capped during, accounted after."""

from dataclasses import replace

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import problem
from tests.support.samples import CLAUDE, GEMINI, GPT, MODELS, price, probes, skill_md
from tests.support.scripts import script, verdict

LONG_SKILL = {"content": skill_md(body="Warm the pot first.\n" * 4000)}
DEAR = {"skill": LONG_SKILL, "cases": probes(10, 6), "models": [CLAUDE, GPT], "repeats": 2}
UNLISTED = "openai/gpt-not-listed"


def uses_every_token(reply_to):
    def reply(call):
        # One token a byte is the most that any tokenizer can make of a prompt.
        most = {"input_tokens": len(str(call.body)), "output_tokens": call.max_output_tokens}
        return replace(reply_to(call), **most)

    return reply


def test_an_estimate_calls_no_model_and_stores_nothing(api, simulator):
    estimate = api.estimate(cases=probes(4, 3), models=MODELS)

    assert (simulator.calls, api.items("/v1/skills"), api.items("/v1/runs")) == ([], [], [])
    assert (estimate["cells"], estimate["expected_calls"]) == (21, 21 + 12 + 12 + 1)
    assert (estimate["budget_usd"], estimate["needs_confirmation"]) == (5, False)
    lines = estimate["breakdown"]
    assert [line["role"] for line in lines] == ["target"] * 3 + ["judge", "assistant"]
    assert estimate["expected_cost_usd"] == pytest.approx(
        sum(x["expected_cost_usd"] for x in lines)
    )
    gpt = lines[1]
    at_list_price = (gpt["input_tokens"] * 5 + gpt["output_tokens"] * 30) / 1e6
    assert gpt["expected_cost_usd"] == pytest.approx(at_list_price, rel=0.01)


def test_the_estimate_follows_the_real_prompts(api, simulator):
    long_skill = {"content": skill_md(body="Mind the water. " * 2500)}

    run = api.run(skill=long_skill, cases=probes(2, 2))

    expected = run["estimate"]["breakdown"][0]["input_tokens"]
    assert expected > 2 * 10_000
    assert expected == pytest.approx(sum(t["input_tokens"] for t in api.trials(run)), rel=0.05)


def test_an_inline_run_is_two_calls_a_cell_and_its_diagnosis(api, simulator):
    models = [*MODELS, "openai/gpt-5.4", "anthropic/claude-sonnet-4-6"]
    inline = [{"model": model, "client": "inline"} for model in models]
    simulator.script = script(judge=verdict(5))

    largest = api.estimate(cases=probes(10, 6), models=inline)
    run = api.run(cases=probes(1, 1), models=inline[:2])

    assert (largest["cells"], largest["max_calls"]) == (80, 161)
    assert len(simulator.calls) == run["estimate"]["max_calls"] == 9
    assert run["diagnosis"]["status"] == "completed"


def test_a_dear_run_waits_at_the_gate_and_runs_with_the_suggested_budget(api, simulator):
    model = {"name": "dear", "price": price(1000, 3000)}
    lab = {"name": "lab", "base_url": simulator.url, "models": [model]}
    api.ok("POST", "/v1/connections", json=lab)
    dear = {"cases": probes(2, 1), "models": ["lab/dear", GPT]}

    response = api.try_run(**dear)

    assert "at or over $5.00" in problem(response, 402, "cost_confirmation_required")
    assert (simulator.calls, api.items("/v1/runs"), api.items("/v1/skills")) == ([], [], [])
    suggested = response.json()["suggested_budget_usd"]
    assert suggested > response.json()["estimate"]["expected_cost_usd"] >= 5
    assert suggested == api.estimate(**dear)["budget_usd"]

    run = api.run(**dear, budget_usd=suggested)
    assert (run["status"], run["budget_usd"]) == ("completed", suggested)


@pytest.mark.parametrize("named", [{}, {"budget_usd": 0.75}])
def test_agreeing_to_a_model_with_no_price_leaves_the_cap_where_the_estimate_has_it(api, named):
    request = {"models": ["openai/not-in-any-list"], **named}

    refusal = api.try_run(**request).json()

    assert refusal["suggested_budget_usd"] == refusal["estimate"]["suggested_budget_usd"]
    assert refusal["suggested_budget_usd"] == api.estimate(**request)["budget_usd"]


def test_the_gate_closes_exactly_at_its_setting(serve, tmp_path):
    cost_usd = serve().estimate()["expected_cost_usd"]

    at = serve(cost_gate_usd=cost_usd, data_dir=tmp_path / "at")
    above = serve(cost_gate_usd=cost_usd + 1e-6, data_dir=tmp_path / "above")

    assert (at.try_run().status_code, above.try_run().status_code) == (402, 202)


def test_an_estimate_over_the_named_budget_waits_and_the_suggestion_is_enough(api):
    response = api.try_run(budget_usd=0.001)

    assert "over the budget of $0.0010" in problem(response, 402, "cost_confirmation_required")
    assert api.run(budget_usd=response.json()["suggested_budget_usd"])["status"] == "completed"


@pytest.mark.parametrize("budget_usd", [1.5, 2.5])
def test_spend_stays_within_the_budget_when_every_token_is_used(api, simulator, budget_usd):
    simulator.script = uses_every_token(script(delay_seconds=0.02))

    run = api.run(cases=probes(6, 3), models=MODELS, budget_usd=budget_usd)

    assert (run["status"], run["error"]["code"]) == ("budget_exhausted", "budget_exhausted")
    assert budget_usd - 0.3 < run["cost_usd"] <= budget_usd
    assert run["spend"]["calls"] == len(simulator.calls)
    assert all(trial["status"] == "finished" for trial in api.trials(run))
    assert (run["report"]["result"], run["diagnosis"]["status"]) == ("inconclusive", "skipped")
    assert len(api.cells(run)) == 27


def test_a_tight_budget_waits_for_calls_in_flight_instead_of_giving_up(api, simulator):
    simulator.script = script(delay_seconds=0.05)

    run = api.run(cases=probes(0, 6), budget_usd=0.45)

    assert (run["status"], simulator.most_in_flight) == ("completed", 1)


def test_a_budget_that_runs_out_leaves_whole_trials_scored(api, simulator):
    simulator.script = script(input_tokens=1000, output_tokens=2000)

    run = api.run(cases=probes(10), budget_usd=0.8)

    assert run["status"] == "budget_exhausted"
    assert run["report"]["scores"]["instruction_adherence"]["n"] >= 2


def test_a_budget_too_small_for_one_call_is_warned_of(api, simulator):
    run = api.run(budget_usd=0.1)

    assert "One call could cost" in run["estimate"]["warnings"][0]
    assert (run["status"], simulator.calls) == ("budget_exhausted", [])


@pytest.mark.both_databases
def test_an_unpriced_model_needs_consent_and_costs_null_not_zero(api):
    response = api.try_run(models=[UNLISTED, GEMINI], budget_usd=100)

    assert UNLISTED in problem(response, 402, "cost_confirmation_required")
    assert response.json()["estimate"]["expected_cost_usd"] is None
    run = api.run(models=[UNLISTED, GEMINI], allow_unpriced=True)
    assert run["cost_usd"] is None
    assert run["spend"]["known_cost_usd"] > 0
    assert [trial["cost_usd"] is None for trial in api.trials(run)] == [True, False]


def test_allowing_unpriced_models_does_not_open_the_gate_for_priced_ones(api):
    response = api.try_run(**DEAR | {"models": [*DEAR["models"], UNLISTED]}, allow_unpriced=True)

    assert "at or over $5.00" in problem(response, 402, "cost_confirmation_required")


def test_the_call_cap_holds_whatever_the_prices(api, simulator):
    run = api.run(cases=probes(6), models=[UNLISTED], allow_unpriced=True, max_calls=5)

    assert (run["status"], run["error"]["code"]) == ("budget_exhausted", "call_limit")
    assert len(simulator.calls) == 5


def test_a_reply_without_usage_is_not_free(api, simulator):
    simulator.script = script(Completion("Oil it.", input_tokens=0, output_tokens=0))

    run = api.run(cases=probes(0, 6), budget_usd=0.6)

    assert (run["status"], run["cost_usd"], len(simulator.calls)) == ("budget_exhausted", None, 2)


def test_no_request_passes_the_operators_ceiling(serve):
    api = serve(max_budget_usd=2)

    for fields in ({"budget_usd": 3}, DEAR, {"models": [UNLISTED], "allow_unpriced": True}):
        detail = problem(api.try_run(**fields), 422, "budget_ceiling_exceeded")
        assert "SKILLGRID_MAX_BUDGET_USD" in detail
    assert api.start()["budget_usd"] == 2


def test_a_run_that_ends_early_does_not_pass_on_its_first_repeats(api):
    run = api.run(cases=probes(0, 1), repeats=10, max_calls=3, concurrency=1)

    assert [reason["code"] for reason in run["report"]["reasons"]] == ["ended_early"]
