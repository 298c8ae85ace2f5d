"""What each release stored still opens whole, and what it named is still there."""

import json
import lzma
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from skillgrid.client import Client, Event, transport
from skillgrid.client.replies import read_event, read_reply
from skillgrid.kit.terms import JobType, KindName, RunStatus
from skillgrid.simulator.default_script import default_script
from tests.stored.names import public_names
from tests.support import postgres
from tests.support.later import NEW_FIELD, disguise
from tests.support.samples import SECRET_KEY, write_skill

RELEASES = sorted(folder.name for folder in Path(__file__).parent.glob("[0-9]*"))

# What is stored grows older by the day, and none of it may be pruned.
REOPENED = {
    "secret_keys": SECRET_KEY,
    "server_key_projects": "default",
    "prune_interval_seconds": 0,
}


def token_of(api):
    return api.headers["Authorization"].removeprefix("Bearer ")


def read(release, name):
    return lzma.decompress((Path(__file__).with_name(release) / f"{name}.xz").read_bytes())


def within(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [within(*pair) for pair in zip(now, then, strict=True)]
    return now


def listed(replies, path):
    """Return the items of a list, whatever query the release read it with. Steps are left out."""
    pages = [key for key in replies if key.partition("?")[0] == path and "job_id" not in key]
    return [item for key in pages for item in replies[key]["items"]]


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, release, tmp_path):
    if request.param == "sqlite":
        (tmp_path / "data").mkdir()
        (tmp_path / "data/skillgrid.db").write_bytes(read(release, "sqlite.db"))
        return None
    url = request.getfixturevalue("postgres_url")
    psql = [request.getfixturevalue("postgres_binaries") / "psql", "-qv", "ON_ERROR_STOP=1", url]
    subprocess.run(psql, input=read(release, "postgres.sql"), check=True, capture_output=True)
    return url


@pytest.fixture
def stored(release, database_url):
    return json.loads(read(release, "postgres.json" if database_url else "sqlite.json"))


@pytest.fixture
def reopen(serve, stored):
    def start(**options):
        api = serve(**REOPENED, **options)
        api.headers.update(stored["headers"])
        return api

    return start


def test_everything_reads_as_it_did(reopen, stored, database_url):
    api = reopen(worker=False)

    for path, then in stored["replies"].items():
        assert within(api.ok("GET", path), then) == then, path
    ended = [run for run in api.items("/v1/runs") if run["finished_at"]]
    with Client(str(api.base_url), token_of(api)) as client:
        sorts = {(run["kind"], run["status"]): run for run in ended}
        for work in [*sorts.values(), *api.items("/v1/batches")[:1]]:
            assert list(client.follow(work["id"]))[-1].status == work["status"]
    # Every format is made of the same rows, so one database is enough for them all.
    formats = ["bundle"] if database_url else ["markdown", "html", "csv", "junit", "bundle"]
    for run in {run["kind"]: run for run in ended}.values():
        for name in formats:
            assert api.get(f"/v1/runs/{run['id']}/export?format={name}").is_success
    [trial] = api.trials(api.items("/v1/runs", kind="artifact")[-1])
    assert api.get(f"/v1/trials/{trial['id']}/files/brief.md").text == "80 °C"


def test_work_goes_on_from_it(reopen, stored, simulator, receiver):
    api = reopen(webhook_allow_private=True)

    assert api.wait({"id": stored["halfway"]})["report"]["result"] == "passed"
    assert len(simulator.calls) == 1, "only the verdict was left to buy"

    webhook = f"/v1/webhooks/{stored['webhook']['id']}"
    api.ok("PATCH", webhook, json={"url": receiver.url, "enabled": True})
    earlier = api.items("/v1/runs", kind="regression")[-1]
    later = api.run(kind="regression", skill=None, cases=None, suite_id=earlier["suite_id"])
    assert api.ok("GET", f"/v1/comparisons?base={earlier['id']}&head={later['id']}")["n"] == 4
    assert api.wait(api.ok("POST", f"/v1/runs/{earlier['id']}/regrade"))["progress"]["passed"] == 2
    assert receiver.wait_for(1).verified(stored["webhook"]["secret"])["type"] == "run.completed"
    assert [model["name"] for model in api.items("/v1/models", connection="lab")] == ["lab/m"]


def test_a_job_that_it_left_queued_is_carried_out(
    reopen, stored, database_url, simulator, tmp_path
):
    [job] = [job for job in listed(stored["replies"], "/v1/jobs") if job["type"] == "improve"]
    queue_again = (
        "UPDATE runs SET status = 'queued', finished_at = NULL, job_result = NULL"
        f" WHERE id = '{job['id']}'; DELETE FROM calls WHERE run_id = '{job['id']}'"
    )
    if database_url:
        postgres.execute(database_url, queue_again)
    else:
        with closing(sqlite3.connect(tmp_path / "data/skillgrid.db")) as database:
            database.executescript(queue_again)
    simulator.script = default_script

    again = reopen().wait_for_job(job)

    assert (again["status"], again["error"]) == ("completed", None)
    assert again["finished_at"] > job["finished_at"]
    suggestions = job["result"]["suggestions"]
    assert within(again["result"]["suggestions"], suggestions) == suggestions != []


@pytest.mark.parametrize(("release", "database_url"), [(RELEASES[-1], "sqlite")], indirect=True)
def test_the_command_line_shows_it_all_as_a_later_server_might_send_it(
    reopen, skillgrid, monkeypatch, tmp_path
):
    api = reopen(worker=False)
    monkeypatch.setenv("SKILLGRID_TOKEN", token_of(api))
    runs = [run for run in api.items("/v1/runs") if run["report"]]
    jobs = {job["type"]: job["id"] for job in api.items("/v1/jobs", all_types=True)}
    shown = [*{run["kind"]: run["id"] for run in runs}.values(), *jobs.values()]
    compared = [run["id"] for run in runs if run["kind"] == "regression" and run["suite_id"]]
    commands = [
        *(["runs"], ["jobs"], ["batches"], ["status"], ["schedule", "list"]),
        *(["history", "tea-timer"], ["history", "tea-timer", "--checks"]),
        ["compare", compared[-1], compared[-3]],
        ["preview", write_skill(tmp_path, [])],
        *(["show", each] for each in shown),
        *(["show", batch["id"]] for batch in api.items("/v1/batches")[:3]),
        *(["schedule", "show", each["id"]] for each in api.items("/v1/schedules")),
    ]

    def run_all(commands, wanted):
        monkeypatch.setattr(
            transport, "read_reply", lambda s, sent: read_reply(s, disguise(sent, s, wanted))
        )
        monkeypatch.setattr(
            transport, "read_event", lambda sent: read_event(disguise(sent, Event, no_tag))
        )
        ran = [skillgrid(*command, "--server", api.base_url) for command in commands]
        assert [each.output for each in ran if "Traceback" in each.output or not each.stdout] == []
        return ran

    def no_tag(values):
        return values != "tag"

    assert "later_" in run_all(commands, no_tag)[0].stdout
    for printed in run_all([["runs", "--json"], ["show", shown[0], "--json"]], no_tag):
        assert NEW_FIELD.items() <= json.loads(printed.stdout.splitlines()[0])["estimate"].items()
    [unknown] = run_all([["show", jobs["improve"]]], lambda values: values == "tag")
    assert api.ok("GET", f"/v1/jobs/{jobs['improve']}")["headline"][:20] in unknown.stdout


def test_no_public_name_has_gone(release):
    assert set(json.loads(read(release, "names.json"))) - set(public_names()) == set()


def test_the_latest_holds_every_kind_of_run_and_job():
    replies = json.loads(read(RELEASES[-1], "sqlite.json"))["replies"]
    names = json.loads(read(RELEASES[-1], "names.json"))

    def as_released(values):
        return {value for value in values if f"{values.__name__} = {value}" in names}

    assert {run["kind"] for run in listed(replies, "/v1/runs")} == as_released(KindName)
    assert {run["status"] for run in listed(replies, "/v1/runs")} == set(RunStatus) - {"running"}
    assert {job["type"] for job in listed(replies, "/v1/jobs")} == as_released(JobType)
