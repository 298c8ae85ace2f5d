"""Planning reads and rehearses only what it needs, and comes to the same as if it did all."""

from uuid import uuid4

import pytest

from skillgrid.batches import drafting as batch_drafting
from skillgrid.planning import past, planner, rehearser
from skillgrid.skills import store as skills
from tests.support.client import problem
from tests.support.samples import CLAUDE, GPT, JUDGE, check, skill_md, task

ANY_ANSWER = check("contains", text="e")
IN_CI = {"commit": "abcdef1", "on_default_branch": True}


def tasks(*names):
    return [task(ANY_ANSWER, prompt=f"Tea {name}?", key=str(name)) for name in names]


@pytest.fixture
def spy(monkeypatch):
    """A function that watches one of a module's, and returns a list of its calls' arguments."""

    def watch(module, name):
        calls, real = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: calls.append(given) or real(*given))
        return calls

    return watch


def test_a_run_that_was_estimated_is_not_rehearsed_again(api, spy):
    rehearsed = spy(rehearser, "rehearse")
    request = {"kind": "regression", "skill": {"content": skill_md(body=str(uuid4()))}}

    api.estimate(cases=tasks("a", "b"), **request)
    api.estimate(cases=tasks("a", "b", "c"), repeats=2, **request)

    assert [trial.case.key for _, trial, _ in rehearsed] == ["a", "b", "c"]


def test_a_kept_rehearsal_never_stands_in_for_one_that_differs(api):
    rival = api.skill(skill_md("coffee", "Knows about coffee. " * 20))
    case = task("It is right", key="same")
    changes = [
        {},
        {"skill": {"content": skill_md(body="Warm the pot. " * 50)}},
        {"cases": [case | {"prompt": "Tea? " * 50}]},
        {"cases": [case | {"checks": ["It is right. " * 50]}]},
        {"cases": [case | {"follow_ups": ["And oolong?"]}]},
        {"arms": ["discover"]},
        {"competitors": [rival["id"]]},
        {"max_output_tokens": 100},
        {"workspace": True},
        {"workspace": True, "max_turns": 8},
        {"workspace": True, "setup": {f"notes/{n}.md": "Tea" for n in range(20)}},
        {"models": [{"model": GPT, "client": "codex"}]},
        {"models": [{"model": CLAUDE, "client": "claude-code"}]},
    ]

    def estimate(change):
        return api.estimate(**{"kind": "regression", "cases": [case]} | change)

    among_others = [estimate(change) for change in changes]

    assert len({each["expected_cost_usd"] for each in among_others}) == len(changes)
    for change, expected in zip(changes, among_others, strict=True):
        rehearser._KEPT.clear()
        assert estimate(change) == expected, change


@pytest.mark.both_databases
def test_older_runs_are_read_only_when_the_newest_leave_something_open(api, spy):
    suite = api.suite(api.skill(skill_md()), tasks("a"))
    request = {"kind": "regression", "suite_id": suite["id"], "diagnose": False}
    in_ci = api.run(cases=tasks("a", "old"), git=IN_CI, **request)
    for _ in range(4):
        api.run(cases=None, **request)
    read = spy(past, "find_trials")

    unchanged = api.estimate(cases=None, **request)
    runs_read = [len(run_ids) for _, run_ids in read]
    with_old_case = api.estimate(cases=tasks("a", "old"), **request)

    assert runs_read == [4]
    assert (unchanged["learned_from_trials"], with_old_case["learned_from_trials"]) == (4, 5)
    assert unchanged["reference_run_id"] == in_ci["id"]


def test_too_many_cases_are_refused_before_any_is_looked_into(api, spy):
    looked_into = spy(planner, "workspace_needs")

    problem(api.try_run(kind="regression", cases=tasks(*range(26))), 422, "limit_exceeded")

    assert looked_into == []


def test_a_batch_with_too_many_cases_in_all_is_refused_before_any_run_is_planned(api, spy):
    suite = api.suite(api.skill(skill_md()), tasks(*range(251)))
    run = {"suite_id": suite["id"], "kind": "conformance", "models": [GPT]}
    drafted = spy(batch_drafting, "draft_run")

    refused = api.post("/v1/batches", json={"runs": [run] * 100})

    problem(refused, 413, "limit_exceeded")
    assert (refused.json()["limit"], drafted) == (25_000, [])


def test_the_parts_of_a_batchs_run_share_one_reading_of_its_skill(api, spy):
    api.suite(api.skill(skill_md()), tasks(*range(26)))
    loaded = spy(skills, "load_skill")
    body = {"skills": "all", "models": [GPT], "judge": JUDGE}

    priced = api.ok("POST", "/v1/batches/estimate", json=body)

    assert (len(priced["runs"]), len(loaded)) == (2, 1)
