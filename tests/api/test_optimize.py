"""The search for a better description."""

import json
from dataclasses import replace
from random import Random

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import catalog_in, role_of
from tests.support.client import eventually, problem
from tests.support.samples import CLAUDE, GPT, MODELS, probes, skill_md, varied_probes
from tests.support.scripts import ACTIVATE, calls_to, dormant, in_turn, is_model, says, script

VAGUE = skill_md(description="Helps with things.")
QUICK = {"models": [GPT], "repeats": 1}


@pytest.fixture
def suite(api, simulator):
    simulator.script = default_script
    return api.suite(api.skill(VAGUE), varied_probes())


def path(suite):
    return f"/v1/suites/{suite['id']}/optimize"


def steps_of(api, job):
    return api.items("/v1/runs", job_id=job["id"])[::-1]


def test_it_mends_a_vague_description_on_all_the_models_at_once(api, simulator, suite, receiver):
    skill = {"id": suite["skill_id"]}
    api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
    models = [{"model": CLAUDE, "client": "native"}, {"model": GPT, "client": "gemini-cli"}]

    job = api.job(path(suite), models=models, repeats=1)

    found, gain = job["result"], job["result"]["gain"]
    assert (job["status"], found["conclusion"]) == ("completed", "improved")
    assert "steeping" in found["description"]
    assert (gain["before"]["value"], gain["after"]["value"], gain["n"]) == (0.5, 1, 10)
    assert 0 < gain["low"] < gain["delta"] == 0.5
    assert gain["by_target"] == {CLAUDE: 0.5, GPT: 0.5}

    steps = steps_of(api, job)
    parts = [step["metadata"]["part"] for step in steps]
    assert parts == ["choose", "write", "choose", "choose", "choose", "final", "final"]
    assert {(step["kind"], step["status"]) for step in steps} == {("trigger", "completed")}
    for step, part in zip(steps, parts, strict=True):
        assert sorted({t["case_key"] for t in api.trials(step)}) == sorted(found["parts"][part])
    assert sorted(key for keys in found["parts"].values() for key in keys) == sorted(
        case["key"] for case in suite["cases"]
    )
    assert job["spend"]["calls"] == len(simulator.calls) <= job["estimate"]["max_calls"]
    assert job["cost_usd"] == pytest.approx(sum(row["cost_usd"] for row in api.items("/v1/usage")))
    assert job["progress"]["finished"] == job["progress"]["total"]

    # The search leaves no mark on the skill, its history or its webhooks.
    assert (api.text_of(skill), api.items("/v1/runs"), receiver.received) == (VAGUE, [], [])
    assert api.ok("GET", f"/v1/suites/{suite['id']}/history")["versions"] == []
    assert api.ok("POST", f"/v1/jobs/{job['id']}/apply")["description"] == found["description"]


@pytest.mark.parametrize("noise", ["by trial", "by wording"])
def test_random_firing_gives_no_gain_and_the_writer_sees_only_its_own_probes(
    api, simulator, suite, noise
):
    chance, written = Random(1), iter(range(100))

    def target(call):
        # A model that always answers alike, but that any rewording tips, is noise too.
        coin = (
            chance if noise == "by trial" else Random(call.prompt + catalog_in(call)[0].description)
        )
        return ACTIVATE if coin.random() < 0.5 else dormant(call)

    simulator.script = script(
        target,
        assistant=lambda _: says(descriptions=[f"Notion {next(written)}." for _ in range(3)]),
    )

    job = api.job(path(suite), models=[GPT], repeats=2, concurrency=1)

    found = job["result"]
    assert (
        max(each["accuracy"] for each in found["candidates"]) > found["candidates"][0]["accuracy"]
    )
    assert (found["conclusion"], found["gain"]["conclusion"]) == (
        "no_measurable_gain",
        "inconclusive",
    )
    assert (found["description"], found["suggestions"]) == ("Helps with things.", [])
    problem(api.post(f"/v1/jobs/{job['id']}/apply"), 409, "no_suggestions")
    sent = json.dumps([call.body for call in calls_to(simulator, "assistant")])
    shown = {case["key"] for case in suite["cases"] if case["prompt"] in sent}
    assert shown == set(found["parts"]["write"])


def test_a_description_that_is_always_right_is_kept_at_little_cost(api, simulator):
    simulator.script = default_script
    suite = api.suite(api.skill(skill_md(description="Steeping minutes.")), varied_probes())

    job = api.job(path(suite), **QUICK)

    assert (job["result"]["conclusion"], job["result"]["gain"]) == ("no_measurable_gain", None)
    assert len(simulator.calls) == len(job["result"]["parts"]["choose"])


def test_candidates_keep_to_the_length_limit(api, simulator, suite):
    fitting = "Steeping minutes."

    def writes(*descriptions):
        simulator.script = lambda call: (
            says(descriptions=descriptions)
            if role_of(call) == "assistant"
            else default_script(call)
        )
        return api.job(path(suite), **QUICK, rounds=1, max_chars=40)

    job = writes(f"{fitting} {'x' * 23}", "Steeping <minutes>", fitting)
    assert [each["description"] for each in job["result"]["candidates"][1:]] == [fitting]

    job = writes("x" * 41)
    assert (job["status"], job["result"]["conclusion"]) == ("failed", "unfinished")
    assert "41 characters, over 40" in job["error"]["detail"]


def test_its_runs_share_one_budget_and_one_cap_on_calls(api, simulator, suite):
    simulator.script = lambda call: replace(
        default_script(call), input_tokens=2000, output_tokens=100
    )
    request = QUICK | {"max_output_tokens": 100, "rounds": 1, "candidates": 1}
    estimate = api.post(path(suite), json=request | {"budget_usd": 0}).json()["estimate"]
    budget_usd = estimate["expected_cost_usd"] * 1.1

    job = api.job(path(suite), **request, budget_usd=budget_usd)

    assert (job["status"], job["result"]["conclusion"]) == ("budget_exhausted", "unfinished")
    assert len(steps_of(api, job)) > 1
    assert budget_usd / 2 < job["cost_usd"] <= budget_usd

    simulator.calls.clear()
    job = api.job(path(suite), **QUICK, max_calls=13)
    assert (job["error"]["code"], len(simulator.calls)) == ("call_limit", 13)
    assert job["error"]["detail"] == "The job reached its cap of 13 calls."


def test_faults_end_the_search_and_pick_no_winner(api, simulator, suite):
    def breaks_on_candidates(call):
        rewritten = role_of(call) == "target" and "Use for" in catalog_in(call)[0].description
        return Refusal(400) if rewritten and "bicycle" in call.prompt else default_script(call)

    simulator.script = breaks_on_candidates

    job = api.job(path(suite), **QUICK)

    assert (job["status"], job["error"]["code"]) == ("failed", "request_refused")
    assert (job["result"]["conclusion"], job["result"]["suggestions"]) == ("unfinished", [])


@pytest.mark.parametrize("through", ["job", "step"])
@pytest.mark.both_databases
def test_cancelling_stops_the_step_under_way(api, simulator, suite, through):
    simulator.script = script(in_turn(Completion("Hm."), Completion("Hm.", delay_seconds=30)))
    job = api.ok("POST", path(suite), json=QUICK)
    # A step's trials count for its job before the step ends.
    eventually(lambda: api.ok("GET", f"/v1/jobs/{job['id']}")["progress"]["finished"] == 1)
    assert api.items("/v1/jobs")[0]["progress"]["finished"] == 1
    [step] = steps_of(api, job)

    api.ok(
        "POST",
        f"/v1/jobs/{job['id']}/cancel" if through == "job" else f"/v1/runs/{step['id']}/cancel",
    )

    assert api.wait_for_job(job)["status"] == "cancelled"
    assert [each["status"] for each in steps_of(api, job)] == ["cancelled"]


def test_too_few_probes_are_refused_before_anything_is_spent(api, simulator):
    skill = api.skill(VAGUE)
    for name, cases in (("few", probes(6, 3)), ("one-sided", probes(20))):
        refusal = api.post(path(api.suite(skill, cases, name)), json=QUICK)
        assert "20 or more" in problem(refusal, 422, "too_few_probes")
    assert simulator.calls == []


def test_near_duplicates_are_one_piece_of_evidence(api, simulator):
    alike = [f"Steeping minutes for my green sencha tea leaves please, cup {n}?" for n in range(10)]
    cases = [{"prompt": prompt, "should_trigger": True} for prompt in alike] + varied_probes()[10:]

    refusal = api.post(path(api.suite(api.skill(VAGUE), cases)), json=QUICK)

    assert "nearly the same as another: 9 probes" in problem(refusal, 422, "too_few_probes")


def test_a_gain_that_ruins_one_model_is_no_gain(api, simulator, suite):
    def target(call):
        rewritten = "Use for" in catalog_in(call)[0].description
        return (
            ACTIVATE
            if "Steeping" in call.prompt and rewritten != is_model(call, GPT)
            else dormant(call)
        )

    simulator.script = script(target, assistant=default_script)

    job = api.job(path(suite), models=MODELS, repeats=1, rounds=1, candidates=1)

    own, candidate = job["result"]["candidates"]
    assert candidate["accuracy"] > own["accuracy"]
    assert (job["result"]["conclusion"], job["result"]["suggestions"]) == ("no_measurable_gain", [])


def test_frontmatter_that_cannot_be_edited_safely_is_refused(api):
    skill = api.skill("---\n  name: tea-timer\n  description: Helps.\n---\nBody")

    problem(
        api.post(path(api.suite(skill, varied_probes())), json=QUICK), 422, "skill_not_editable"
    )


GREEDY, MODEST = "Steeping minutes, and fresh coffee beans.", "Steeping minutes, of any sort."


def optimize_beside(api, simulator, suite, rival, *descriptions):
    def assistant(call):
        if '"descriptions"' in call.system:
            return says(descriptions=descriptions)
        return says(short_requests=[f"Fresh coffee beans {n}?" for n in "abcde"])

    simulator.script = script(default_script, assistant=assistant)
    job = api.job(path(suite), **QUICK, rounds=1, candidates=2, competitors=[rival["id"]])
    assert job["spend"]["calls"] == len(simulator.calls) <= job["estimate"]["max_calls"]
    return job["result"]


def test_a_greedy_description_gives_way_to_one_that_spares_the_competitor(api, simulator, suite):
    rival = api.skill(skill_md("roaster", "Roasts coffee beans."))
    api.suite(rival, [{"prompt": "Fresh coffee beans?", "should_trigger": True}])

    found = optimize_beside(api, simulator, suite, rival, GREEDY, MODEST)

    _, first, second = found["candidates"]
    assert first["accuracy"] == second["accuracy"] == 1  # Of two that tie, the first would win.
    assert (first["takes_more_from"], second["takes_more_from"]) == (["roaster"], [])
    assert (found["conclusion"], found["description"]) == ("improved", MODEST)
    assert "It takes no more of the competitors' own requests" in found["summary"]
    [check] = found["competitors"]
    assert (check["before"]["value"], check["after"]["value"]) == (0, 0)


def test_a_competitor_with_no_cases_is_guarded_by_generated_requests(api, simulator, suite):
    rival = api.skill(skill_md("roaster", "Roasts coffee beans."))

    found = optimize_beside(api, simulator, suite, rival, GREEDY)

    assert (found["conclusion"], found["suggestions"]) == ("no_measurable_gain", [])
    assert "Passed over for taking more requests from roaster" in found["summary"]
    assert [(c["requests"], c["model_labelled"]) for c in found["competitors"]] == [(5, True)]
