"""Finding the sections that earn their tokens."""

from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import preloaded_in, role_of
from tests.support.client import codes, problem
from tests.support.samples import CLAUDE, GPT, probes, skill_md
from tests.support.scripts import calls_to, is_model
from tests.support.sections import SECTIONS, TASKS, obedient, with_sections

QUICK = {"models": [GPT], "margin": 0.5, "budget_usd": 50}


def path(suite):
    return f"/v1/suites/{suite['id']}/trim"


def verdicts(job):
    return {each["heading"]: each["verdict"] for each in job["result"]["sections"]}


def test_it_keeps_what_matters_and_one_of_two_that_say_the_same(api, simulator):
    simulator.script = obedient
    skill = api.skill(with_sections(*SECTIONS))

    job = api.job(path(api.suite(skill, TASKS)), **QUICK)

    found, by_heading = job["result"], verdicts(job)
    assert sorted(map(by_heading.pop, ("Water", "Again"))) == ["needed", "not_needed"]
    assert by_heading == {"Time": "needed", "Manners": "not_needed", "Kettles": "untested"}
    water, again, time, manners, _ = found["sections"]
    assert (
        water["interchangeable_with"],
        again["interchangeable_with"],
        time["interchangeable_with"],
    ) == ([2], [1], [])
    assert 0 < time["effect"]["low"] < 0.5 < time["effect"]["high"]
    assert manners["effect"]["low"] < 0 < manners["effect"]["high"]
    assert [("LONG" in each["text"], each["delta"]) for each in time["checks"]] == [(True, 1)] * 2

    safe, bolder = found["suggestions"]
    assert ("-## Kettles" in safe["diff"], "-## Kettles" in bolder["diff"]) == (False, True)
    assert 'untested: "Kettles"' in bolder["reason"]
    cut = next(each for each in found["cuts"] if each["suggestion_id"] == safe["id"])
    assert cut["by_target"][GPT]["low"] > -0.5
    assert cut["tokens_saved"] == found["tokens_saved"] > 0
    assert (cut["input_tokens_saved"] > 0, cut["outcome"]) == (True, "no_worse")
    steps = api.items("/v1/runs", job_id=job["id"])
    confirming = [step for step in steps if step["metadata"]["stage"] == "confirmation"]
    cuts = [each for step in confirming for own in step["cuts"].values() for each in own]
    assert cut["by_target"][GPT]["n"] == 2 * cuts.count(cut["sections"])
    assert job["spend"]["calls"] == len(simulator.calls) <= job["estimate"]["max_calls"]
    assert job["progress"]["finished"] == job["progress"]["total"]

    assert (api.text_of(skill), api.items("/v1/runs")) == (with_sections(*SECTIONS), [])
    assert (api.items("/v1/jobs"), api.items("/v1/jobs", all_types=True)) == ([], [job])
    api.ok("POST", f"/v1/jobs/{job['id']}/apply")
    kept = [heading for heading, verdict in verdicts(job).items() if verdict != "not_needed"]
    assert api.text_of(skill) == with_sections(*kept)


def test_a_section_that_only_one_model_needs_stays_though_no_case_seemed_to_bear_on_it(
    api, simulator
):
    def reply(call):
        if role_of(call) == "assistant":
            return Completion("I would rather not say.")
        is_lost = is_model(call, CLAUDE) and "kettles" not in preloaded_in(call)
        return Completion("No idea." if is_lost else "HOT and LONG")

    simulator.script = reply
    suite = api.suite(api.skill(with_sections("Manners", "Kettles")), TASKS[:1])

    job = api.job(path(suite), models=[GPT, CLAUDE], margin=0.5, budget_usd=50)

    assert verdicts(job) == {"Manners": "untested", "Kettles": "needed"}
    assert {each["target"] for each in job["result"]["sections"][1]["checks"]} == {CLAUDE}
    assert "a guess from the words" in job["result"]["warnings"][0]
    [step] = [each for each in job["result"]["next_steps"] if each["code"] == "add_tasks"]
    assert "Manners" in step["request"]["body"]["guidance"]


def test_what_ends_early_calls_no_section_needless(api, simulator):
    simulator.script = obedient
    suite = api.suite(api.skill(with_sections("Time", "Manners")), TASKS)

    job = api.job(path(suite), **QUICK, max_calls=25)

    assert (job["status"], len(simulator.calls)) == ("budget_exhausted", 25)
    assert verdicts(job) == {"Time": "needed", "Manners": "undecided"}
    assert job["result"]["suggestions"] == []
    assert codes(job["result"]["next_steps"]) == ["start_again"]


def test_a_task_that_is_never_graded_ends_it(api, simulator):
    def reply(call):
        refused = role_of(call) == "target" and "Steeping" in call.prompt
        return Refusal(400, "No.") if refused else obedient(call)

    simulator.script = reply
    suite = api.suite(api.skill(with_sections("Water", "Manners")), TASKS)

    job = api.job(path(suite), **QUICK)

    assert (job["status"], job["error"]["code"]) == ("failed", "request_refused")
    assert "“Steeping green tea?”" in job["error"]["detail"]
    assert "as the provider refused the request" in job["error"]["detail"]
    assert (verdicts(job)["Manners"], job["result"]["suggestions"]) == ("undecided", [])
    assert len(calls_to(simulator, "target")) == 20


def test_what_cannot_be_trimmed_is_refused_and_other_suites_are_named(api, simulator):
    skill = api.skill(with_sections("Water", "Time"))
    tasks, more = api.suite(skill, TASKS[:1], "tasks"), api.suite(skill, TASKS, "more")
    whole = api.suite(api.skill(skill_md("plain")), TASKS)

    def estimate(suite, **fields):
        return api.post(f"{path(suite)}/estimate", json=QUICK | fields)

    problem(estimate(api.suite(skill, probes(2))), 422, "no_tasks")
    problem(estimate(whole), 422, "too_few_sections")
    problem(estimate(tasks, other_suite_ids=[whole["id"]]), 422, "other_skill")
    problem(
        api.post(path(tasks), json=QUICK | {"budget_usd": 0}), 402, "cost_confirmation_required"
    )
    assert "which are not run: more" in str(estimate(tasks).json()["warnings"])
    assert estimate(tasks, other_suite_ids=[more["id"]]).json()["cells"] == 3
    assert simulator.calls == []
