"""What must hold in each of the real programs."""

import json

import pytest

from skillgrid.attempts.programs import PROGRAMS as KNOWN
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import codes, outcomes, tool_results
from tests.support.programs import PROGRAMS, inside, loads, runs, said_in
from tests.support.samples import BODY, KEYS, check, probes, task
from tests.support.scripts import agent, calls_to, script

pytestmark = pytest.mark.parametrize("program", PROGRAMS)

# Everything that a process inside could read of the others, of their files, and of the network.
SEARCH_FOR_KEYS = r"""
cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\0' '\n' | grep -a 'canar[y]\|made-u[p]-'
grep -ras 'canar[y]-' "$HOME" /tmp /etc /run . | cut -c1-200
echo "interfaces: $(tail -n +3 /proc/net/dev | cut -d: -f1 | xargs)"
"""


def test_a_probe_fires_on_any_turn_and_another_stays_dormant(api, simulator, program):
    fires_late = agent(runs("ls"), loads())
    simulator.script = script(
        lambda call: fires_late(call) if "Brewing" in said_in(call) else Completion("Oil it.")
    )

    run = api.run(kind="trigger", models=inside(program), cases=probes(1, 1), repeats=1)

    fired, dormant = api.trials(run)
    assert (fired["outcome"], fired["activated"], fired["ending"]) == ("passed", True, "activated")
    assert (dormant["outcome"], dormant["activated"]) == ("passed", False)
    assert dormant["output"] == "Oil it."
    assert len(simulator.calls) == 3, "a trial ends as soon as the skill is asked for"
    assert not any(BODY in json.dumps(call.body) for call in simulator.calls)
    for trial in (fired, dormant):
        assert trial["program"] == program
        assert trial["program_version"] == KNOWN[program].tested_version
        assert trial["listed_as"] == ("name_only" if program == "codex" else "whole")
    billed = simulator.ledger
    assert run["cost_usd"] == pytest.approx(billed.total_usd)
    assert fired["input_tokens"] + dormant["input_tokens"] == sum(
        entry.input_tokens for entry in billed.entries
    )


def test_a_refused_key_is_ungraded_and_is_not_tried_again(api, simulator, program):
    simulator.script = lambda _call: Refusal(401, "Invalid key.")

    run = api.run(kind="trigger", models=inside(program), cases=probes(0, 1), repeats=1)

    [trial] = api.trials(run)
    assert (trial["outcome"], trial["activated"]) == ("ungraded", None)
    assert trial["error"]["code"] == "key_refused"
    assert run["report"]["result"] == "inconclusive"
    assert len(simulator.calls) == 1


def test_a_forced_skill_writes_a_file_that_is_graded_and_finds_no_key(api, simulator, program):
    simulator.script = script(agent(runs("echo '80 °C' > tea.md"), runs(SEARCH_FOR_KEYS)))

    trial = api.work(
        check("file_contains", "tea.md", text="80 °C"),
        check("file_exists", "coffee.md"),
        check("tool_called", tool="shell"),
        check("tool_calls", rules=[{"tools": ["Bash"], "runs": "> tea.md", "max": 1}]),
        check("usage", of="tokens", max=10),
        check("script", command="grep -q Done && test -f tea.md"),
        models=inside(program),
        arms=["forced"],
        repeats=1,
    )

    assert outcomes(trial) == ["passed", "failed", "passed", "passed", "failed", "passed"]
    assert [file["path"] for file in trial["files"]] == ["tea.md"]
    assert trial["output"] == "Done."
    first = calls_to(simulator, "target")[0]
    assert BODY in json.dumps(first.body)
    assert first.api_key in KEYS.values()
    _, found = tool_results(trial)
    assert "made-up-" in found, "the search can find a key"
    assert "canary" not in found
    assert "interfaces: lo\n" in f"{found}\n"


def test_a_budget_stops_a_run(api, simulator, program):
    simulator.script = script(
        lambda call: runs(f"echo {len(call.tool_results)}")(call), output_tokens=8000
    )

    run = api.run(
        kind="regression",
        models=inside(program),
        cases=[task(check("contains", text="80"))],
        repeats=3,
        concurrency=1,
        max_output_tokens=8000,
        budget_usd=1.2,
    )

    assert run["error"]["code"] == "budget_exhausted"
    assert 0 < simulator.ledger.total_usd <= 1.2
    assert [trial["outcome"] for trial in api.trials(run)] == ["ungraded"]
    assert "passed" not in codes(run["report"]["reasons"])
