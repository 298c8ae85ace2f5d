"""What each release stored still opens whole, and what it named is still there."""

import json
import lzma
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from skillgrid.kit.terms import JobType, KindName, RunStatus
from skillgrid.simulator.default_script import default_script
from tests.stored.names import public_names
from tests.support import postgres
from tests.support.samples import SECRET_KEY

RELEASES = sorted(folder.name for folder in Path(__file__).parent.glob("[0-9]*"))
JOB_LISTS = ("/v1/jobs", "/v1/jobs?type=doctor")


def read(release, name):
    return lzma.decompress((Path(__file__).with_name(release) / f"{name}.xz").read_bytes())


def within(now, then):
    """`now`, without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [within(*pair) for pair in zip(now, then, strict=True)]
    return now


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
        api = serve(secret_keys=SECRET_KEY, server_key_projects="default", **options)
        api.headers.update(stored["headers"])
        return api

    return start


def test_everything_reads_as_it_did(reopen, stored):
    api = reopen(worker=False)

    for path, then in stored["replies"].items():
        assert within(api.ok("GET", path), then) == then, path
    ended = [run for run in api.items("/v1/runs") if run["finished_at"]]
    for run in ended:
        assert list(api.follow(run))[-1]["status"] == run["status"]
    for run in {run["kind"]: run for run in ended}.values():
        for name in ("markdown", "html", "csv", "junit", "bundle"):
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
    [job] = [job for job in stored["replies"]["/v1/jobs"]["items"] if job["type"] == "improve"]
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


def test_no_public_name_has_gone(release):
    assert set(json.loads(read(release, "names.json"))) - set(public_names()) == set()


def test_the_latest_holds_every_kind_of_run_and_job():
    replies = json.loads(read(RELEASES[-1], "sqlite.json"))["replies"]
    names = json.loads(read(RELEASES[-1], "names.json"))

    def as_released(values):
        return {value for value in values if f"{values.__name__} = {value}" in names}

    assert {run["kind"] for run in replies["/v1/runs"]["items"]} == as_released(KindName)
    assert {run["status"] for run in replies["/v1/runs"]["items"]} == set(RunStatus) - {"running"}
    jobs = [job for path in JOB_LISTS for job in replies.get(path, {"items": []})["items"]]
    assert {job["type"] for job in jobs} == as_released(JobType)
