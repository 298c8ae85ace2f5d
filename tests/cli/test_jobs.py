"""Listing, showing and cancelling jobs."""

import json
from dataclasses import replace

import pytest

from skillgrid.simulator.default_script import default_script
from tests.support.samples import GPT


@pytest.fixture
def skillgrid_at(skillgrid, api):
    return lambda *arguments: skillgrid(*arguments, "--server", api.base_url)


def test_jobs_are_listed_and_shown(skillgrid_at, simulator, skill_dir):
    simulator.script = default_script
    assert "There are no jobs." in skillgrid_at("jobs").stdout
    made = json.loads(skillgrid_at("generate", skill_dir, "--mode", "replace", "--json").stdout)

    def listed(*filters):
        lines = skillgrid_at("jobs", *filters, "--json").stdout.splitlines()
        return [json.loads(line) for line in lines]

    assert listed() == listed(skill_dir, "--type", "generate", "--status", "completed") == [made]
    assert listed("--type", "improve") == listed("--status", "failed") == []
    assert listed("--run", "run_other") == []
    row = skillgrid_at("jobs").stdout.splitlines()[1]
    assert all(part in row for part in (made["id"], "tea-timer v1", "generate", "completed"))
    assert json.loads(skillgrid_at("show", made["id"], "--json").stdout) == made
    assert made["result"]["cases"][0]["prompt"] in skillgrid_at("show", made["id"]).stdout

    too_late = skillgrid_at("cancel", made["id"])
    assert (too_late.exit_code, "already ended" in too_late.stderr) == (2, True)


def test_a_job_and_a_run_are_cancelled(skillgrid_at, api, simulator):
    simulator.script = lambda call: replace(default_script(call), delay_seconds=1)
    job = api.ok("POST", "/v1/judges/check", json={"model": GPT, "concurrency": 1})
    run = api.start(concurrency=1, repeats=5)

    cancelled_job = skillgrid_at("cancel", job["id"])
    cancelled_run = skillgrid_at("cancel", run["id"], "--json")

    assert (cancelled_job.exit_code, cancelled_run.exit_code) == (0, 0)
    assert json.loads(cancelled_run.stdout)["id"] == run["id"]
    assert f"{job['id']}: cancelled" in skillgrid_at("show", job["id"]).stdout
    assert api.wait(run)["status"] == "cancelled"
    assert "has ended, as cancelled" in skillgrid_at("cancel", job["id"]).stdout


def test_an_unknown_id_or_skill_is_bad_input(skillgrid_at):
    for command, name, noun in [
        ("cancel", "job_nope", "job"),
        ("cancel", "a/b", "run"),
        ("show", "job_nope", "job"),
        ("jobs", "nope", "skill"),
    ]:
        refused = skillgrid_at(command, name)
        assert (refused.exit_code, refused.stdout) == (2, "")
        assert refused.stderr.startswith("Error:")
        assert noun == "run" or f"no {noun} {name!r}" in refused.stderr
