"""Reuse, and stopping early."""

from datetime import UTC, datetime, timedelta

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.samples import GEMINI, GPT, probes, skill_md
from tests.support.scripts import ACTIVATE, calls_to, in_turn, script

TASKS = [{"key": str(n), "prompt": f"Tea {n}", "checks": ["Says 2"]} for n in range(2)]


@pytest.fixture
def calls_for(api, simulator):
    """Runs with reuse, and gives the run with its calls to targets and to the judge."""

    def run(**fields):
        simulator.calls = []
        done = api.run(reuse=True, **fields)
        return done, len(calls_to(simulator, "target")), len(calls_to(simulator, "judge"))

    return run


def edited(**changes):
    return {"content": skill_md(**changes)}


def test_a_lift_after_an_edit_makes_half_the_calls(api, calls_for):
    first, *all_calls = calls_for(kind="lift", cases=TASKS)

    again, *half = calls_for(kind="lift", cases=TASKS, skill=edited(body="Boil."))

    assert (all_calls, half) == ([12, 12], [6, 6])
    reused = [trial for trial in api.trials(again) if trial["reused_from"]]
    assert {(trial["arm"], trial["cost_usd"]) for trial in reused} == {("baseline", 0)}
    assert (
        len({trial["reused_from"] for trial in reused}) == again["estimate"]["reused_trials"] == 6
    )
    assert again["estimate"]["expected_calls"] == 12
    costs = [
        run["report"]["lift"]["overhead"]["cost_usd"]["without_skill"] for run in (first, again)
    ]
    assert costs[0] == costs[1] > 0


def test_a_trigger_run_after_a_body_edit_makes_none_and_is_no_evidence_of_sameness(api, calls_for):
    fields = {"kind": "trigger", "cases": probes(1, 1)}
    first, *_ = calls_for(**fields)

    again, *calls = calls_for(**fields, skill=edited(body="Boil."), reference_run_id=first["id"])

    assert (calls, again["cost_usd"], again["report"]["result"], again["simulated"]) == (
        [0, 0],
        0,
        "passed",
        True,
    )
    since = again["report"]["comparison"]
    assert (since["n"], since["delta"], since["notes"][0]["code"]) == (0, None, "shared_attempts")
    assert calls_for(**fields, repeats=5)[1] == 4, (
        "one attempt, however often copied, is one repeat"
    )


@pytest.mark.both_databases
def test_answers_are_reused_when_only_a_check_or_the_judge_changed(calls_for):
    calls_for(kind="regression", cases=TASKS)

    assert calls_for(kind="regression", cases=[{**TASKS[0], "checks": ["Says 3"]}, TASKS[1]])[
        1:
    ] == (0, 1)
    assert calls_for(kind="regression", cases=TASKS, judge=GEMINI)[1:] == (0, 2)


def test_nothing_is_reused_when_any_input_differs(api, calls_for, simulator, monkeypatch):
    calls_for()
    for different in (
        {"skill": edited(body="Boil.")},
        {"skill": edited(description="Tea.")},
        {"models": [{"model": GPT, "reasoning_effort": "low"}]},
        {"models": ["openai/gpt-5.4"]},
        {"max_output_tokens": 100},
        {"cases": [{**probes(1)[0], "files": {"a": "1"}}]},
        {"cases": [{**probes(1)[0], "files": {"a": "2"}}]},
    ):
        assert calls_for(**different)[1] == 2, different
    assert calls_for()[1] == 0
    monkeypatch.setenv("OPENAI_API_BASE", f"{simulator.url}/elsewhere")
    assert calls_for()[1] == 2


@pytest.mark.both_databases
def test_faults_old_trials_and_other_projects_are_never_reused(
    serve, sign_in, simulator, monkeypatch
):
    api = serve(server_key_projects=["a", "b"])
    ours, theirs = sign_in(api, "a"), sign_in(api, "b")

    def reused(member):
        return member.estimate(reuse=True)["reused_trials"]

    simulator.script = script(judge=Refusal(401))
    ours.run()
    assert reused(ours) == 0
    simulator.script = script()
    ours.run()
    assert (reused(ours), reused(theirs), ours.estimate()["reused_trials"]) == (1, 0, 0)
    later = datetime.now(UTC) + timedelta(hours=169)
    monkeypatch.setattr("skillgrid.planning.reuse.now", lambda: later)
    assert reused(ours) == 0


def test_stopping_early_skips_only_repeats_that_cannot_change_the_verdict(api, simulator):
    no = Completion("No.")
    replies = {
        "0": in_turn(ACTIVATE),
        "1": in_turn(no),
        "2": in_turn(ACTIVATE, no, ACTIVATE),
        "3": in_turn(Refusal(400), no, ACTIVATE),
    }
    simulator.script = script(lambda call: replies[call.prompt[-1]](call), delay_seconds=0.05)

    run = api.run(kind="trigger", cases=probes(4), stop_early=True)

    assert [(c["outcome"], sum(c["trials"].values())) for c in api.cells(run)] == [
        ("passed", 2),
        ("failed", 2),
        ("passed", 3),
        ("passed", 3),
    ]
    assert (run["progress"]["total"], run["progress"]["finished"], run["progress"]["skipped"]) == (
        10,
        10,
        2,
    )
    assert [note["code"] for note in run["report"]["notes"]] == ["stopped_early"]
    assert api.run(kind="trigger", cases=probes(1), stop_early=True)["report"]["result"] == "passed"
