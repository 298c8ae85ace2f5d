"""What is built on trials works on those of a program. Codex starts the most quickly."""

import json

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes, outcomes
from tests.support.programs import inside, runs
from tests.support.registry import Registry
from tests.support.samples import BODY, check, skill_md, task
from tests.support.scripts import agent, script

CODEX = inside("codex")
TIME = check("contains", text="2 minutes")


def needs_the_body(call):
    return Completion("2 minutes." if BODY in json.dumps(call.body) else "No idea.")


def test_a_lift_is_measured_against_a_baseline_with_no_skill(api, simulator):
    simulator.script = script(needs_the_body)

    run = api.run(kind="lift", models=CODEX, cases=[task(TIME)])

    assert run["report"]["lift"]["delta"] == 1
    assert sum("tea-timer" in json.dumps(call.body) for call in simulator.calls) == 3


def test_the_gate_tries_both_versions_again_in_the_program(api, simulator):
    simulator.script = script(needs_the_body)
    request = {"kind": "regression", "models": CODEX, "cases": [task(TIME)], "diagnose": False}
    base = api.run(**request)

    edited = {"content": skill_md(body="Say whatever comes to mind.")}
    run = api.run(**request, skill=edited, fail_on="regression", reference_run_id=base["id"])

    assert codes(run["report"]["reasons"]) == ["confirmed_regression"]
    assert run["report"]["comparison"]["causes"] == ["skill"]
    fresh = {(t["side"], t["program"], t["outcome"]) for t in api.trials(run) if t["side"]}
    assert fresh == {("base", "codex", "passed"), ("head", "codex", "failed")}


def test_a_retry_makes_the_trial_again_in_the_program(api, simulator):
    simulator.script = lambda _call: Refusal(401)
    run = api.run(kind="regression", models=CODEX, cases=[task(TIME)])
    simulator.script = script(needs_the_body)

    retried = api.wait(api.ok("POST", f"/v1/runs/{run['id']}/retry", json={}))

    assert [(t["outcome"], t["program"]) for t in api.trials(retried)] == [("passed", "codex")]


def test_a_programs_shell_has_the_declared_packages(serve, simulator, api_settings, open_folder):
    simulator.script = script(agent(runs("python -c 'from kettle import *; print(HOT)' > tea.md")))
    with Registry().running() as registry:
        registry.add_wheel("kettle", {"kettle.py": "HOT = 80"})
        api = serve(**api_settings, packages_dir=open_folder, **registry.settings)
        checks = (
            check("file_contains", "tea.md", text="80"),
            check("command", command="test -s tea.md"),
        )

        trial = api.work(*checks, models=CODEX, packages=["kettle"], repeats=1)

    assert outcomes(trial) == ["passed", "passed"]
