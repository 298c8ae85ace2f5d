"""A check that cannot be graded stays in its case, and checks that are code run in the sandbox."""

import json

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import codes, outcomes, problem
from tests.support.eval_sets import EVAL_SETS
from tests.support.samples import check, skill_md, task, zipped
from tests.support.scripts import agent, calls_to, in_turn, script, writes

SAYS_MINUTES = check("contains", text="minutes")
UNREAD = check("ungraded", text="Has vibes", cause="Its type is not known.")


def imported(api, content):
    path = f"/v1/skills/{api.skill(skill_md())['id']}/suites/import"
    return api.ok("POST", path, content=json.dumps(content))


@pytest.mark.both_databases
def test_a_case_cannot_pass_over_an_unread_check_unless_the_run_skips_it(api):
    checks = [{"type": "contains", "value": "minutes"}, {"type": "vibes", "weight": 0}]
    suite = imported(api, [{"id": "a", "prompt": "Green tea?", "checks": checks, "threshold": 0.1}])
    request = {"kind": "regression", "suite_id": suite["id"], "cases": None}

    strict, lenient = api.run(**request), api.run(**request, skip_ungraded_checks=True)

    [trial] = api.trials(strict)
    assert (suite["account"]["checks_ungraded"], outcomes(trial)) == (1, ["passed", "ungraded"])
    assert "its type vibes is not known" in trial["checks"][1]["evidence"]
    assert strict["report"]["headline"].startswith("inconclusive: checks ungraded")
    assert codes(strict["report"]["next_steps"]) == ["mend_checks"]
    assert (lenient["report"]["result"], lenient["skipped_checks"]) == ("passed", {"a": 1})
    assert "1 check skipped" in lenient["report"]["headline"]


@pytest.mark.parametrize("kind", ["regression", "behavioral"])
def test_such_a_case_fails_only_if_it_would_have_failed_at_best(api, simulator, kind):
    cases = [task(SAYS_MINUTES, UNREAD, should_trigger=False)]
    request = {"kind": kind, "cases": cases, "repeats": 3, "concurrency": 1, "diagnose": False}

    simulator.script = script(in_turn(Completion("No"), Completion("2 minutes")))
    once = api.run(**request, thresholds={"discovery_fidelity": 0})
    simulator.script = script(Completion("No"))
    always = api.run(**request, thresholds={"discovery_fidelity": 0})

    assert (once["report"]["result"], always["report"]["result"]) == ("inconclusive", "failed")
    assert "1 check cannot be graded" in always["report"]["headline"]


def test_the_regression_gate_does_not_excuse_such_a_case_for_failing_before(api, simulator):
    cases = [task(check("contains", text="never"), UNREAD), task(SAYS_MINUTES, prompt="Tea?")]
    first = api.run(kind="regression", cases=cases, diagnose=False)

    second = api.run(
        kind="regression", cases=cases, fail_on="regression", reference_run_id=first["id"]
    )

    assert (second["report"]["result"], codes(second["report"]["reasons"])[-1]) == (
        "inconclusive",
        "checks_ungraded",
    )


@pytest.mark.parametrize("kind", ["regression", "trigger"])
def test_a_case_without_its_fixture_is_ungraded_and_costs_nothing(api, simulator, kind):
    case = {
        "id": "a",
        "prompt": "Green tea?",
        "should_trigger": True,
        "checks": ["Ok"],
        "files": ["in.csv"],
    }
    request = {"kind": kind, "suite_id": imported(api, [case])["id"], "cases": None, "repeats": 1}

    run = api.run(**request)

    [trial] = api.trials(run)
    assert (run["report"]["result"], trial["reason"]) == (
        "inconclusive",
        "The case came without in.csv.",
    )
    assert simulator.calls == []
    assert api.run(**request, setup={"in.csv": "a"})["report"]["result"] == "passed"
    assert (
        "came without"
        in api.estimate(**request, setup={"in.csv": "a"}, workspace=False)["warnings"][0]
    )


def test_a_run_with_nothing_left_after_skipping_is_refused(api):
    refusal = api.try_run(kind="regression", cases=[task(UNREAD)], skip_ungraded_checks=True)

    assert "no case is left" in problem(refusal, 422, "all_skipped")


CODE = [
    ("python", "len(output) > 3", "passed"),
    ("python", "data = json.loads(output)\nreturn data['a'] == 2", "failed"),
    ("python", "context['vars']['unit'] in output", "passed"),
    ("python", "not context.get('trace')", "ungraded"),
    ("python", "file://lib/a.py:score", "failed"),
    ("python", "import nowhere\nreturn True", "ungraded"),
    ("javascript", "output.includes(context.vars.unit);", "passed"),
    ("javascript", "const l = output.length; l > 100", "failed"),
    ("javascript", "JSON.parse(output).a === 1", "failed"),
    ("javascript", "(context.trace?.spans ?? []).length === 0", "ungraded"),
    ("javascript", "file://lib/a.js", "passed"),
    ("javascript", "require('fs').existsSync('/work') || this is no code", "ungraded"),
]
LIBRARY = {
    "lib/a.py": "def score(output, context):\n    return {'pass': False, 'reason': 'no'}",
    "lib/a.js": "module.exports = async (output) => ({pass: output.startsWith('2')})",
}


@pytest.mark.usefixtures("bubblewrap", "node")
def test_code_is_run_in_the_sandbox_and_is_ungraded_without_one(api, simulator):
    simulator.script = script(Completion("2 minutes '; $(exit 1)"))
    given = {"files": LIBRARY, "context": {"vars": {"unit": "minutes"}}}
    checks = [check("code", language=language, code=code, **given) for language, code, _ in CODE]

    assert outcomes(api.work(*checks)) == [outcome for *_, outcome in CODE]
    assert outcomes(api.work(checks[0], workspace={"shell": False})) == ["ungraded"]


@pytest.mark.usefixtures("bubblewrap")
def test_a_script_sees_the_work_and_its_score_counts_towards_the_threshold(api, simulator):
    simulator.script = script(agent(writes("in.txt", "new"), writes("g/a.sh", "exit 0")))
    grader = """echo '{"score": 1}' >&2
    grep -q Done && grep -q new in.txt && echo '{"score": 0.75}'"""
    files = {"g/a.sh": grader, "in.txt": "old"}
    scored = check("script", command="sh g/a.sh", files=files, scored=True)

    trials = [
        api.work(scored, case={"threshold": t, "files": {"in.txt": "old"}}) for t in (0.7, 0.8)
    ]

    assert [(t["outcome"], t["checks"][0]["score"]) for t in trials] == [
        ("passed", 0.75),
        ("failed", 0.75),
    ]
    assert "0.75" not in str([call.body for call in calls_to(simulator, "target")])


@pytest.mark.parametrize("name", EVAL_SETS)
def test_a_zip_of_a_set_is_read_whole(api, name):
    read = api.ok("POST", "/v1/suites/read?skill_name=tea-timer", content=zipped(EVAL_SETS[name]))

    account = read["account"]
    assert (account["format"], account["cases_that_cannot_pass"]) == (name, 0)
    assert account["cases"] == (2 if name in ("plugin-eval", "promptfoo", "table") else 1)
    assert not [warning for warning in read["warnings"] if "import again" in warning]


def test_a_file_with_unknown_fields_is_refused_with_them_and_read_with_a_map(api):
    for content in ('[{"Ask": "Tea?", "Want": "Says two"}]', "Ask;Want\nTea?;Says two"):
        refusal = api.post("/v1/suites/read", content=content)
        read = api.ok(
            "POST", "/v1/suites/read?map=ask=prompt&map=Want=expectations", content=content
        )

        assert "Its fields are: Ask, Want. Say what" in problem(refusal, 422, "not_a_suite")
        assert [(c["prompt"], c["checks"][0]["text"]) for c in read["cases"]] == [
            ("Tea?", "Says two")
        ]
    assert "THEIRS=OURS" in problem(
        api.post("/v1/suites/read?map=a=b", content="[]"), 422, "invalid_request"
    )
