"""Did an edit do harm? The gate looks at every check, and decides on fresh trials."""

from collections import Counter

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes, problem
from tests.support.samples import GEMINI, probes, skill_md
from tests.support.scripts import fires, is_model, script, verdict


def case(key, *marks):
    checks = [{"type": "contains", "text": f"<{mark}>"} for mark in marks or [key]]
    return {"key": key, "prompt": key, "checks": checks}


def recites(call):
    """So a check passes just when the skill's body has its mark."""
    return Completion(call.system)


def run_of(api, body, cases, **fields):
    skill = {"content": skill_md(body=body)}
    return api.run(**{"kind": "regression", "skill": skill, "cases": cases} | fields)


def gated(api, base, body, cases, **fields):
    return run_of(api, body, cases, fail_on="regression", reference_run_id=base["id"], **fields)


@pytest.fixture(autouse=True)
def _reciting(simulator):
    simulator.script = script(recites)


def test_a_check_lost_in_a_case_that_was_already_failing_is_found_and_named(api):
    cases = [case("a", "never", "kept", "lost"), case("b", "kept")]
    base = run_of(api, "<kept> <lost>", cases)

    run = gated(api, base, "<kept>", cases)

    report = run["report"]
    assert (report["result"], codes(report["reasons"])) == ("failed", ["confirmed_regression"])
    assert "“Contains: <lost>” fell from 100% to 0%" in report["reasons"][0]["detail"]
    assert (report["comparison"]["regressed"], report["confirmation"]) == ([], [])
    [lost] = report["comparison"]["by_check"]["lost"]
    assert (lost["text"], report["comparison"]["by_check"]["delta"]) == (
        "Contains: <lost>",
        -0.1667,
    )
    assert [cell["check_rate"] for cell in api.cells(run)] == [0.3333, 1]
    assert (report["check_rate"]["value"], report["check_rate"]["n"]) == (0.6667, 2)
    fresh = Counter(trial["case_key"] for trial in api.trials(run) if trial["side"])
    assert fresh == {"a": report["regression"]["extra_trials"]}
    assert run["progress"]["total"] == run["spend"]["calls"] - 1 == 2 + fresh["a"]


def test_shallow_harm_is_found_over_the_suite_though_no_case_shows_it_alone(api, simulator):
    cases, tries = [case(key, "x") for key in "abcdefgh"], Counter()
    base = run_of(api, "<x>", cases)

    def fails_every_other_time(call):
        tries[call.prompt] += "Edited" in call.system
        return Completion("No" if "Edited" in call.system and tries[call.prompt] % 2 else "<x>")

    simulator.script = script(fails_every_other_time)
    report = gated(api, base, "<x> Edited", cases)["report"]

    assert (report["result"], report["regression"]["confirmed"]) == ("failed", True)
    assert "The suite as a whole has regressed" in report["reasons"][0]["detail"]
    assert {flip["status"] for flip in report["confirmation"]} == {"unconfirmed"}


def test_a_fall_in_adherence_alone_is_a_regression(api, simulator):
    simulator.script = script(fires, lambda call: verdict(2 if "Edited" in str(call.body) else 9))
    base = run_of(api, "Good.", probes(1), kind="behavioral")

    run = gated(api, base, "Edited.", probes(1), kind="behavioral")
    no_worse = gated(api, run, "Edited again.", probes(1), kind="behavioral")["report"]

    report = run["report"]
    assert no_worse["headline"].startswith("passed")
    assert "instruction adherence is 2.00, under 8" in no_worse["headline"]
    assert (report["result"], report["cells"]["failed"]) == ("failed", 0)
    assert "adherence fell from 90% to 20%" in report["reasons"][0]["detail"]


def test_a_pass_names_its_failures_and_what_it_could_have_missed(api):
    cases = [case(key) for key in "abcd"]
    base = run_of(api, "<a> <b> <c>", cases)

    report = gated(api, base, "<a> <b> <c>.", cases)["report"]

    assert report["headline"] == (
        "passed: no regression found; 3 of 4 passed;"
        " a fall of under 56 points would not have shown reliably"
    )
    assert (report["detectable_fall"], report["next_steps"]) == (0.56, [])


def test_a_fault_in_the_reference_makes_no_failure_new(api, simulator):
    cases = [case("a"), case("b")]
    simulator.script = script(lambda call: Refusal(400) if call.prompt == "b" else recites(call))
    always_failed, once_passed = (run_of(api, body, cases) for body in ("<a>", "<a> <b>"))
    simulator.script = script(recites)

    old, new = (gated(api, base, "<a>.", cases)["report"] for base in (always_failed, once_passed))

    assert (old["result"], codes(new["reasons"])) == ("passed", ["confirmed_regression"])


def test_faults_in_the_fresh_trials_leave_it_open_and_a_retry_settles_it(api, simulator):
    cases = [case("a", "x", "y")]
    base = run_of(api, "<x> Old", cases)
    simulator.script = script(lambda call: Refusal(400) if "Old" in call.system else recites(call))

    run = gated(api, base, "New", cases)

    assert (codes(run["report"]["reasons"]), run["progress"]["ungraded"]) == (
        ["regression_untested"],
        3,
    )
    simulator.script = script(recites)
    [step] = run["report"]["next_steps"]
    assert api.take(step)["report"]["result"] == "failed"


def test_a_change_of_model_is_not_put_down_to_the_skill(api, simulator):
    simulator.script = script(lambda call: Completion("No" if is_model(call, GEMINI) else "<a>"))
    base = run_of(api, "Same", [case("a")])

    report = gated(api, base, "Same", [case("a")], models=[GEMINI])["report"]

    assert (report["result"], report["comparison"]["causes"]) == ("failed", ["model"])
    assert report["headline"].endswith("the model changed since the reference")


def test_a_run_of_another_skill_is_no_reference(api, simulator):
    other = api.run(kind="regression", skill={"content": skill_md("other")}, cases=[case("a")])
    simulator.calls.clear()

    refused = api.try_run(
        kind="regression", cases=[case("a")], fail_on="regression", reference_run_id=other["id"]
    )

    assert "another skill" in problem(refused, 422, "other_skill")
    assert simulator.calls == []


def test_re_sampling_stays_under_the_limit_on_trials(serve):
    api = serve(max_trials=6)
    base = run_of(api, "<a>", [case("a")])

    run = gated(api, base, "Broken", [case("a")])

    assert (run["progress"]["finished"], run["report"]["result"]) == (5, "inconclusive")


def test_until_decided_rules_out_a_fall_over_all_the_cases(api):
    cases = [case(key) for key in "abc"]
    base = run_of(api, "<a> <b> <c>", cases)

    run = gated(api, base, "<a> <b> <c>.", cases, until_decided=True, detect_change=0.5)

    report, fresh = run["report"], [trial for trial in api.trials(run) if trial["side"]]
    assert (report["result"], report["until_decided"]["stop"]) == ("passed", "too_small")
    assert (report["detectable_fall"], report["until_decided"]["trials"]) == (0.5, len(fresh))
    assert len(set(Counter(trial["case_key"] for trial in fresh).values())) == 1

    cut = gated(api, base, "<a> <b> <c>.", cases, until_decided=True, max_calls=9)["report"]
    assert (cut["result"], codes(cut["reasons"])) == ("inconclusive", ["undecided"])


def test_the_estimate_warns_of_a_budget_with_no_room_to_re_sample(api):
    fields = {"kind": "regression", "cases": [case("a")], "fail_on": "regression"}
    fields["reference_run_id"] = run_of(api, "<a>", [case("a")])["id"]
    roomy = api.estimate(**fields)

    tight = api.estimate(**fields, budget_usd=2 * roomy["expected_cost_usd"])

    assert (roomy["warnings"], roomy["reference_run_id"]) == ([], fields["reference_run_id"])
    assert "Re-sampling is not in the estimate" in tight["warnings"][-1]


def test_a_pass_does_not_keep_quiet_about_a_clear_fall_since_the_reference(api):
    cases = [case(key, "x", "y") | {"threshold": 0.5} for key in "abcdef"]
    base = run_of(api, "<x> <y>", cases)

    report = run_of(api, "<x>", cases, reference_run_id=base["id"])["report"]

    assert report["result"] == "passed"
    assert "the check rate is -50 points against the reference" in report["headline"]


def test_a_shallow_fall_in_adherence_is_found_over_the_probes(api, simulator):
    simulator.script = script(fires, lambda call: verdict(6.5 if "Edited" in call.system else 9))
    fields = {"kind": "behavioral", "diagnose": False}
    base = run_of(api, "Good.", probes(3), **fields)

    run = gated(api, base, "Edited.", probes(3), **fields)

    assert codes(run["report"]["reasons"]) == ["confirmed_regression"]


def test_rewording_the_probes_does_not_excuse_poor_adherence(api, simulator):
    base = run_of(api, "Good.", probes(1), kind="behavioral")
    simulator.script = script(fires, verdict(2))

    run = gated(api, base, "Edited.", probes(2)[1:], kind="behavioral")

    assert codes(run["report"]["reasons"]) == ["new_failure"]


def test_a_reference_with_no_case_in_common_leaves_nothing_to_compare(api):
    base = run_of(api, "<a> <b>", [case("a")])

    once, on = (gated(api, base, "<a> <b>", [case("b")], until_decided=u) for u in (False, True))

    for run in (once, on):
        assert run["report"]["headline"].startswith("passed: nothing to compare")
        assert (run["report"]["detectable_fall"], run["report"]["until_decided"]) == (None, None)


def test_a_suite_in_which_nothing_passes_cannot_pass_the_gate(api):
    cases = [case("a"), case("b")]
    base = run_of(api, "Useless.", cases)

    report = gated(api, base, "Gone.", cases)["report"]

    assert (report["result"], codes(report["reasons"])) == ("inconclusive", ["nothing_passed"])
    assert codes(report["next_steps"]) == ["improve"]
    assert gated(api, base, "<a>", cases)["report"]["result"] == "passed"


@pytest.mark.parametrize(("edit", "result"), [("Edited.", "failed"), ("Fine.", "passed")])
def test_adherence_that_the_reference_lost_to_faults_is_re_sampled(api, simulator, edit, result):
    fields = {"kind": "behavioral", "diagnose": False}
    simulator.script = script(fires, Refusal(400))
    base = run_of(api, "Good.", probes(3), **fields)
    simulator.script = script(fires, lambda call: verdict(2 if "Edited" in call.system else 7))

    assert gated(api, base, edit, probes(3), **fields)["report"]["result"] == result


def test_the_estimate_says_what_has_changed_since_the_reference(api):
    base = run_of(api, "<a>", [case("a")])
    fields = {"kind": "regression", "cases": [case("a")], "reference_run_id": base["id"]}
    changes = [{}, {"models": [GEMINI]}, {"max_output_tokens": 99}, {"judge": GEMINI}]

    found = [api.estimate(**fields, **each)["changed_conditions"] for each in changes]

    assert found == [[], ["model"], ["settings"], []]


@pytest.mark.both_databases
def test_a_retry_keeps_the_fresh_trials_that_were_paid_for(api):
    base = run_of(api, "<a>", [case("a")])
    cut = gated(api, base, "Broken", [case("a")], max_calls=9, diagnose=False)

    run = api.take(cut["report"]["next_steps"][0])

    assert (cut["report"]["result"], run["report"]["result"]) == ("inconclusive", "failed")
    assert (run["progress"]["finished"], run["spend"]["calls"]) == (13, 4)
