"""From advisory to binding and back, on a clock that the tests move."""

import json
from datetime import timedelta

import pytest
import time_machine

from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.storage.columns import now
from tests.support.client import problem
from tests.support.samples import CLAUDE, GPT, check, skill_md
from tests.support.scripts import script

MINUTE = timedelta(minutes=1)
CHECKS = [check("contains", text="Oil")]


@pytest.fixture
def api_settings():
    return {"graduation_min_runs": 2}


@pytest.fixture
def clock():
    with time_machine.travel(now()) as traveller:
        yield traveller


class Project:
    def __init__(self, api, simulator, keys="a"):
        self.api, self.simulator = api, simulator
        cases = [{"key": key, "prompt": key, "checks": CHECKS} for key in keys]
        self.suite = api.suite(api.skill(skill_md()), cases)
        self.path = f"/v1/suites/{self.suite['id']}"

    def ci(self, times=1, reply=None, default=True, **fields):
        self.simulator.script = script(target=reply or Completion("Oil"))
        git = {"commit": "abc1234", "on_default_branch": default}
        request = {"kind": "conformance", "suite_id": self.suite["id"], "cases": None, "git": git}
        started = [self.api.start(**request | fields) for _ in range(times)]
        return [self.api.wait(run) for run in started][-1]

    def fail(self, review=None, **options):
        run = self.ci(reply=Completion("Grease"), **options)
        if review:
            self.review(run, review)
        return run

    def review(self, run, outcome, position=0):
        trial = self.api.trials(run)[position]
        self.api.ok("POST", f"/v1/trials/{trial['id']}/review", json={"outcome": outcome})

    @property
    def standing(self):
        return self.api.items(f"{self.path}/graduation")[0]

    @property
    def unmet(self):
        return [each["code"] for each in self.standing["unmet"]]

    def decide(self, action="graduate", keys="a", approver="release|team"):
        return self.api.post(
            f"{self.path}/{action}", json={"case_keys": list(keys), "approver": approver}
        )


def test_it_takes_enough_fresh_default_branch_runs_and_three_cases_at_a_time(api, simulator):
    project = Project(api, simulator, "abcd")
    project.ci()
    project.ci(default=False)
    project.ci(git=None)
    project.ci(reuse=True)
    faulty = project.ci(reply=Refusal(400))
    api.wait(api.ok("POST", f"/v1/runs/{faulty['id']}/retry"))

    assert (project.standing["advisory_runs"], project.standing["runs_needed"]) == (1, 1)
    assert "1 of 2" in problem(project.decide(), 409, "not_ready")

    project.ci()
    problem(project.decide(keys="abcd"), 422, "too_many_cases")
    problem(project.decide(approver=" "), 422, "invalid_request")
    decided = project.decide(keys="abc").json()

    assert (decided["patch"], [entry["sample_size"] for entry in decided["entries"]]) == (
        None,
        [2] * 3,
    )
    assert [case["advisory"] for case in api.items(f"{project.path}/cases")] == [False] * 3 + [None]
    assert project.fail()["report"]["result"] == "failed"
    api.ok("PATCH", f"{project.path}/cases/d", json={"checks": [check("contains", text="O")]})
    assert api.items(f"{project.path}/graduation")[3]["advisory_runs"] == 0


def test_a_failure_counts_as_its_review_says(serve, simulator):
    project = Project(
        serve(graduation_min_runs=1, graduation_max_false_positive_rate=0.25), simulator
    )
    project.ci()
    project.fail(review="failed")
    doubtful = project.fail()
    assert project.unmet == ["unreviewed_failures"]
    assert project.standing["window"]["false_positive_rate"]["value"] is None

    project.review(doubtful, "passed")
    assert "1 of 3 runs" in problem(project.decide(), 409, "not_ready")

    project.ci()
    assert project.decide().json()["entries"][0]["false_positive_rate"] == 0.25


@pytest.mark.both_databases
def test_a_case_that_does_not_say_is_advisory_only_if_its_runs_take_it_so(api, simulator):
    project = Project(api, simulator)
    assert (project.standing["advisory"], project.unmet) == (False, ["already_binding"])

    assert project.fail(kind="regression", git=None)["result"] == "failed"
    assert project.standing["advisory"] is False

    project.ci()
    project.ci(default=False, advisory=False)
    assert project.standing["advisory"] is True
    assert "advisory in CI alone" in project.standing["remark"]


def test_a_review_on_one_model_leaves_the_failure_on_another_open(api, simulator):
    project = Project(api, simulator)
    run = project.fail(review="failed", models=[GPT, CLAUDE])

    [left] = project.standing["window"]["unreviewed"]

    assert (left["target"], left["trial_ids"]) == (CLAUDE, [api.trials(run)[1]["id"]])
    assert "unreviewed_failures" in project.unmet
    project.review(run, "passed", position=1)
    window = project.standing["window"]
    assert (window["unreviewed_run_ids"], window["false_positives"]) == ([], 1)


def test_a_review_in_a_retry_counts_once_and_for_the_run_that_ci_made(api, simulator):
    project = Project(api, simulator, "ab")
    run = project.ci(reply=lambda call: Refusal(400) if call.prompt == "b" else Completion("No"))
    retry = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/retry"))

    project.review(retry, "passed")

    window = project.standing["window"]
    assert (window["graded_runs"], window["false_positives"], window["unreviewed"]) == (1, 1, [])


@pytest.mark.both_databases
def test_the_window_is_seven_days_and_an_empty_one_has_no_rate(api, simulator, clock):
    project = Project(api, simulator)
    project.fail(review="passed")
    clock.shift(timedelta(days=1))
    project.ci()

    clock.shift(timedelta(days=6) - MINUTE)
    assert project.unmet == ["false_positive_rate"]
    clock.shift(2 * MINUTE)
    assert (project.unmet, project.standing["ready"]) == ([], True)
    clock.shift(timedelta(days=1))
    assert (project.unmet, project.standing["window"]["false_positive_rate"]["value"]) == (
        ["empty_window"],
        None,
    )


def test_a_false_positive_on_any_branch_soon_after_calls_for_a_rollback(api, simulator, clock):
    project = Project(api, simulator)
    project.ci(2)
    project.decide()
    project.ci()
    clock.shift(timedelta(days=14) - MINUTE)
    assert project.standing["rollback_due"] is False

    project.fail(review="passed", default=False)

    assert project.standing["rollback_due"] is True
    assert project.standing["window"]["graded_runs"] == 2


@pytest.mark.both_databases
def test_a_rollback_starts_the_count_again_and_both_are_logged(api, simulator):
    project = Project(api, simulator)
    project.ci(2)
    problem(project.decide("rollback"), 409, "already_advisory")
    project.decide()
    project.fail(review="passed")

    assert project.decide("rollback").status_code == 201

    assert (project.standing["advisory"], project.standing["advisory_runs"]) == (True, 0)
    api.ok("DELETE", project.path)
    assert [entry["action"] for entry in api.items("/v1/audit")] == ["rollback", "graduate"]
    log = api.get("/v1/audit/export").text
    assert "| graduate | tea-timer | a | 2 simulated runs | 0 (0.0%) | release\\|team |" in log
    assert "| rollback | tea-timer | a | 1 simulated run | 1 (100.0%) |" in log


@pytest.mark.both_databases
def test_a_file_owns_its_cases_and_gets_a_patch(api, simulator):
    project = Project(api, simulator)
    file = json.dumps([{"id": "a", "prompt": "a", "advisory": True, "checks": CHECKS}], indent=1)
    route = f"/v1/skills/{project.suite['skill_id']}/suites/import"
    api.ok("POST", route, content=file, params={"path": "evals/x.json", "name": "probes"})
    project.ci(2)

    patch = project.decide().json()["patch"]

    assert patch.startswith("--- a/evals/x.json\n+++ b/evals/x.json\n")
    assert '-  "advisory": true,\n+  "advisory": false,\n' in patch
    assert project.standing["advisory"] is True
