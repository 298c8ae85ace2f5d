"""Pruning: what goes, what stays, and how little a trial takes to begin with."""

import asyncio
import json
import random
import sqlite3
from base64 import b85encode
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import Engine, event

from skillgrid.retention.expiry import find_expired
from skillgrid.retention.pruning import prune as prune_project
from skillgrid.simulator.exchange import Completion, Refusal
from skillgrid.storage.columns import now
from tests.stored.test_releases import read
from tests.support.client import eventually, problem
from tests.support.samples import GPT, JUDGE, SECRET_KEY, check, skill_md
from tests.support.scripts import agent, script, writes

CASES = [{"key": "a", "prompt": "Tea?", "checks": [check("contains", text="Oil")]}]
LONG_ANSWER = "Oil " + b85encode(random.Random(0).randbytes(80_000)).decode()
PARTS = ("events", "journals", "deliveries", "results", "files")


def prune(api, **ages):
    """Prune, and check that a dry run had said the same and removed nothing."""
    body = {f"keep_{name}_days": days for name, days in ages.items()}
    said = api.ok("POST", "/v1/prune", json=body)
    done = api.ok("POST", "/v1/prune", json=body | {"dry_run": False, "as_of": said["as_of"]})
    assert done | {"dry_run": True, "freed_bytes": None} == said
    return done


def counts(report):
    return {part: report[part]["count"] for part in PARTS if report[part]["count"]}


def types(api, run, after=None):
    return [each["type"] for each in api.follow(run, after)]


def regression(api, **fields):
    return api.run(**{"kind": "regression", "cases": CASES, "diagnose": False} | fields)


@pytest.fixture(autouse=True)
def _oily_answers(simulator):
    simulator.script = script(Completion("Oil"))


@pytest.mark.both_databases
def test_events_and_deliveries_go_and_the_result_stays(api, receiver):
    webhook = api.ok("POST", "/v1/webhooks", json={"url": receiver.url})
    deliveries = f"/v1/webhooks/{webhook['id']}/deliveries"
    run = regression(api)
    eventually(lambda: not api.items(deliveries, status="pending"))
    before = api.trials(run), api.cells(run), api.items("/v1/usage")

    assert counts(prune(api)) == {}
    assert counts(prune(api, events=0, deliveries=0)) == {"events": 3, "deliveries": 1}

    assert types(api, run) == ["run.started", "run.scored", "run.diagnosed", "run.finished"]
    assert types(api, run, after=2) == ["run.scored", "run.diagnosed", "run.finished"]
    assert api.items(deliveries) == []
    assert (api.now(run), api.trials(run), api.cells(run), api.items("/v1/usage")) == (run, *before)


@pytest.mark.both_databases
def test_old_results_go_but_for_references_pins_reviews_and_the_bill(api):
    suite = api.suite(api.skill(skill_md()), CASES)
    of_suite = {"cases": None, "suite_id": suite["id"]}
    named, reviewed, pinned = (regression(api) for _ in range(3))
    plain = regression(api, reference_run_id=named["id"])
    first, second, last = (regression(api, **of_suite) for _ in range(3))
    review = f"/v1/trials/{api.trials(reviewed)[0]['id']}/review"
    api.ok("POST", review, json={"outcome": "failed"})
    other_suite = api.suite({"id": suite["skill_id"]}, name="other")
    api.ok("PATCH", f"/v1/suites/{other_suite['id']}", json={"pinned_run_id": pinned["id"]})
    usage = api.items("/v1/usage")

    report = prune(api, results=0)

    assert report["result_ids"] == [plain["id"], first["id"]]
    assert report["kept"] == {"pinned": 1, "reviewed": 1, "reference": 2, "needed": 1}
    assert "histories lose 2 runs" in report["warnings"][0]
    problem(api.get(f"/v1/runs/{first['id']}"), 404, "run_not_found")
    assert api.estimate(kind="regression", **of_suite)["reference_run_id"] == last["id"]
    assert api.now(last)["reference_run_id"] == api.now(second)["id"]
    assert api.items("/v1/usage") == usage
    assert counts(prune(api, results=0)) == {}


@pytest.mark.both_databases
def test_a_batch_and_a_job_go_whole_with_the_files_that_nothing_else_has(api, simulator):
    simulator.script = script(agent(writes("own", "Own"), writes("shared", "Same"), answer="Oil"))
    suite = api.suite(api.skill(skill_md()), CASES)
    request = {"kind": "artifact", "skill": {"id": suite["skill_id"]}, "cases": CASES}
    batch = api.batch(runs=[request | {"models": [GPT], "judge": JUDGE}])
    job = api.job("/v1/judges/check", model=JUDGE, max_calls=1)
    simulator.script = script(agent(writes("shared", "Same"), answer="Oil"))
    [trial] = api.trials(regression(api, kind="artifact"))

    report = prune(api, results=0)

    assert report["result_ids"] == [batch["id"], *batch["run_ids"], job["id"]]
    assert counts(report) == {"results": 3, "files": 1}
    assert api.get(f"/v1/trials/{trial['id']}/files/shared").text == "Same"


def test_work_under_way_keeps_its_events_and_the_run_that_it_retries(api, simulator):
    simulator.script = script(Refusal(400))
    failed = regression(api)
    simulator.script = script(Completion("Oil"), delay_seconds=60)
    retry = api.ok("POST", f"/v1/runs/{failed['id']}/retry")
    eventually(lambda: api.trials(retry))

    report = prune(api, events=0, results=0)

    assert (counts(report), report["kept"]) == ({"events": 2}, {"needed": 1})
    api.ok("POST", f"/v1/runs/{retry['id']}/cancel")
    assert "trial.started" in types(api, retry)


def test_a_run_that_is_pinned_during_a_prune_stays(api, monkeypatch):
    async def find_and_then_pin(*arguments):
        expiry = await find_expired(*arguments)
        await asyncio.to_thread(api.ok, "PATCH", suite_path, json={"pinned_run_id": pinned["id"]})
        return expiry

    old, pinned, _ = (regression(api) for _ in range(3))
    suite_path = f"/v1/suites/{api.suite({'id': old['skill_id']})['id']}"
    monkeypatch.setattr("skillgrid.retention.pruning.find_expired", find_and_then_pin)

    report = api.ok("POST", "/v1/prune", json={"keep_results_days": 0, "dry_run": False})

    assert (report["result_ids"], counts(report)) == ([old["id"]], {"results": 1})
    assert api.now(pinned) == pinned


def test_a_long_answer_is_stored_once_and_the_file_shrinks_when_it_goes(serve, simulator, tmp_path):
    def pages():
        with closing(sqlite3.connect(tmp_path / "data/skillgrid.db")) as database:
            return database.execute("PRAGMA page_count").fetchone()[0]

    api = serve()
    empty = pages()
    simulator.script = script(Completion(LONG_ANSWER))
    [trial] = api.trials(regression(api))
    detail, full = api.ok("GET", f"/v1/trials/{trial['id']}"), pages()
    simulator.script = script(Completion("Oil"))
    regression(api)

    assert trial["output"] == detail["transcript"][-1]["content"] == LONG_ANSWER
    assert (full - empty) * 4096 < 1.3 * len(LONG_ANSWER)
    assert prune(api, results=0)["freed_bytes"] > 0
    assert (full - pages()) * 4096 > 0.5 * len(LONG_ANSWER)


def test_a_reply_that_is_stored_with_its_trial_never_reaches_the_journal(api, simulator):
    def note(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO replies"):
            inserts.append(statement)

    inserts = []
    event.listen(Engine, "before_cursor_execute", note)
    try:
        # The delay lets the writer fall idle, as it does between real calls.
        simulator.script = script(Completion("Oil"), delay_seconds=0.06)
        regression(api, cases=[CASES[0] | {"follow_ups": ["And then?"]}])
    finally:
        event.remove(Engine, "before_cursor_execute", note)

    assert len(inserts) == 1, "only the first of the two replies had to wait for its trial"


def test_the_server_prunes_by_itself_and_keeps_journals_only_if_told_to(serve):
    api = serve(keep_events_days=0, keep_journals_days=1, prune_interval_seconds=0.1)

    run = regression(api)

    eventually(lambda: "trial.started" not in types(api, run))
    assert counts(prune(api, journals=0)) == {"journals": 1}


def test_a_file_from_the_first_release_is_pruned_only_when_asked_and_then_shrinks(
    serve, tmp_path, monkeypatch
):
    async def only_note(*arguments, dry_run):
        reports.append(await prune_project(*arguments, dry_run=True))

    reports, file = [], tmp_path / "data/skillgrid.db"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(read("0.1.0", "sqlite.db"))
    stored = json.loads(read("0.1.0", "sqlite.json"))
    monkeypatch.setattr("skillgrid.retention.clock.prune", only_note)
    monkeypatch.setattr("skillgrid.retention.clock.now", lambda: now() + timedelta(days=400))
    api = serve(secret_keys=SECRET_KEY, server_key_projects="default", prune_interval_seconds=0.1)
    api.headers.update(stored["headers"])
    list(api.follow({"id": stored["halfway"]}))
    eventually(lambda: reports)
    before = file.stat().st_size

    assert all(report.total.count == 0 for report in reports)
    assert counts(prune(api, events=0, results=0)).keys() >= {"events", "results"}
    assert file.stat().st_size < before


def test_an_admin_prunes_only_their_own_project(api, sign_in):
    run = regression(api)
    ours, theirs = sign_in(api), sign_in(api, "theirs")

    assert counts(prune(theirs, events=0, results=0)) == {}
    assert "trial.started" in types(ours, run)


@pytest.mark.parametrize(
    "body", [{"keep_results_days": -1}, {"dry_run": "no"}, {"as_of": "0001-01-01T00:00:00Z"}]
)
def test_a_doubtful_request_is_refused(api, body):
    problem(api.post("/v1/prune", json=body), 422, "invalid_request")


def test_the_command_lists_first_and_removes_only_after_a_yes(api, skillgrid, monkeypatch):
    run, command = regression(api), ["prune", "--keep-events-days", "0"]
    shown = skillgrid("show", run["id"]).stdout

    for flags in ([], ["--dry-run", "--yes"]):
        assert "Nothing was removed" in skillgrid(*command, *flags).stdout
    monkeypatch.setattr("skillgrid.cli.commands.prune.can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda: "n")
    declined = skillgrid(*command).stdout
    assert declined.index("Events of trials") < declined.index("Remove it for good?")
    report = json.loads(skillgrid(*command, "--yes", "--json").stdout)

    assert (report["dry_run"], counts(report)) == (False, {"events": 3})
    assert skillgrid("show", run["id"]).stdout == shown
