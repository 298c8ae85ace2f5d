"""A lift by check, and one that adds repeats until it is decided."""

from itertools import cycle

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import problem
from tests.support.samples import BODY, run_request
from tests.support.scripts import script, verdict


def task(key, *marks):
    return {"key": key, "prompt": key, "checks": [{"type": "contains", "text": m} for m in marks]}


def answers(without, with_skill):
    return script(lambda call: Completion(with_skill if BODY in call.system else without))


@pytest.mark.parametrize(
    ("without", "with_skill", "result", "way"),
    [("-", "<x>", "passed", "gained"), ("<x>", "-", "failed", "lost")],
)
def test_the_result_rests_on_the_checks_though_no_trial_passes_whole(
    api, simulator, without, with_skill, result, way
):
    simulator.script = answers(without, with_skill)
    heavy = task("b", "<x>", "<never>")
    heavy["checks"][0]["weight"] = 3

    report = api.run(kind="lift", cases=[task("a", "<x>", "<never>"), heavy])["report"]

    lift, by_check = report["lift"], report["lift"]["by_check"]
    assert (report["result"], lift["conclusion"], lift["delta"]) == (result, "inconclusive", 0)
    assert (abs(by_check["delta"]), by_check["n"]) == (0.625, 12)
    assert by_check["p_value"] == pytest.approx(2 / 20**2)
    assert [(c["case_key"], c["text"]) for c in by_check[way]] == [
        ("a", "Contains: <x>"),
        ("b", "Contains: <x>"),
    ]


def test_many_checks_of_one_trial_are_still_one_trial(api, simulator):
    simulator.script = answers("-", "<x>")

    report = api.run(kind="lift", cases=[task("a", *["<x>"] * 20)])["report"]

    assert (report["result"], report["lift"]["by_check"]["p_value"]) == ("inconclusive", 0.1)


@pytest.mark.both_databases
def test_the_next_step_of_an_unclear_lift_keeps_its_trials_and_decides_it(api, simulator):
    simulator.script = answers("-", "<x>")
    unclear = api.run(kind="lift", cases=[task("a", "<x>")])
    [step] = unclear["report"]["next_steps"]

    run = api.take(step)

    report = run["report"]
    assert (step["code"], step["estimated_cost_usd"] > 0) == ("until_decided", True)
    assert (report["result"], report["until_decided"]["stop"]) == ("passed", "decided")
    assert (run["repeats"], run["progress"]["total"], run["spend"]["calls"]) == (7, 14, 8)
    assert report["lift"]["by_check"]["p_value"] == pytest.approx(0.048, abs=0.001)
    assert report["until_decided"]["calls_saved"] == 2 * 37 - 14
    problem(api.post(f"/v1/runs/{run['id']}/retry"), 409, "nothing_to_retry")


def test_it_stops_once_the_lift_is_known_to_be_too_small(api, simulator):
    simulator.script = answers("<x>", "<x>")
    cases = [task(key, "<x>", "<never>") for key in "ab"]

    run = api.run(kind="lift", cases=cases, until_decided=True, detect_change=0.4)

    report, by_check = run["report"], run["report"]["lift"]["by_check"]
    assert (report["result"], report["reasons"][0]["code"]) == ("inconclusive", "lift_too_small")
    assert -0.4 < by_check["low"] < 0 < by_check["high"] < 0.4
    assert [step["code"] for step in report["next_steps"]] == ["sharpen_suite"]


def test_it_stops_at_the_budget_and_says_so_beforehand(api, simulator):
    simulator.script = answers("-", "-")
    fields = {"kind": "lift", "cases": [task("a", "<x>")], "max_output_tokens": 30}
    budget_usd = 3 * api.estimate(**fields, diagnose=False)["expected_cost_usd"]

    run = api.run(**fields, diagnose=False, until_decided=True, budget_usd=budget_usd)

    assert (run["status"], run["report"]["until_decided"]["stop"]) == (
        "budget_exhausted",
        "undecided",
    )
    assert (run["repeats"] > 3, run["cost_usd"] <= budget_usd) == (True, True)
    assert "may spend all of its budget" in run["estimate"]["warnings"][-1]
    assert [step["code"] for step in run["report"]["next_steps"]] == ["retry"]


def test_it_does_not_go_on_buying_faults(api, simulator):
    simulator.script = script(Refusal(400))

    run = api.run(kind="lift", cases=[task("a", "<x>")], until_decided=True)

    assert (run["report"]["result"], run["progress"]["total"]) == ("inconclusive", 6)


def test_it_needs_a_question(api):
    refused = api.post("/v1/estimates", json=run_request(until_decided=True))

    assert "lift" in problem(refused, 422, "invalid_request")


def test_a_regrade_adds_no_rounds_and_keeps_the_test_that_allows_for_them(api, simulator):
    simulator.script = script(
        lambda call: Completion("Good" if BODY in call.system else "Bad"),
        lambda call: verdict(passed=["Good" in call.prompt]),
    )
    run = api.run(kind="lift", cases=[{"prompt": "Tea?", "checks": ["Is apt"]}], until_decided=True)

    again = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/regrade"))

    assert again["report"]["lift"]["by_check"] == run["report"]["lift"]["by_check"]
    assert (again["estimate"]["max_calls"], again["estimate"]["warnings"]) == (14 + 1, [])


def test_at_the_limit_on_trials_the_next_step_asks_a_coarser_question(serve, simulator):
    simulator.script = answers("-", "-")
    api = serve(max_trials=20)
    run = api.run(kind="lift", cases=[task("a", "<x>")], until_decided=True, detect_change=0.25)
    [step] = run["report"]["next_steps"]

    again = api.take(step)

    assert step["command"].endswith("--until-decided --detect-change 0.5")
    assert (run["progress"]["total"], again["report"]["until_decided"]["stop"]) == (20, "too_small")


def test_a_dear_next_step_names_the_budget_that_it_needs(api, simulator):
    replies = cycle(["<x>", "-", "-", "<x>"])
    simulator.script = script(lambda _: Completion(next(replies), output_tokens=700))

    run = api.run(kind="lift", cases=[task("a", "<x>")], concurrency=1)

    [step] = run["report"]["next_steps"]
    assert step["request"]["body"]["budget_usd"] > step["estimated_cost_usd"] > 5
    assert "--budget" in step["command"]
