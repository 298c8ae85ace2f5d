"""Is it better than no skill?"""

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import problem
from tests.support.samples import BODY, skill_md
from tests.support.scripts import ACTIVATE, calls_to, diagnosis, script, theme


def task(key, *more_checks, **fields):
    return {
        "key": key,
        "prompt": f"Task {key}",
        "checks": [{"type": "contains", "text": "right"}, *more_checks],
        **fields,
    }


def has_skill(call):
    return BODY in call.system or bool(call.tool_results)


def helped(call):
    return Completion(
        "right" if has_skill(call) or "easy" in call.prompt else "wrong", output_tokens=10
    )


def lift_run(api, cases, **fields):
    return api.run(kind="lift", cases=cases, **fields)


def test_a_skill_that_helps(api, simulator):
    simulator.script = script(helped)
    idle = {"type": "contains", "text": "r"}

    run = lift_run(api, [task("a", idle), task("b"), task("easy")], concurrency=1)

    lift = run["report"]["lift"]
    assert (run["report"]["result"], lift["conclusion"], lift["delta"]) == (
        "passed",
        "helps",
        0.6667,
    )
    assert lift["p_value"] == pytest.approx(2 / 20**2)
    assert 0 < lift["low"] < lift["delta"] < lift["high"]
    assert [
        (r["without_skill"]["passed"], r["with_skill"]["passed"], r["conclusion"])
        for r in lift["rows"][1:]
    ] == [
        (0, 3, "Better with the skill, but too few trials to be sure."),
        (3, 3, "Passes even without the skill."),
    ]
    assert [(c["case_key"], c["text"]) for c in lift["idle_checks"]] == [
        ("a", "Contains: r"),
        ("easy", "Contains: right"),
    ]
    assert lift["overhead"]["input_tokens"]["delta"] > 10
    assert lift["overhead"]["cost_usd"]["delta"] == pytest.approx(
        lift["overhead"]["input_tokens"]["delta"] * 5e-6, abs=1e-8
    )
    typical = [
        api.ok("GET", f"/v1/trials/{lift['rows'][0][f'typical_{o}_trial_id']}")
        for o in ("pass", "fail")
    ]
    assert [trial["output"] for trial in typical] == ["right", "wrong"]
    assert [has_skill(call) for call in simulator.calls] == [False, True] * 9


@pytest.mark.parametrize(
    ("target", "conclusion", "result"),
    [
        (lambda call: Completion("wrong" if has_skill(call) else "right"), "hurts", "failed"),
        (Completion("wrong"), "inconclusive", "inconclusive"),
    ],
)
def test_a_skill_that_does_not_help_is_told_which_section_to_change(
    api, simulator, target, conclusion, result
):
    simulator.script = script(target, assistant=diagnosis({**theme(), "section": "## steps"}))
    skill = {"content": skill_md(body=f"## Steps\n{BODY}")}

    run = lift_run(api, [task("a"), task("b")], skill=skill, arms=["forced", "baseline"])

    assert (run["report"]["lift"]["conclusion"], run["report"]["result"]) == (conclusion, result)
    assert run["diagnosis"]["themes"][0]["section"] == "Steps"
    assert "0/3 with it" in calls_to(simulator, "assistant")[0].prompt


def test_a_baseline_that_is_down_is_no_lift(api, simulator):
    simulator.script = script(lambda call: helped(call) if has_skill(call) else Refusal(400))

    report = lift_run(api, [task("a"), task("b")])["report"]

    assert (report["lift"]["delta"], report["result"]) == (None, "inconclusive")


def test_three_arms_split_the_lost_lift_and_activation_is_left_out(api, simulator):
    def target(call):
        if "activate_skill" in call.tools and not call.tool_results and call.prompt[-1] in "abc":
            return ACTIVATE
        return Completion("wrong") if call.prompt.endswith("c") else helped(call)

    simulator.script = script(target)
    cases = [task(key, should_trigger=True) for key in ("a", "b", "c", "d", "easy")]

    lift = lift_run(api, cases, arms=["baseline", "forced", "discover"])["report"]["lift"]

    assert (lift["delta"], lift["lost"]["discovered"]["delta"]) == (0.6, 0.4)
    assert (lift["lost"]["never_loaded"]["value"], lift["lost"]["loaded_no_help"]["value"]) == (
        0.2,
        0.2,
    )


def test_too_few_repeats_are_refused_and_the_estimate_says_what_could_be_seen(api):
    tasks = {"kind": "lift", "cases": [task(str(n)) for n in range(10)]}

    assert "noise" in problem(api.try_run(**tasks, repeats=2), 422, "too_few_repeats")
    problem(api.try_run(**tasks, arms=["forced"]), 422, "arm_required")
    found = api.estimate(**tasks, repeats=5, detect_change=0.2)["sensitivity"]
    assert found == {"detectable_change": 0.3, "repeats_needed": 11}


def test_a_lift_exports_as_a_report_a_table_and_a_benchmark(api, simulator):
    simulator.script = script(helped)
    run = lift_run(api, [task("1", prompt="<b>Tea</b> | [x](y)\n@you"), task("2")])

    def export(file_format):
        return api.get(f"/v1/runs/{run['id']}/export", params={"format": file_format})

    table, report, benchmark = (
        export("table").text,
        export("markdown").text,
        export("benchmark").json(),
    )

    assert table.startswith("**Simulated")
    assert (
        r"| \<b\>Tea\</b\> \| \[x\](y) @" + "\u2060you (1) | openai/gpt-5.5 | 0/3 | 3/3 | +100 |"
        in table
    )
    assert table.strip() in report
    assert "## Typical answers" in report
    assert (benchmark["metadata"]["evals_run"], len(benchmark["runs"])) == ([1, 2], 12)
    assert benchmark["run_summary"]["delta"]["pass_rate"] == "+1.00"
    assert benchmark["run_summary"]["with_skill"]["pass_rate"] == {
        "mean": 1,
        "stddev": 0,
        "min": 1,
        "max": 1,
    }
    problem(api.get(f"/v1/runs/{api.run()['id']}/export?format=benchmark"), 409, "no_lift")


def test_failures_that_need_no_judge_do_not_make_its_outage_look_like_harm(api, simulator):
    simulator.script = script(Completion("right"))
    cases = [task(key, "Is kind") for key in "ab"]
    lift_run(api, cases)
    simulator.script = script(Completion("wrong"), judge=Refusal(401))

    run = lift_run(api, cases, reuse=True, skill={"content": skill_md(body="Boil.")})

    assert (run["report"]["lift"]["n"], run["report"]["result"]) == (0, "inconclusive")
