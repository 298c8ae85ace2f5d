"""What every job has, as a run does: an estimate, and a bill that survives a crash."""

import asyncio
from dataclasses import replace

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.work import steps
from skillgrid.work.active import ActiveWork
from skillgrid.work.events import StepFinished
from tests.support.client import problem
from tests.support.samples import GPT, JUDGE, probes, skill_md, varied_probes
from tests.support.scripts import dormant, script


def generate(api, _simulator):
    return f"/v1/suites/{api.suite(api.skill(skill_md()))['id']}/generate", {}


def optimize(api, _simulator):
    suite = api.suite(api.skill(skill_md(description="Helps with things.")), varied_probes())
    return f"/v1/suites/{suite['id']}/optimize", {"models": [GPT], "repeats": 1, "rounds": 1}


def improve(api, simulator):
    simulator.script = script(dormant)
    return f"/v1/runs/{api.run(cases=probes(1))['id']}/improve", {}


def confirm(api, simulator):
    base = api.run(kind="trigger", repeats=1)
    simulator.script = script(dormant)
    head = api.run(kind="trigger", repeats=1)
    return "/v1/comparisons/confirm", {"base": base["id"], "head": head["id"]}


def check_judge(_api, _simulator):
    return "/v1/judges/check", {"model": JUDGE, "half": "tuning"}


@pytest.mark.parametrize("prepare", [generate, optimize, improve, confirm, check_judge])
def test_the_estimate_is_the_jobs_own_and_starts_nothing(api, simulator, prepare):
    path, body = prepare(api, simulator)
    calls = len(simulator.calls)

    estimate = api.ok("POST", f"{path}/estimate", json=body)
    too_dear = api.ok("POST", f"{path}/estimate", json=body | {"budget_usd": 0})

    assert (api.items("/v1/jobs"), len(simulator.calls)) == ([], calls)
    assert estimate["expected_cost_usd"] > 0
    assert (estimate["needs_confirmation"], too_dear["needs_confirmation"]) == (False, True)
    problem(api.post(path, json=body | {"budget_usd": 0}), 402, "cost_confirmation_required")
    job = api.ok("POST", path, json=body)
    assert job["estimate"] == estimate
    api.post(f"/v1/jobs/{job['id']}/cancel")
    api.wait_for_job(job)


def test_a_reader_may_estimate_a_job_of_its_own_project_alone(serve, simulator, sign_in):
    api = serve(server_key_projects="default,other")
    path, _ = generate(api, simulator)
    reader, stranger = sign_in(api, scope="read"), sign_in(api, "other")

    assert reader.ok("POST", f"{path}/estimate")["expected_calls"] == 2
    problem(reader.post(path), 403, "scope_required")
    problem(stranger.post(f"{path}/estimate"), 404, "suite_not_found")


def assert_the_bill_is_whole(api, simulator, job):
    assert (job["status"], job["error"]["code"]) == ("failed", "internal_error")
    usage = api.items("/v1/usage")
    assert job["spend"]["calls"] == sum(row["calls"] for row in usage) == len(simulator.calls)
    assert job["cost_usd"] == pytest.approx(sum(row["cost_usd"] for row in usage))
    assert job["cost_usd"] > 0


@pytest.mark.both_databases
def test_a_call_is_kept_when_what_it_would_commit_with_cannot_be_stored(
    api, simulator, monkeypatch
):
    path, _ = generate(api, simulator)
    simulator.script = default_script
    monkeypatch.setattr("skillgrid.jobs.generate.lock_project", lambda *_: 1 / 0)

    assert_the_bill_is_whole(api, simulator, api.job(path))


def test_a_step_is_counted_once_when_its_job_crashes_just_after_it(api, simulator, monkeypatch):
    def crash_once(**_):
        monkeypatch.setattr(steps, "StepFinished", StepFinished)
        raise RuntimeError("On purpose")

    path, body = optimize(api, simulator)
    simulator.script = default_script
    monkeypatch.setattr(steps, "StepFinished", crash_once)

    assert_the_bill_is_whole(api, simulator, api.job(path, **body))


@pytest.mark.both_databases
def test_a_jobs_crash_keeps_its_steps_unstored_calls_and_the_one_in_flight(
    api, simulator, monkeypatch
):
    def stall_on_the_second(call):
        return replace(default_script(call), delay_seconds=2 if len(simulator.calls) > 1 else 0)

    async def crash_the_job_in_mid_step(work):
        while work.row.owner_id or len(simulator.calls) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        raise RuntimeError("On purpose")

    path, body = optimize(api, simulator)
    simulator.script = stall_on_the_second
    monkeypatch.setattr(ActiveWork, "_watch_for_shutdown", crash_the_job_in_mid_step)

    job = api.job(path, **body, concurrency=1)

    [step] = api.items("/v1/runs", job_id=job["id"])
    [usage] = api.items("/v1/usage")
    assert (job["status"], step["status"]) == ("failed", "failed")
    assert job["spend"] == step["spend"]
    assert job["spend"]["calls"] == usage["calls"] == 1
    assert job["spend"]["unconfirmed_cost_usd"] == pytest.approx(usage["unconfirmed_cost_usd"])
    assert usage["unconfirmed_cost_usd"] > 0
