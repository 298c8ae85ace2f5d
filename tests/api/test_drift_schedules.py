"""Has the same skill got worse? A schedule sets each run against its own stored trials."""

from dataclasses import replace

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes, problem
from tests.support.samples import CHEAPEST, GPT, JUDGE, MODELS, probes, run_request, skill_md
from tests.support.scripts import approves, dormant, script, verdict

CASES = [
    {"key": key, "prompt": key, "checks": [{"type": "contains", "text": "right"}]} for key in "abcd"
]


def failing(keys="", **changes):
    return script(lambda call: Completion("wrong" if call.prompt in keys else "right"), **changes)


class Nightly:
    def __init__(self, api, simulator, **batch):
        self._api, self._simulator = api, simulator
        body = {"cron": "0 3 * * *", "budget_usd": 20, "batch": batch}
        self.path = f"/v1/schedules/{api.ok('POST', '/v1/schedules', json=body)['id']}"

    def fire_all(self, reply_to):
        self._simulator.script = reply_to
        batch = self._api.ok("POST", f"{self.path}/fire")
        list(self._api.follow(batch))
        return [self._api.now({"id": run_id}) for run_id in batch["run_ids"]]

    def fire(self, reply_to):
        [run] = self.fire_all(reply_to)
        return run

    def standing(self):
        """The drift of its one suite, which the schedule must sum up alike."""
        [suite] = self._api.items(f"{self.path}/drift")
        [listed] = self._api.items("/v1/schedules")
        assert listed["drift_status"] == suite["status"]
        return suite


@pytest.fixture
def api_settings():
    return {"max_retries": 0}


@pytest.fixture
def skill(api):
    stored = api.skill(skill_md())
    return stored | {"suite_id": api.suite(stored, CASES)["id"]}


@pytest.fixture
def nightly(api, simulator, skill):
    return Nightly(api, simulator, skills=["tea-timer"], models=[GPT], reuse=True, diagnose=False)


def status(run):
    return run["report"]["drift"]["status"]


@pytest.mark.both_databases
def test_drift_after_one_good_run_is_reported_with_its_cause_until_it_is_accepted(
    api, nightly, receiver
):
    hook = api.ok(
        "POST", "/v1/webhooks", json={"url": receiver.url, "events": ["schedule.drifted"]}
    )
    first = nightly.fire(failing(reported_model="gpt-april"))

    second = nightly.fire(failing("abc", reported_model="gpt-may"))
    third = nightly.fire(failing("abc", reported_model="gpt-may"))

    assert (status(first), first["reference_run_id"], first["progress"]["total"]) == (
        "baseline",
        None,
        4,
    )
    for run in (second, third):
        report = run["report"]
        assert (run["result"], codes(report["reasons"])) == ("failed", ["drift"])
        assert run["reference_run_id"] == first["id"]
        assert report["drift"]["changes"] == [
            {
                "condition": "reported_model",
                "target": GPT,
                "before": ["gpt-april"],
                "after": ["gpt-may"],
            }
        ]
    trials = api.trials(second)
    assert not any(trial["reused_from"] for trial in trials)
    assert {(t["case_key"], t["side"]) for t in trials if t["side"]} == {(k, "head") for k in "abc"}
    message = receiver.wait_for(2).verified(hook["secret"])
    [drifted] = message["data"]["runs"]
    assert (message["type"], message["data"]["simulated"]) == ("schedule.drifted", True)
    assert {fall["case_key"] for fall in drifted["falls"]} == set("abc")
    assert "changed from gpt-april to gpt-may" in drifted["drift"]["explanation"]
    firings = api.items(f"{nightly.path}/firings")
    assert [each["drifted_run_ids"] for each in firings] == [[third["id"]], [second["id"]], []]
    assert [each["outcome"] for each in firings] == ["failed", "failed", "passed"]
    suite = nightly.standing()
    assert (suite["status"], suite["can_accept"], suite["accepted"]) == ("drifted", True, False)
    assert (suite["run_id"], suite["since"]) == (third["id"], second["created_at"])
    assert suite["prompts"] == {key: key for key in "abc"}
    assert [run["pass_rates"][GPT]["value"] for run in suite["history"]] == [1, 0.25, 0.25]

    [accept] = (s["request"] for s in third["report"]["next_steps"] if s["code"] == "accept_drift")
    assert api.ok("POST", accept["path"], json=accept["body"]) == {"run_ids": [third["id"]]}
    problem(api.post(f"{nightly.path}/accept"), 409, "no_drift")
    suite = nightly.standing()
    assert (suite["status"], suite["can_accept"], suite["accepted"]) == ("baseline", False, True)
    fourth = nightly.fire(failing("abc"))
    assert (fourth["result"], fourth["reference_run_id"]) == ("passed", third["id"])
    assert "no drift found; 1 of 4 passed" in fourth["report"]["headline"]
    assert len(receiver.received) == 2


def test_a_stubborn_case_and_an_outage_are_not_drift_and_drift_can_end(api, nightly):
    down = script(Refusal(500))
    lost = nightly.fire(down)
    first, outage, steady = map(nightly.fire, (failing("d"), down, failing("d")))
    api.ok("DELETE", f"/v1/runs/{first['id']}")
    drifted, mended = nightly.fire(failing("abcd")), nightly.fire(failing("d"))

    assert [(status(run), run["result"]) for run in (lost, outage, steady, drifted, mended)] == [
        ("untested", "inconclusive"),
        ("untested", "inconclusive"),
        ("steady", "passed"),
        ("drifted", "failed"),
        ("steady", "passed"),
    ]
    assert (status(first), steady["reference_run_id"]) == ("baseline", first["id"])
    assert steady["report"]["regression"]["extra_trials"] == 0
    assert {fall["case_key"] for fall in drifted["report"]["regression"]["falls"]} == set("abc")


def test_a_bad_night_that_proves_nothing_does_not_become_the_reference(nightly):
    first, second, third = map(nightly.fire, (failing(), failing("a"), failing("a")))
    nightly.fire(script(Refusal(500)))

    # A night of faults clears nothing.
    assert [nightly.standing()[name] for name in ("run_id", "status")] == [third["id"], "suspected"]
    for run in (second, third):
        assert (status(run), run["result"]) == ("suspected", "inconclusive")
        assert run["reference_run_id"] == first["id"]
        assert codes(run["report"]["next_steps"]) == ["compare", "accept_drift"]


def test_an_edit_gets_the_ordinary_gate_and_is_no_baseline_until_it_passes(api, nightly):
    harmed = script(
        lambda call: Completion("no" if "Edit" in call.system + call.prompt else "right")
    )
    first = nightly.fire(harmed)
    api.skill(skill_md(body="Edited."))

    edited, again = nightly.fire(harmed), nightly.fire(harmed)
    api.skill(skill_md())
    undone = nightly.fire(harmed)
    assert [run["run_id"] for run in nightly.standing()["history"]] == [first["id"], undone["id"]]
    api.skill(skill_md(body="Harmless."))
    harmless = nightly.fire(harmed)

    for run in (edited, again):
        assert (status(run), run["reference_run_id"]) == ("edited", first["id"])
        assert codes(run["report"]["reasons"])[0] == "confirmed_regression"
    assert {trial["side"] for trial in api.trials(edited)} == {None, "base", "head"}
    assert (status(undone), undone["report"]["drift"]["earlier_runs"]) == ("steady", 1)
    assert (status(harmless), harmless["result"]) == ("baseline", "passed")


def test_a_deleted_skill_stops_no_other_and_a_conformance_suite_binds(api, simulator, skill):
    gone = api.skill(skill_md("gone"))
    nightly = Nightly(
        api, simulator, skills=["tea-timer", "gone"], models=[GPT], kind="conformance"
    )
    api.ok("DELETE", f"/v1/skills/{gone['id']}")

    run = nightly.fire(failing("a"))

    assert (status(run), run["result"]) == ("baseline", "failed")
    assert codes(api.now({"id": run["batch_id"]})["skipped"]) == ["skill_not_found"]


def test_an_edited_case_starts_afresh_and_the_others_keep_their_past(api, nightly, skill):
    nightly.fire(failing())
    harder = {**CASES[3], "checks": [{"type": "contains", "text": "never"}]}
    api.ok("PATCH", f"/v1/suites/{skill['suite_id']}", json={"cases": [*CASES[:3], harder]})

    report = nightly.fire(failing("abc"))["report"]

    assert codes(report["reasons"]) == ["drift", "new_failure"]
    assert {fall["case_key"] for fall in report["regression"]["falls"]} == set("abc")


def test_a_retry_finishes_a_proof_that_faults_cut_short(api, simulator, nightly):
    nightly.fire(failing())
    calls = len(simulator.calls) + len(CASES)
    cut_short = nightly.fire(
        lambda call: failing("abc")(call) if len(simulator.calls) <= calls else Refusal(500)
    )
    simulator.script = failing("abc")

    retried = api.wait(api.ok("POST", f"/v1/runs/{cut_short['id']}/retry"))

    assert (status(cut_short), cut_short["result"]) == ("untested", "inconclusive")
    assert (status(retried), retried["schedule_id"]) == ("drifted", None)
    rounds = api.post(f"/v1/runs/{cut_short['id']}/retry", json={"until_decided": True})
    assert "not for drift" in problem(rounds, 422, "invalid_request")


def test_a_new_judge_is_named_and_content_in_a_schedule_undoes_no_edit(api, simulator):
    def batch(judge):
        return {"runs": [run_request(cases=probes(4), judge=judge, diagnose=False)]}

    nightly = Nightly(api, simulator, **batch(JUDGE))
    nightly.fire(script(judge=lambda call: replace(approves(call), reported_model="kind")))
    edited = api.skill(skill_md(body="Edited."))
    api.ok("PATCH", nightly.path, json={"batch": batch(CHEAPEST)})

    run = nightly.fire(script(judge=replace(verdict(2), reported_model="harsh")))

    assert (status(run), run["version"]) == ("drifted", 1)
    assert [
        (c["condition"], *c["before"], *c["after"]) for c in run["report"]["drift"]["changes"]
    ] == [
        ("judge", JUDGE, CHEAPEST),
        ("reported_judge", "kind", "harsh"),
    ]
    assert api.ok("GET", f"/v1/skills/{edited['id']}")["version"] == 2


def test_runs_of_one_skill_each_follow_their_own_and_share_the_allowance(api, simulator):
    runs = [
        run_request(kind="regression", cases=CASES, diagnose=False, max_output_tokens=tokens)
        for tokens in (100, 200)
    ]
    nightly = Nightly(api, simulator, runs=runs)

    first, second = nightly.fire_all(failing()), nightly.fire_all(failing())

    assert [run["reference_run_id"] for run in second] == [run["id"] for run in first]
    assert second[0]["report"]["drift"]["allowance"] == {
        "firings_per_month": 31,
        "runs_per_firing": 2,
    }


def test_each_provider_s_reported_model_is_on_its_trials(api, simulator):
    simulator.script = script(dormant, reported_model="snapshot\n7")

    trials = api.trials(api.run(models=MODELS, cases=probes(0, 1), diagnose=False))

    assert [trial["reported_model"] for trial in trials] == ["snapshot 7"] * len(MODELS)
