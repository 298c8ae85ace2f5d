"""What goes wrong in or around a program is never a result, and leaves no process behind."""

import json
import os

import pytest

from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually, outcomes, tool_results
from tests.support.processes import running_with
from tests.support.programs import inside, runs
from tests.support.samples import CLAUDE, check, probes, task
from tests.support.scripts import agent, script

DORMANT = {"kind": "trigger", "cases": probes(0, 1), "repeats": 1}
ASK_ANOTHER_MODEL = (
    'curl -s "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY"'
    ' -H "content-type: application/json" -d \'{"model": "claude-dearer", "max_tokens": 9,'
    ' "messages": [{"role": "user", "content": "Hi"}]}\''
)


def fault_of(trial):
    assert (trial["outcome"], trial["activated"]) == ("ungraded", None)
    return trial["error"]["code"]


@pytest.fixture
def mark():
    """The argument of a `sleep` that no other test has."""
    return f"700.{os.getpid()}"


@pytest.fixture
def fake_program(open_folder, bubblewrap):
    """A function that returns the settings of a server whose Codex is this shell script."""

    def write(body):
        path = open_folder / "codex"
        path.write_text(f'#!/bin/bash\n[ "$1" = --version ] && echo 9.9.9 && exit\n{body}\n')
        path.chmod(0o755)
        return {"programs": {"codex": str(path)}}

    return write


@pytest.mark.parametrize(
    ("program", "reply", "code"),
    [
        ("gemini-cli", Completion("Oil th", finish="cut_off"), "cut_off"),
        ("claude-code", Completion("Oil th", finish="cut_off"), "cut_off"),
        ("claude-code", Refusal(500), "provider_error"),
        ("codex", Completion(""), "provider_error"),
    ],
)
def test_a_providers_fault_is_ungraded_whatever_the_program_makes_of_it(
    api, simulator, program, reply, code
):
    simulator.script = lambda _call: reply

    assert fault_of(api.only_trial(models=inside(program), **DORMANT)) == code


def test_a_program_that_is_killed_is_ungraded(api, simulator):
    kill = "kill -9 $(grep -l '^Name:.claude' /proc/[0-9]*/status | cut -d/ -f3)"
    simulator.script = script(agent(runs(kill)))

    trial = api.only_trial(models=inside("claude-code"), **DORMANT)

    assert fault_of(trial) == "program_failed"
    assert "exit code -9" in trial["reason"]


def test_a_program_that_makes_no_call_is_ungraded_though_it_exits_0(serve, simulator, fake_program):
    api = serve(**fake_program("echo Not signed in."))

    run = api.run(models=inside("codex"), **DORMANT)

    [trial] = api.trials(run)
    assert fault_of(trial) == "program_failed"
    assert trial["reason"] == "Codex made no call to its model (exit code 0): Not signed in."
    assert (trial["program_version"], simulator.calls) == ("9.9.9", [])
    untested, no_call = run["estimate"]["warnings"][-2:]
    assert untested.startswith("Codex 9.9.9 is installed, and Skillgrid is tested with")
    assert "trials may go ungraded" in no_call


def test_a_forced_skill_that_the_program_skips_costs_nothing(api, simulator):
    trial = api.only_trial(
        kind="regression",
        skill={"files": {"SKILL.md": "State the temperature.\n"}, "name": "tea-timer"},
        models=inside("codex"),
        cases=[task(check("contains", text="80"))],
        arms=["forced"],
    )

    assert (fault_of(trial), simulator.calls) == ("program_failed", [])
    assert "did not load the skill" in trial["reason"]


def test_a_call_that_the_bridge_refuses_costs_nothing_and_excuses_a_failure(api, simulator):
    simulator.script = script(agent(runs(ASK_ANOTHER_MODEL)))

    trial = api.work(check("file_exists", "tea.md"), models=inside("claude-code"), repeats=1)

    assert [call.model for call in simulator.calls] == [CLAUDE.partition("/")[2]] * 2
    assert "claude-dearer" in tool_results(trial)[0]
    assert (outcomes(trial), trial["error"]["code"]) == (["ungraded"], "request_refused")


def test_a_probe_is_not_dormant_if_one_of_its_calls_was_refused(api, simulator):
    simulator.script = script(agent(runs(ASK_ANOTHER_MODEL)))

    assert fault_of(api.only_trial(models=inside("claude-code"), **DORMANT)) == "request_refused"


def test_the_limit_on_time_ends_every_process(api, simulator, mark):
    simulator.script = script(agent(runs(f"setsid sleep {mark} & sleep {mark}")))

    trial = api.work(models=inside("claude-code"), workspace={"max_seconds": 6}, repeats=1)

    assert (trial["outcome"], trial["error"]["code"]) == ("ungraded", "time_limit")
    assert not running_with(mark)


def test_a_cancel_ends_every_process_and_starts_no_more(serve, simulator, api_settings, mark):
    api = serve(**api_settings, program_concurrency=1)
    simulator.script = script(agent(runs(f"setsid sleep {mark} & sleep {mark}")))
    run = api.start(models=inside("claude-code"), **DORMANT | {"repeats": 3})
    eventually(lambda: len(running_with(mark)) == 2)

    api.ok("POST", f"/v1/runs/{run['id']}/cancel")

    assert api.wait(run)["status"] == "cancelled"
    assert not running_with(mark)
    assert len(simulator.calls) == 1, "only one program ran at once"


def test_a_cancel_ends_a_program_at_once_and_still_takes_the_reply_that_it_asked_for(
    serve, simulator, fake_program, mark
):
    def cancel_and_then_reply(_call):
        [run] = api.items("/v1/runs")
        eventually(lambda: running_with(mark))
        api.ok("POST", f"/v1/runs/{run['id']}/cancel")
        eventually(lambda: not running_with(mark))
        return Completion("Oil the chain.")

    body = {"model": CLAUDE.partition("/")[2], "max_tokens": 9}
    body["messages"] = [{"role": "user", "content": "Hi"}]
    ask = (
        'curl -s "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY"'
        f" -H 'content-type: application/json' -d '{json.dumps(body)}'"
    )
    program = fake_program(f"sleep {mark} & {ask}")["programs"]["codex"]
    api = serve(programs={"claude-code": program})
    simulator.script = cancel_and_then_reply

    run = api.run(models=inside("claude-code"), **DORMANT)

    assert (run["status"], run["spend"]["unconfirmed_cost_usd"]) == ("cancelled", 0)
    assert run["spend"]["known_cost_usd"] == pytest.approx(simulator.ledger.total_usd) != 0


def test_a_workers_death_ends_every_process_and_another_finishes_the_trial(
    spawn, serve, simulator, api_settings, mark
):
    simulator.script = script(agent(runs(f"setsid sleep {mark} & sleep 3; echo 80 > tea.md")))
    doomed = spawn("serve", "--port", "0", programs=json.dumps(api_settings["programs"]))
    with doomed.client() as api:
        case = task(check("file_contains", "tea.md", text="80"))
        run = api.start(kind="artifact", models=inside("claude-code"), cases=[case], repeats=1)
    eventually(lambda: running_with(mark), 90)

    doomed.kill()
    eventually(lambda: not running_with(mark), 3)

    api = serve(**api_settings, heartbeat_timeout_seconds=1)
    [trial] = api.trials(api.wait(run))
    assert trial["outcome"] == "passed"
    assert not running_with(mark)
