"""The server gives a workspace to the cases that need one."""

import pytest

from skillgrid.simulator.reading import expectations_in
from tests.support.client import codes, outcomes
from tests.support.documents import xlsx
from tests.support.samples import GPT, binary, check, probes, skill_md, task
from tests.support.scripts import agent, calls_to, dormant, script, verdict, writes

WITH_SCRIPT = {"files": {"SKILL.md": skill_md(), "scripts/boil.py": "print(100)"}}
CREATED = "teas.md is created, with a heading for each tea"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"cases": [task(CREATED)]}, "has a check that needs files: 'teas.md is created"),
        ({"cases": [task(check("command", command="true"))]}, "has a check that needs"),
        ({"cases": [task("Ok", prompt="Run the tests.")]}, "has a request that needs commands"),
        ({"cases": [task("Ok", files={"a.xlsx": binary(xlsx([]))})]}, "commands to open a.xlsx"),
        ({"skill": WITH_SCRIPT}, "The skill has scripts, such as scripts/boil.py."),
        ({"setup": {"notes.md": "-"}}, "The suite has an overlay."),
        ({"workspace": True}, "The request asks for one."),
    ],
)
def test_the_estimate_says_why_there_is_a_workspace(api, fields, reason):
    estimate = api.estimate(**{"kind": "regression", "cases": [task("Ok")]} | fields)

    [given] = estimate["workspace_reasons"]
    assert reason in given


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "regression", "cases": [task("Explains how to create teas.md")]},
        {"kind": "regression", "cases": [task("Ok")], "workspace": {"only_if_needed": True}},
        {"kind": "trigger", "cases": probes(1), "skill": WITH_SCRIPT},
    ],
)
def test_there_is_none_where_none_is_needed(api, fields):
    assert api.estimate(**fields)["workspace_reasons"] == []


def test_a_case_whose_prose_asks_for_a_file_can_write_it(api, simulator):
    simulator.script = script(
        agent(writes("teas.md", "# Sencha")),
        lambda call: verdict(passed=["as the assistant left it" in call.prompt]),
    )

    assert api.only_trial(kind="regression", cases=[task(CREATED)])["outcome"] == "passed"


def test_a_lone_case_that_needs_one_changes_nothing_for_the_others(api, simulator):
    simulator.script = script(dormant)
    chat = [task("Ok", prompt=f"Tea {n}?") for n in range(4)]
    suite = api.suite(api.skill(skill_md()), chat)
    request = {"kind": "regression", "suite_id": suite["id"], "reuse": True}
    first = api.run(**request, cases=None)

    run = api.run(**request, cases=[*chat, task(CREATED, key="lone")])

    assert (run["workspace"]["case_keys"], run["workspace"]["max_turns"]) == (["lone"], 30)
    assert (run["estimate"]["reused_trials"], run["reference_run_id"]) == (4, first["id"])
    assert run["report"]["comparison"]["causes"] == []
    assert "write_file" in calls_to(simulator, "target")[-1].tools
    mostly_work = api.run(kind="regression", cases=[*chat[:2], task(CREATED)])
    assert (mostly_work["workspace"]["case_keys"], mostly_work["max_turns"]) == (None, 30)


@pytest.mark.parametrize(
    "left_off", [{"workspace": False}, {"models": [{"model": GPT, "client": "inline"}]}]
)
def test_where_it_was_left_off_a_check_that_needed_it_is_ungraded(api, simulator, left_off):
    simulator.script = script(dormant)
    needy = [CREATED, check("file_exists", "teas.md"), check("tool_not_called", tool="shell")]

    run = api.run(kind="regression", cases=[task(*needy, "Is kind")], **left_off)

    [trial] = api.trials(run)
    assert outcomes(trial) == ["ungraded", "ungraded", "ungraded", "passed"]
    assert expectations_in(calls_to(simulator, "judge")[0]) == ["Is kind"]
    assert "There is no workspace" in run["estimate"]["warnings"][0]
    report = run["report"]
    assert (report["result"], report["faults"]) == ("inconclusive", {"workspace_off": 1})
    assert codes(report["next_steps"]) == ["add_workspace"]


def test_a_check_that_did_not_need_it_still_fails(api, simulator):
    simulator.script = script(dormant)
    cases = [task(CREATED, check("contains", text="minutes"))]

    trial = api.only_trial(kind="regression", cases=cases, workspace=False)

    assert (trial["outcome"], outcomes(trial)) == ("failed", ["ungraded", "failed"])


def test_with_no_shell_a_document_that_was_not_made_is_no_failure(api, simulator):
    simulator.script = script(dormant)
    checks = [check("file_exists", "teas.xlsx"), check("file_exists", "teas.md")]

    assert outcomes(api.work(*checks, workspace={"shell": False})) == ["ungraded", "failed"]


@pytest.mark.parametrize("needy", [{"setup": {"teas.md": "-"}}, {"prompt": "Run scripts/time.sh"}])
def test_any_failure_is_ungraded_in_a_case_that_could_not_be_done_without(api, simulator, needy):
    simulator.script = script(dormant)
    cases = [task(check("contains", text="minutes"), **needy)]

    trial = api.only_trial(kind="regression", cases=cases, workspace=False)

    assert (trial["outcome"], trial["error"]["cause"]) == ("ungraded", "workspace_off")


def test_a_workspace_that_was_not_asked_for_gets_no_case_refused(api):
    cases = [task("Ok", max_seconds=60_000, missing_files=["teas.csv"])]

    request = {"kind": "regression", "skill": WITH_SCRIPT, "cases": cases}

    strict, lenient = api.estimate(**request), api.estimate(**request, skip_ungraded_checks=True)

    assert "The case came without teas.csv" in strict["warnings"][0]
    assert "will run without its files: teas.csv" in lenient["warnings"][0]
