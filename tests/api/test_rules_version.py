"""Trials that were graded under earlier rules are not taken for today's."""

import pytest

from skillgrid.simulator.exchange import Completion
from tests.support.client import codes
from tests.support.samples import check, skill_md, task
from tests.support.scripts import script

CASES = [task(check("contains", text="minutes"), prompt=f"Tea {n}?") for n in range(2)]


@pytest.fixture
def under_old_rules(api, monkeypatch):
    """A function that makes a run of a new suite. It returns the run, and its request."""

    def run():
        suite = api.suite(api.skill(skill_md()), CASES)
        request = {"kind": "regression", "suite_id": suite["id"], "cases": None}
        with monkeypatch.context() as earlier:
            earlier.setattr("skillgrid.planning.planner.RULES_VERSION", 1)
            return api.run(**request), request

    return run


def test_they_are_not_reused_or_chosen_as_the_reference(api, under_old_rules):
    _, request = under_old_rules()

    estimate = api.estimate(**request, reuse=True)

    assert (estimate["reused_trials"], estimate["reference_run_id"]) == (0, None)


def test_a_comparison_with_them_names_the_rules(api, under_old_rules):
    old, request = under_old_rules()

    run = api.run(**request, reference_run_id=old["id"])

    comparison = run["report"]["comparison"]
    assert (run["estimate"]["changed_conditions"], comparison["causes"]) == (["rules"], ["rules"])
    assert "rules_differ" in codes(comparison["notes"])
    assert "rules of grading changed" in run["report"]["headline"]


def test_their_failures_excuse_no_harm(api, simulator, under_old_rules):
    simulator.script = script(Completion("Soon."))
    old, request = under_old_rules()
    simulator.script = script(
        lambda call: Completion("Soon." if "vague" in call.system else "2 minutes")
    )
    edited = {"content": skill_md(body="Be vague.")}

    run = api.run(**request, skill=edited, reference_run_id=old["id"], fail_on="regression")

    assert (old["report"]["result"], run["report"]["result"]) == ("failed", "failed")
    assert "confirmed_regression" in codes(run["report"]["reasons"])


def test_fresh_trials_of_an_earlier_run_are_made_under_todays_rules(api, simulator, monkeypatch):
    cases = [task(check("contains", text="minutes"), files={"old.md": skill_md()})]
    runs = []
    with monkeypatch.context() as earlier:
        earlier.setattr("skillgrid.planning.planner.RULES_VERSION", 1)
        earlier.setattr("skillgrid.planning.planner.without_copies", lambda run: run)
        for answer in ("2 minutes", "Soon."):
            simulator.script = script(Completion(answer))
            runs.append(api.run(kind="lift", cases=cases))
    made = len(simulator.calls)

    api.job("/v1/comparisons/confirm", base=runs[0]["id"], head=runs[1]["id"])

    assert "old.md" in simulator.calls[0].system
    assert {"old.md" in call.system for call in simulator.calls[made:]} == {False}
