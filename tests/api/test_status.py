"""Where each skill stands: what has changed, how it last did, and what to do next."""

import pytest
import sqlalchemy

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually, problem
from tests.support.samples import CLAUDE, GPT, skill_md, varied_probes
from tests.support.scripts import is_model, script


def case(key, **fields):
    checks = [{"type": "contains", "text": f"<{key}>"}]
    return {"key": key, "prompt": f"About {key}", "checks": checks, **fields}


def recites(call):
    """So a case passes just when the skill's body has its key, but Claude never says <b>."""
    return Completion(call.system.replace("<b>", "") if is_model(call, CLAUDE) else call.system)


@pytest.fixture
def suite(api, simulator):
    simulator.script = script(recites)
    return api.suite(api.skill(skill_md(body="<a> <b>")), [case("a"), case("b")])


def run(api, suite, **fields):
    defaults = {"kind": "regression", "skill": None, "cases": None, "diagnose": False}
    return api.run(**(defaults | fields), suite_id=suite["id"])


def row_of(api):
    [row] = api.items("/v1/status", slug="tea-timer")
    return row


def state(api):
    row = row_of(api)
    return row["skill_changed"], row["cases_changed"], row["next_action"]["code"]


@pytest.mark.both_databases
def test_each_model_has_its_own_result_and_one_case_alone_hides_no_failure(api, suite):
    both = run(api, suite, models=[GPT, CLAUDE])
    alone = run(api, suite, models=[CLAUDE], case_keys=["a"])

    row = row_of(api)

    claude, gpt = row["results"]
    assert (claude["model"], claude["result"], claude["simulated"]) == (CLAUDE, "failed", True)
    assert claude["cells"] == {"passed": 1, "failed": 1, "ungraded": 0}
    assert claude["cell_pass_rate"]["shown"] == {
        "value": "50%",
        "interval": "1% to 99%",
        "basis": "n = 2",
    }
    assert claude["run_ids"] == [both["id"], alone["id"]]
    assert (gpt["model"], gpt["result"], gpt["run_ids"]) == (GPT, "passed", [both["id"]])
    assert row["next_action"]["command"] == f"skillgrid show {both['id']}"
    assert (row["version"], row["cases"], row["suites"]) == (1, 2, 1)
    assert row["listed_tokens"] > row["loaded_tokens"] > 0


def test_a_change_shows_until_it_is_tested_or_undone(api, suite):
    assert state(api) == (None, None, "never_tested")
    run(api, suite)
    assert state(api) == (False, False, "only_simulated")

    api.skill(skill_md(body="<a>"))
    assert state(api) == (True, False, "skill_changed")
    assert row_of(api)["next_action"]["command"] == f"skillgrid run FOLDER -m {GPT}"
    again = api.take(row_of(api)["next_action"])
    assert state(api) == (False, False, "failed")
    assert [row_of(api)["next_action"]["run_id"]] == again["run_ids"]
    assert row_of(api)["results"][0]["regressed"] == ["b"]
    api.skill(skill_md(body="<a> <b>"))
    assert state(api) == (False, False, "only_simulated")

    edited = case("b", prompt="Reworded")
    for cases in ([case("a")], [case("a"), case("b"), case("c")], [case("a"), edited]):
        api.ok("PATCH", f"/v1/suites/{suite['id']}", json={"cases": cases})
        assert state(api) == (False, True, "cases_changed")
    run(api, suite, case_keys=["b"])
    assert state(api) == (False, False, "only_simulated")


def test_a_case_that_a_run_fills_in_has_not_changed(api, suite):
    cases = [case("a", expected_skill="tea-timer"), case("b", missing_files=["menu.csv"])]
    api.ok("PATCH", f"/v1/suites/{suite['id']}", json={"cases": cases})

    run(api, suite, arms=["discover"])

    assert row_of(api)["cases_changed"] is False


def test_a_run_that_was_cancelled_or_met_only_faults_is_no_result(api, simulator, suite):
    passed = run(api, suite)
    simulator.script = script(Refusal(401))
    refused = run(api, suite)
    simulator.script = script(
        lambda call: Completion("<a>", delay_seconds=0 if call.prompt == "About a" else 30)
    )
    slow = api.start(kind="regression", skill=None, cases=None, suite_id=suite["id"])
    eventually(lambda: api.now(slow)["progress"]["passed"])
    api.ok("POST", f"/v1/runs/{slow['id']}/cancel")

    assert (refused["progress"]["ungraded"], api.wait(slow)["status"]) == (2, "cancelled")
    assert [each["run_ids"] for each in row_of(api)["results"]] == [[passed["id"]]]


def test_a_jobs_steps_are_no_result(api, simulator):
    simulator.script = default_script
    suite = api.suite(api.skill(skill_md()), varied_probes())

    job = api.ok("POST", f"/v1/suites/{suite['id']}/optimize", json={"models": [GPT], "repeats": 1})
    eventually(lambda: api.items("/v1/runs", job_id=job["id"], status="completed"))

    assert row_of(api)["results"] == []
    api.post(f"/v1/jobs/{job['id']}/cancel")
    api.wait_for_job(job)


@pytest.mark.both_databases
def test_what_is_on_disk_is_judged_with_a_read_token_and_not_stored(api, suite, sign_in):
    [first] = api.items(f"/v1/skills/{suite['skill_id']}/versions")
    api.skill(skill_md(body="Later"))
    reader, stranger = sign_in(api, scope="read"), sign_in(api, "theirs", scope="read")
    skills = [
        {"slug": "tea-timer", "digest": first["digest"]},
        {"slug": "tea-timer", "digest": "0" * 64, "path": "-my tea; ls"},
        {"slug": "tea-timer", "digest": first["digest"], "type": "prompt"},
    ]

    rows = reader.ok("POST", "/v1/status", json={"skills": skills})["skills"]

    stored_as = [(row["skill_id"], row["version"]) for row in rows]
    assert stored_as == [(suite["skill_id"], 1), (suite["skill_id"], None), (None, None)]
    assert rows[1]["next_action"]["command"] == "skillgrid generate './-my tea; ls'"
    assert [skill["version"] for skill in reader.items("/v1/skills")] == [2]
    theirs = stranger.ok("POST", "/v1/status", json={"skills": skills[:1]})
    assert theirs["skills"][0]["skill_id"] is None
    assert stranger.items("/v1/status") == []
    too_many = reader.post("/v1/status", json={"skills": skills[:1] * 501})
    assert "500" in problem(too_many, 422, "invalid_request")


def test_more_skills_take_no_more_queries(api):
    api.ok("POST", "/v1/skills", json={"content": "Be brief.", "filename": "brief.prompt.md"})
    for number in range(3):
        api.suite(api.skill(skill_md(f"skill-{number}")), [case("a")])
    queries = []

    def note(_connection, _cursor, statement, *_):
        if "skill_id" in statement or "version_id" in statement:
            queries.append(statement)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
    try:
        first = api.ok("GET", "/v1/status", params={"limit": 1})
        for_one = len(queries)
        rest = api.items("/v1/status", cursor=first["next_cursor"])
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)

    assert [row["slug"] for row in rest] == ["skill-1", "skill-0", "brief"]
    assert rest[-1]["listed_tokens"] is None
    assert len(queries) == 2 * for_one > 0
