"""One question of a skill, and one answer."""

from functools import reduce
from operator import getitem

import pytest

from skillgrid.scoring.assessment.schemas import AssessedFigure
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import preloaded_in, role_of
from tests.support.client import codes, problem
from tests.support.samples import CLAUDE, GPT, probes, skill_md, task
from tests.support.scripts import ACTIVATE, calls_to, is_model

RIGHT = {"type": "contains", "text": "80"}
TASKS = [task(RIGHT, prompt=f"How hot for tea {n}?") for n in range(4)]


def path(skill):
    return f"/v1/skills/{skill['id']}/assess"


def model(fires=lambda call: "tea" in call.prompt, knows=lambda _call, loaded: loaded):
    def reply(call):
        if role_of(call) != "target":
            return default_script(call)
        if "activate_skill" in call.tools and not call.tool_results and fires(call):
            return ACTIVATE
        loaded = bool(call.tool_results or preloaded_in(call))
        return Completion("80" if knows(call, loaded) else "Boiling.")

    return reply


@pytest.fixture
def skill(api):
    skill = api.skill(skill_md())
    api.suite(skill, probes(2, 2))
    api.suite(skill, TASKS, "tasks")
    return skill


def steps_of(api, job):
    return api.items("/v1/runs", job_id=job["id"])[::-1]


@pytest.mark.both_databases
def test_a_bare_skill_gets_cases_that_are_saved_only_on_request(api, simulator):
    simulator.script = default_script
    rules = "- State the water temperature in Celsius.\n- Give the steeping minutes."
    skill = api.skill(skill_md(body=f"## Answer\n{rules}\n\n## Storage\nKeep jars dark."))
    request = {"models": [GPT], "tasks": 4, "budget_usd": 50}

    job = api.job(path(skill), **request)

    found, [target] = job["result"], job["result"]["targets"]
    assert (job["status"], found["verdict"]) == ("completed", "keep")
    rates = {arm: rate["value"] for arm, rate in target["check_rates"].items()}
    assert rates == {"baseline": 0, "discover": 1, "forced": 1}
    assert (target["lift"]["low"] > 0, target["added_input_tokens"]["delta"] > 0) == (True, True)
    assert [each["heading"] for each in found["sections"] if not each["case_keys"]] == ["Storage"]
    assert len(found["generated"]) == 24
    assert all("model-labelled" in case["tags"] for case in found["generated"])
    # The first rounds were enough, so it made no more.
    assert [step["metadata"]["stage"] for step in steps_of(api, job)] == ["firing", "tasks"]
    assert job["spend"]["calls"] == len(simulator.calls)
    assert job["progress"]["finished"] == job["progress"]["total"] == 20 + 4 * 3 * 4
    assert api.items(f"/v1/skills/{skill['id']}/suites") == []

    save, _ = found["next_steps"]
    for _ in range(2):
        assert api.ok("POST", save["request"]["path"])["cases"] == found["generated"]
    again = api.ok("POST", f"{path(skill)}/estimate", json=request)
    assert api.ok("GET", f"/v1/jobs/{job['id']}")["result"]["saved_suite_id"]
    assert again["expected_calls"] == job["estimate"]["expected_calls"] - 4


def test_each_model_has_its_verdict_and_leaves_once_that_is_known(api, simulator, skill):
    simulator.script = model(
        fires=lambda call: True, knows=lambda call, loaded: loaded or is_model(call, CLAUDE)
    )

    job = api.job(path(skill), models=[GPT, CLAUDE], margin=0.2, budget_usd=50)

    found = job["result"]
    gpt, claude = found["targets"]
    assert (found["verdict"], claude["verdict"]) == ("fix_description", "retire")
    assert codes(gpt["reasons"]) == ["helps", "fires_wrongly"]
    assert (claude["lift"]["high"] < 0.2, codes(claude["caveats"])) == (
        True,
        ["tasks_may_be_to_blame"],
    )
    assert (gpt["lift"]["n"], claude["lift"]["n"] > 32) == (32, True)
    assert (
        claude["fire_rates"]["non_trigger_probes"]["n"]
        == 2
        < gpt["fire_rates"]["non_trigger_probes"]["n"]
    )
    assert codes(found["next_steps"]) == ["generate_probes", "optimize"]
    suite, *_ = api.items(f"/v1/skills/{skill['id']}/suites")
    generate, optimize = (step["suite_body"] for step in found["next_steps"])
    api.ok("POST", f"/v1/suites/{suite['id']}/generate/estimate", json=generate)
    assert optimize == {"models": [{"model": GPT}, {"model": CLAUDE}]}
    assert found["generated"] == []
    assert job["headline"] == "Fix the description."
    assert f"On {GPT}: fix the description." in found["summary"]


def test_harm_to_one_task_is_found_and_the_next_step_writes_edits(api, simulator, skill):
    simulator.script = model(knows=lambda call, loaded: loaded != ("tea 0" in call.prompt))

    files = ["--suite", "tea.csv", "--map", "prompt=question"]

    job = api.job(path(skill), models=[GPT], budget_usd=50, eval_arguments=files)

    [target], [step] = job["result"]["targets"], job["result"]["next_steps"]
    assert step["command"].endswith(f"--run {job['result']['run_id']} --map prompt=question")
    assert (target["verdict"], codes(target["reasons"])) == (
        "fix_body",
        ["hurts_some_tasks", "helps"],
    )
    [harmed] = target["harmed_tasks"]
    assert (harmed["without_skill"], harmed["with_skill"]) == (1, 0)
    # The trials that were added for that task are in no mean.
    assert target["lift"]["delta"] == 0.5
    assert "How hot for tea 0?" in target["reasons"][0]["detail"]
    evidence = f"/v1/jobs/{job['id']}/evidence"
    for place in AssessedFigure:
        figure = reduce(getitem, place.split("."), target)
        assert len(api.items(evidence, target=GPT, figure=place.value)) == figure["n"] > 0, place
    problem(api.get(evidence, params={"target": CLAUDE, "figure": "lift"}), 404, "target_not_found")
    assert api.take(step)["result"]["suggestions"]


def test_faults_and_a_spent_budget_are_no_verdict(api, simulator, skill):
    simulator.script = lambda call: (
        Refusal(400, "No.") if preloaded_in(call) else model(knows=lambda *_: True)(call)
    )
    faulty = api.job(path(skill), models=[GPT], budget_usd=50)
    simulator.script = model(knows=lambda *_: True)
    cut_short = api.job(path(skill), models=[GPT], budget_usd=50, max_calls=20)

    for job, code in ((faulty, "too_many_faults"), (cut_short, "ended_early")):
        [target] = job["result"]["targets"]
        assert (job["result"]["verdict"], codes(target["reasons"])) == ("undecided", [code])
    assert (
        "the provider refused the request"
        in faulty["result"]["targets"][0]["caveats"][-1]["detail"]
    )
    forced = faulty["result"]["targets"][0]["check_rates"]["forced"]
    behind = api.items(f"/v1/jobs/{faulty['id']}/evidence", target=GPT, figure="check_rates.forced")
    assert [each["outcome"] for each in behind] == ["ungraded"] * forced["ungraded"] != []
    assert (cut_short["status"], cut_short["spend"]["calls"]) == ("budget_exhausted", 20)


def test_a_model_that_answers_no_probe_gets_no_task(api, simulator):
    simulator.script = lambda call: (
        Refusal(400, "No.") if role_of(call) == "target" else default_script(call)
    )
    skill = api.skill(skill_md())
    api.suite(skill, [*probes(4, 4), *TASKS])

    job = api.job(path(skill), models=[GPT], budget_usd=50)

    assert (job["result"]["verdict"], len(calls_to(simulator, "target"))) == ("undecided", 8)
    assert codes(job["result"]["next_steps"]) == ["doctor"]


def test_without_tasks_nothing_is_spent_on_trials(api, simulator):
    simulator.script = lambda _: Completion("I would rather not.")

    job = api.job(path(api.skill(skill_md())), models=[GPT], budget_usd=50)

    assert (job["status"], job["result"], calls_to(simulator, "target")) == ("failed", None, [])
    assert job["error"]["detail"].startswith("No tasks could be written.")
    problem(api.post(f"/v1/jobs/{job['id']}/save"), 409, "no_generated_cases")


def test_checks_that_no_skill_could_fail_or_no_baseline_pass_are_left_out(api, simulator):
    simulator.script = model(knows=lambda *_: True)
    skill = api.skill(skill_md())
    loads = {"type": "tool_called", "tool": "activate_skill", "pattern": "tea-timer"}
    cases = [task(RIGHT, loads, {"type": "valid-refs"}, prompt="Tea?", key="same"), *probes(1, 1)]
    api.suite(skill, cases)
    api.suite(skill, [task(RIGHT, key="same"), task("Any", key="new", advisory=True)], "more")

    job = api.job(path(skill), models=[GPT], margin=0.5, budget_usd=50)

    assert job["result"]["verdict"] == "retire"
    trials = api.trials({"id": job["result"]["run_id"]})
    assert {(each["case_key"], len(each["checks"])) for each in trials} == {
        ("same", 1),
        ("same-2", 1),
    }
    assert job["result"]["warnings"] == ["1 case left out, as advisory: new."]
