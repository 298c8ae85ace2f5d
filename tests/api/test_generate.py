"""Generated cases."""

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import fenced
from tests.support.client import eventually, problem
from tests.support.samples import CHEAPEST, GPT, JUDGE, probes, skill_md
from tests.support.scripts import in_turn, says, script, writes_cases

GOOD = {
    "short_requests": ["Steep sencha how long?", "Oolong keeps going bitter", "Time my chai"],
    "long_requests": [
        "I got a tin of Assam from my aunt. It was harsh this morning. What did I do wrong?",
        "Six guests come at four. They want jasmine pearls, which I have never made.",
        "Our cafe is adding rooibos. Give me figures for the staff card.",
    ],
    "near_misses": ["Where is matcha grown?", "Descale a kettle"],
    "off_topic": ["Name a good jazz record"],
}
OTHERS = [*GOOD["near_misses"], *GOOD["off_topic"]]


@pytest.fixture
def api_settings():
    return {"judge_models": [JUDGE, CHEAPEST]}


@pytest.fixture
def suite(api):
    return api.suite(api.skill(skill_md()))


def generate(api, suite, **body):
    return api.job(f"/v1/suites/{suite['id']}/generate", **body)


def cases_of(api, suite):
    return api.items(f"/v1/suites/{suite['id']}/cases")


def test_two_calls_write_varied_probes_and_are_accounted_like_a_run(api, simulator, suite):
    simulator.script = script(assistant=writes_cases(says(**GOOD), OTHERS))

    job = generate(api, suite, guidance="Our users run cafes.")

    cases = cases_of(api, suite)
    assert (job["status"], job["result"]["cases"]) == ("completed", cases)
    assert [case["should_trigger"] for case in cases] == [True] * 6 + [False] * 3
    assert [case["prompt"] for case in cases[:2]] == [
        GOOD["short_requests"][0],
        GOOD["long_requests"][0],
    ]
    assert [case["tags"][1] for case in cases[6:]] == ["near-miss", "off-topic", "near-miss"]
    call, _ = simulator.calls
    assert "Our users run cafes." in call.prompt
    assert (job["assistant_model"], job["estimate"]["max_calls"], job["spend"]["calls"]) == (
        CHEAPEST,
        2,
        2,
    )
    assert job["cost_usd"] == pytest.approx(api.items("/v1/usage")[0]["cost_usd"])
    assert job["cost_usd"] > 0
    assert api.run(suite_id=suite["id"], cases=None)["report"]["cells"]["ungraded"] == 0


def test_code_drops_probes_that_name_the_skill_or_repeat(api, simulator, suite):
    flawed = GOOD | {
        "short_requests": [
            "Use tea-timer for sencha",
            "Ask the TEA TIMER please",
            "This is a test of steeping",
            "Steep sencha how long?",
            "how long: steep SENCHA",
            " ",
        ]
    }
    simulator.script = script(assistant=writes_cases(says(**flawed), OTHERS))

    job = generate(api, suite)

    kept = [case["prompt"] for case in cases_of(api, suite) if case["should_trigger"]]
    assert kept == ["Steep sencha how long?", *GOOD["long_requests"]]
    assert job["result"]["warnings"] == [
        "Only 4 of 6 trigger probes could be used.",
        "Dropped 2 that named the skill.",
        "Dropped 1 that spoke of testing.",
        "Dropped 1 that repeated another.",
        "Dropped 1 that said too little.",
    ]


def test_a_second_try_is_told_the_flaw_and_makes_up_the_rest(api, simulator, suite):
    replies = says(**GOOD | {"near_misses": []}), says(near_misses=GOOD["near_misses"])
    simulator.script = script(assistant=writes_cases(in_turn(*replies), OTHERS))

    job = generate(api, suite)

    assert len(job["result"]["cases"]) == 9
    assert "no usable near miss" in simulator.calls[1].prompt


def test_a_blind_second_look_drops_what_it_labels_otherwise(api, simulator, suite):
    doubted, wanted_after_all = GOOD["short_requests"][0], GOOD["near_misses"][0]
    not_for_skill = {*OTHERS, doubted} - {wanted_after_all}
    simulator.script = script(assistant=writes_cases(says(**GOOD), not_for_skill))

    job = generate(api, suite, trigger_probes=5, non_trigger_probes=2)

    written = [prompt for prompts in GOOD.values() for prompt in prompts]
    kept = {case["prompt"] for case in job["result"]["cases"]}
    assert kept == set(written) - {doubted, wanted_after_all}
    assert job["result"]["warnings"] == ["Dropped 2 that a second look labelled otherwise."]
    look = simulator.calls[1].prompt
    shown = fenced("request", look)
    assert (sorted(shown), shown != written) == (sorted(written), True)
    assert "State the temperature" in look
    assert not any(word in look for word in ("near", "trigger", "topic", "generated"))


def test_tasks_keep_only_outcomes_that_are_not_in_the_skills_words(api, simulator):
    rule = "Always let the boiled water cool for two minutes before pouring"
    command = "`kettle set --unit celsius --hold 80 --quiet`"
    suite = api.suite(api.skill(skill_md(body=f"{rule}. Run {command}. Sign off with Cheers.")))
    fair = ["Advises water near 80 degrees", f"Gives {command}"]
    flattering = ["Says to let the boiled water cool for a while", "Does as the skill says"]
    tasks = [
        {"prompt": "My sencha is harsh", "expectations": [*fair, *flattering, "Ends in Cheers"]},
        {"prompt": f"{rule}, right?", "expectations": fair},
        {"prompt": "Time my chai", "expectations": ["Ends in Cheers"]},
        {"prompt": "Fix my bike", "expectations": fair},
    ]
    assistant = writes_cases(says(tasks=tasks), ["Fix my bike"], ["Ends in Cheers"])
    simulator.script = script(assistant=assistant)

    job = generate(api, suite, trigger_probes=0, non_trigger_probes=0, regression_cases=1)

    [case] = job["result"]["cases"]
    assert [check["text"] for check in case["checks"]] == fair
    assert case["tags"] == ["generated", "model-labelled"]
    assert job["result"]["warnings"] == [
        "Dropped 1 that copied the skill's words.",
        "Dropped 1 that had no expectation left.",
        "Dropped 1 that a second look labelled otherwise.",
        "Dropped 1 expectation that copied the skill's words.",
        "Dropped 1 expectation that spoke of the skill.",
        "Dropped 2 expectations that a second look took for wording, ceremony or method.",
    ]


def test_the_simulators_tasks_pass_only_with_the_skill(api, simulator):
    simulator.script = default_script
    suite = api.suite(
        api.skill(skill_md(body="- Be helpful.\n- Warm the pot before the leaves go in."))
    )
    generate(api, suite, trigger_probes=0, non_trigger_probes=0, regression_cases=2)

    run = api.run(
        suite_id=suite["id"], skill=None, cases=None, kind="lift", models=[GPT], repeats=3
    )

    outcomes = {(trial["arm"], trial["outcome"]) for trial in api.trials(run)}
    assert outcomes == {("baseline", "failed"), ("forced", "passed")}


@pytest.mark.both_databases
def test_a_suite_with_cases_needs_a_mode(api, simulator):
    own = [{"prompt": "how long, steep sencha", "should_trigger": True}]
    suite = api.suite(api.skill(skill_md()), own)
    simulator.script = script(assistant=writes_cases(says(**GOOD), OTHERS))

    problem(api.post(f"/v1/suites/{suite['id']}/generate"), 409, "suite_has_cases")
    assert (cases_of(api, suite), simulator.calls, api.items("/v1/jobs")) == (
        suite["cases"],
        [],
        [],
    )

    generate(api, suite, mode="append")
    appended = cases_of(api, suite)
    assert (appended[0], len(appended)) == (suite["cases"][0], 9)

    generate(api, suite, mode="replace")
    assert len(cases_of(api, suite)) == 9
    assert suite["cases"][0] not in cases_of(api, suite)


def test_a_useless_reply_is_a_clear_error_and_changes_nothing(api, simulator):
    suite = api.suite(api.skill(skill_md()), probes(2))
    for reply, code, words in (
        (Completion("Sure! Here are some."), "unreadable", "holds no JSON"),
        (says(**GOOD | {"long_requests": ["tea-timer go"] * 3}), "unreadable", "named the skill"),
        (says(short_requests="many"), "unreadable", "short_requests"),
        (Completion('{"short_requests": ["a', finish="cut_off"), "cut_off", "token limit"),
        (in_turn(says(**GOOD), says(requests=[])), "unreadable", "second look at the cases failed"),
        (writes_cases(says(**GOOD), []), "unreadable", "3 that a second look labelled otherwise"),
        (Refusal(401), "key_refused", "refused the key"),
    ):
        simulator.script = script(assistant=reply)

        job = generate(api, suite, mode="replace")

        assert (job["status"], job["error"]["code"], job["result"]) == ("failed", code, None)
        assert words in job["error"]["detail"]
        assert cases_of(api, suite) == suite["cases"]


def test_larger_sets_and_regression_cases_on_request(api, simulator, suite):
    simulator.script = default_script

    job = generate(api, suite, trigger_probes=12, non_trigger_probes=9, regression_cases=3)

    cases = job["result"]["cases"]
    assert [case["should_trigger"] for case in cases] == [True] * 12 + [False] * 9 + [None] * 3
    assert all(case["checks"] for case in cases[-3:])
    assert job["simulated"] is True
    nothing = {"trigger_probes": 0, "non_trigger_probes": 0, "mode": "append"}
    problem(api.post(f"/v1/suites/{suite['id']}/generate", json=nothing), 422, "invalid_request")


def test_it_is_gated_capped_and_cancelled_like_a_run(api, simulator, suite):
    path = f"/v1/suites/{suite['id']}/generate"
    refusal = api.post(path, json={"budget_usd": 0})
    problem(refusal, 402, "cost_confirmation_required")
    expected_usd = refusal.json()["estimate"]["expected_cost_usd"]

    assert generate(api, suite, budget_usd=expected_usd * 1.01)["status"] == "budget_exhausted"
    assert simulator.calls == []

    simulator.script = script(assistant=writes_cases(says(**GOOD), OTHERS), delay_seconds=0.5)
    job = api.ok("POST", path, headers={"Idempotency-Key": "once"})
    assert api.ok("POST", path, headers={"Idempotency-Key": "once"})["id"] == job["id"]
    eventually(lambda: simulator.calls)
    api.ok("POST", f"/v1/jobs/{job['id']}/cancel")
    assert (api.wait_for_job(job)["status"], cases_of(api, suite)) == ("cancelled", [])
