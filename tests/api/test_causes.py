"""A change of judge, model, client, settings or prompts is not put down to the skill."""

import pytest

from skillgrid.prompts import VERSIONS
from skillgrid.simulator.exchange import Completion
from tests.support.samples import CLAUDE, GEMINI, GPT, probes, skill_md
from tests.support.scripts import fires, is_model, script, verdict

JUDGED = {"key": "judged", "prompt": "Tea?", "checks": ["Gives a time"]}
BY_CODE = {"key": "by-code", "prompt": "Chain?", "checks": [{"type": "contains", "text": "Oil"}]}


class Suite:
    def __init__(self, api):
        self.api = api
        self.id = api.suite(api.skill(skill_md(body="One.")), [JUDGED, BY_CODE])["id"]

    def run(self, body, **fields):
        skill = {"content": skill_md(body=body)}
        return self.api.run(kind="regression", skill=skill, cases=None, suite_id=self.id, **fields)

    def blamed(self):
        """For each case: the version at which it stopped passing, and the other causes."""
        return [
            (case["stopped_passing_at"], case["other_change"] and case["other_change"]["causes"])
            for case in self.api.ok("GET", f"/v1/suites/{self.id}/history")["cases"]
        ]


@pytest.fixture
def suite(api, simulator):
    simulator.script = script(Completion("Oil"), verdict(passed=[True]))
    suite = Suite(api)
    suite.first = suite.run("One.")
    return suite


@pytest.mark.parametrize("edit_is_to_blame", [False, True])
def test_regrading_the_reference_tells_a_new_judge_from_an_edit(
    api, simulator, suite, edit_is_to_blame
):
    def strict(call):
        return verdict(passed=[edit_is_to_blame and "Oil" in call.prompt])

    simulator.script = script(Completion("No"), strict)
    head = suite.run("Two.", judge=CLAUDE)
    found = api.ok("GET", f"/v1/comparisons?head={head['id']}")

    assert suite.blamed() == [(None, ["skill", "judge"]), (2, None)]
    assert [case["causes"] for case in found["cases"]] == [["skill", "judge"], ["skill"]]
    assert found["next_steps"] == head["report"]["next_steps"][:1]

    simulator.calls.clear()
    regraded = api.take(found["next_steps"][0])

    assert not any(is_model(call, GPT) for call in simulator.calls)
    assert found["next_steps"][0]["estimated_cost_usd"] == regraded["estimate"]["known_cost_usd"]
    assert suite.blamed()[0] == ((2, None) if edit_is_to_blame else (None, ["judge"]))
    again = api.ok("GET", f"/v1/comparisons?head={head['id']}&base={regraded['id']}")
    assert (again["attribution"], again["next_steps"]) == ("Only the skill changed.", [])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"models": [GEMINI]}, "model"),
        ({"models": [{"model": GEMINI, "label": GPT}]}, "model"),
        ({"models": [{"model": GPT, "client": "codex"}]}, "client"),
        ({"max_output_tokens": 100}, "settings"),
        ({"workspace": {"shell": False}}, "settings"),
        ({}, "prompts"),
    ],
)
def test_each_other_cause_is_named(simulator, suite, monkeypatch, fields, cause):
    if cause == "prompts":
        monkeypatch.setattr("skillgrid.planning.planner.VERSIONS", VERSIONS | {"generic": 99})
    simulator.script = script(Completion("No"), verdict(passed=[False]))

    head = suite.run("Two.", reference_run_id=suite.first["id"], **fields)

    assert head["report"]["comparison"]["causes"] == ["skill", cause]
    assert suite.blamed() == [(None, ["skill", cause])] * 2


def test_a_new_judge_on_the_same_version_is_not_flakiness_nor_hides_a_real_break(
    api, simulator, suite
):
    suite.run("Two.")
    simulator.script = script(Completion("Oil"), verdict(passed=[False]))
    head = suite.run("Two.", judge=CLAUDE)

    [judged, _] = api.ok("GET", f"/v1/suites/{suite.id}/history")["cases"]
    assert (suite.blamed()[0], judged["results"][-1]["flaky"]) == ((None, ["judge"]), False)
    assert head["report"]["comparison"]["attribution"].endswith("Only the judge changed.")

    suite.run("Three.")
    suite.run("Four.", judge=CLAUDE)
    assert suite.blamed()[0] == (3, None)


def test_a_fall_in_adherence_under_a_new_judge_is_put_down_to_it(api, simulator):
    base = api.run()
    simulator.script = script(fires, verdict(adherence=4))

    report = api.run(cases=probes(1), judge=CLAUDE, reference_run_id=base["id"])["report"]

    assert report["comparison"]["causes"] == ["judge"]
    assert "the judge changed since the reference" in report["headline"]


def test_the_regraded_reference_frees_ci_from_a_stricter_judge(api, simulator, suite):
    git = {"commit": "a" * 40, "on_default_branch": True}
    suite.run("One.", git=git)
    fields = {"judge": CLAUDE, "fail_on": "regression", "git": git, "diagnose": False}
    simulator.script = script(Completion("Oil"), verdict(passed=[False]))
    stuck = suite.run("One.", **fields)["report"]

    regraded = api.take(stuck["next_steps"][0])
    freed = suite.run("One.", **fields)

    assert stuck["reasons"][0]["code"] == "fails_on_both_versions"
    assert (freed["reference_run_id"], freed["report"]["result"]) == (regraded["id"], "passed")


def test_runs_with_no_case_in_common_blame_nothing(api):
    base = api.run(cases=probes(1))
    other = [{"prompt": "Oolong tea?", "should_trigger": True}]
    head = api.run(cases=other, skill={"content": skill_md(body="Edited.")})

    found = api.ok("GET", f"/v1/comparisons?base={base['id']}&head={head['id']}")

    assert found["attribution"] == "The runs have no case in common, so they show no change."
