"""Telling change from noise, and a good judge from a bad one."""

import pytest

from skillgrid.grading.known_answers import KNOWN_ANSWERS
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.simulator.reading import fenced
from tests.support.client import problem
from tests.support.samples import JUDGE, skill_md
from tests.support.scripts import calls_to, script, verdict

CASES = [
    {"key": key, "prompt": key, "checks": [{"type": "contains", "text": f"<{key}>"}]}
    for key in "abc"
]


def run_of(api, body, **fields):
    return api.run(
        **{"kind": "regression", "skill": {"content": skill_md(body=body)}, "cases": CASES} | fields
    )


def recites(slips=()):
    """It says the skill's body, except once for each of these cases."""
    slips = list(slips)
    return script(lambda call: Completion(slips.pop() if call.prompt in slips else call.system))


@pytest.fixture
def base(api, simulator):
    simulator.script = recites()
    return run_of(api, "<a> <b> <c>")


def test_a_comparison_concludes_only_on_enough_evidence(api, base):
    def since(earlier, **fields):
        later = run_of(api, "<c>", **fields)
        return api.ok("GET", "/v1/comparisons", params={"base": earlier["id"], "head": later["id"]})

    assert since(base)["conclusion"] == "inconclusive"
    assert since(run_of(api, "<a> <b> <c>", repeats=3), repeats=3)["conclusion"] == "hurts"


def test_a_confirm_job_re_samples_only_the_flips_on_both_versions(api, base, simulator):
    simulator.script = recites(slips="b")
    head = run_of(api, "<b> <c>")
    simulator.calls = []

    done = api.job("/v1/comparisons/confirm", base=base["id"], head=head["id"])

    assert [
        (f["case_key"], f["status"], f["base"]["passed"], f["head"]["passed"])
        for f in done["result"]["flips"]
    ] == [
        ("a", "confirmed", 5, 0),
        ("b", "unconfirmed", 5, 5),
    ]
    assert len(simulator.calls) == done["spend"]["calls"] == done["progress"]["finished"] == 20
    assert "run.finished" in api.get(f"/v1/jobs/{done['id']}/events").text
    assert (api.items("/v1/runs")[0], len(api.items(f"/v1/jobs/{done['id']}/trials"))) == (head, 20)
    problem(
        api.post("/v1/comparisons/confirm", json={"base": head["id"], "head": head["id"]}),
        409,
        "nothing_to_confirm",
    )
    problem(
        api.post(
            "/v1/comparisons/confirm",
            json={"base": base["id"], "head": head["id"], "budget_usd": 0},
        ),
        402,
        "cost_confirmation_required",
    )


@pytest.mark.parametrize(
    ("body", "slips", "fields", "result", "reasons"),
    [
        ("<a> <b> <c>.", "b", {}, "passed", []),
        ("<b> <c>", "", {}, "failed", ["confirmed_regression"]),
        (
            "<a> <b> <c>.",
            "",
            {
                "cases": [
                    *CASES,
                    {**CASES[0], "key": "new", "checks": [{"type": "contains", "text": "?!"}]},
                ]
            },
            "failed",
            ["new_failure"],
        ),
        ("<b> <c>", "", {"max_calls": 5}, "inconclusive", ["regression_untested"]),
    ],
)
def test_failing_on_regression_confirms_by_itself(
    api, base, simulator, body, slips, fields, result, reasons
):
    simulator.script = recites(slips)

    run = run_of(api, body, fail_on="regression", reference_run_id=base["id"], **fields)

    assert (run["report"]["result"], [reason["code"] for reason in run["report"]["reasons"]]) == (
        result,
        reasons,
    )
    assert run["report"]["pass_rate"]["n"] == len(fields.get("cases", CASES))


def test_a_failure_that_is_not_new_does_not_fail_on_regression(api, base):
    known = run_of(api, "<a>")

    run = run_of(api, "<a>.", fail_on="regression", reference_run_id=known["id"])

    assert (run["report"]["result"], run["spend"]["calls"]) == ("passed", 3)


@pytest.mark.both_databases
def test_reviews_are_kept_beside_verdicts_measure_the_judge_and_can_be_applied(api, simulator):
    run = api.run(
        kind="regression", cases=[{"prompt": f"Tea {n}", "checks": ["Says 2"]} for n in range(4)]
    )
    for trial, outcome in zip(api.trials(run), ["failed", "passed", "passed"], strict=False):
        api.ok(
            "POST", f"/v1/trials/{trial['id']}/review", json={"outcome": outcome, "comment": "Seen"}
        )
    simulator.calls = []

    applied = api.wait(
        api.ok(
            "POST",
            f"/v1/runs/{run['id']}/regrade",
            json={"apply_reviews": True, "judge_again": False},
        )
    )

    first = api.trials(run)[0]
    assert (first["outcome"], first["review"]["outcome"], api.now(run)) == ("passed", "failed", run)
    assert (applied["report"]["summary"], calls_to(simulator, "judge")) == ("3 of 4", [])
    [record] = api.items("/v1/judges")
    assert (
        record["judge"],
        record["agreement"]["value"],
        record["kappa"]["value"],
        record["false_passes"],
    ) == (JUDGE, 0.6667, 0, 1)


def knows_the_truth(call):
    answer = fenced("answer", call.prompt)[0]
    return verdict(
        passed=[any(each.right for each in KNOWN_ANSWERS.values() if each.answer == answer)]
    )


@pytest.mark.parametrize(
    ("judge", "request_fields", "found"),
    [
        (knows_the_truth, {}, (0, 0, 0, 1)),
        (verdict(passed=[True]), {"half": "tuning"}, (16, 0, 0, 0)),
        (Refusal(401), {}, (0, 0, 48, None)),
    ],
    ids=["sound", "lenient", "down"],
)
def test_a_judge_check_counts_false_passes_and_false_fails(
    api, simulator, judge, request_fields, found
):
    simulator.script = script(judge=judge)

    result = api.job("/v1/judges/check", model=JUDGE, **request_fields)["result"]

    assert (
        result["false_passes"],
        result["false_fails"],
        result["ungraded"],
        result["kappa"]["value"],
    ) == found
    assert (calls_to(simulator, "target"), api.items("/v1/skills"), api.items("/v1/runs")) == (
        [],
        [],
        [],
    )
    assert not any("wrong-" in call.prompt for call in simulator.calls)


@pytest.mark.both_databases
def test_noise_that_was_forgiven_does_not_excuse_a_real_break_later(api, base, simulator):
    simulator.script = recites(slips="b")
    forgiven = run_of(api, "<a> <b> <c>.", fail_on="regression", reference_run_id=base["id"])

    broken = run_of(api, "<a> <c>", fail_on="regression", reference_run_id=forgiven["id"])

    assert (forgiven["report"]["result"], broken["report"]["result"]) == ("passed", "failed")


def test_a_model_that_now_fails_on_both_versions_is_not_a_pass(api, base, simulator):
    simulator.script = script(Completion("No."))

    report = run_of(api, "<a>", fail_on="regression", reference_run_id=base["id"])["report"]

    assert (report["result"], report["reasons"][0]["code"]) == (
        "inconclusive",
        "fails_on_both_versions",
    )


def test_an_applied_review_keeps_adherence_and_outlasts_another_regrade(api):
    run = api.run(cases=[{"prompt": "Brewing tea?", "should_trigger": True, "checks": ["Says 2"]}])
    api.ok("POST", f"/v1/trials/{api.trials(run)[0]['id']}/review", json={"outcome": "failed"})

    for _ in range(2):
        run = api.wait(
            api.ok("POST", f"/v1/runs/{run['id']}/regrade", json={"apply_reviews": True})
        )

    [trial] = api.trials(run)
    assert (trial["adherence"], trial["checks"][0]["outcome"], run["report"]["result"]) == (
        9,
        "failed",
        "failed",
    )
    assert api.items("/v1/judges")[0]["agreement"]["n"] == 1
