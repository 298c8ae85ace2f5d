"""`skillgrid run --watch`, as a process of its own."""

import json
import signal
from threading import Event

from tests.support.client import eventually
from tests.support.samples import GPT, probes, skill_md, write_files
from tests.support.scripts import script, sensible


def lines_of(command, **fields):
    lines = [json.loads(line) for line in command.output.split("\n")[:-1] if line.startswith("{")]
    return [line for line in lines if fields.items() <= line.items()]


def round_of(command, number):
    return eventually(lambda: lines_of(command, type="round.finished", round=number), 60)[0]


def test_each_edit_runs_what_it_touched_and_no_more(api, simulator, spawn, tmp_path):
    called, released = Event(), Event()

    def held(call):
        called.set()
        released.wait(60)
        return sensible(call)

    def runs_in(number):
        batch_id = round_of(command, number)["batch_id"]
        return api.items("/v1/runs", batch_id=batch_id)

    simulator.script = script(held)
    folder = tmp_path / "skills"
    for name in ("tea", "chai"):
        files = {"SKILL.md": skill_md(name), "evals/triggers.json": probes(0, 1)}
        write_files(folder / name, files)
    flags = ["--kind", "trigger", "--repeats", 1, "--budget", 1, "--out", folder / "tea/out"]
    command = spawn("run", folder, "--watch", "--model", GPT, "--json", *flags)

    # An edit during a run is not lost.
    assert called.wait(60), command.output
    write_files(folder, {"chai/SKILL.md": skill_md("chai", body="Add milk.")})
    released.set()
    assert len(runs_in(1)) == 2
    assert [(run["skill_name"], run["version"]) for run in runs_in(2)] == [("chai", 2)]

    # A broken save is shown, and once it is mended only the new case is paid for.
    write_files(folder, {"chai/evals/triggers.json": "[{", "tea/SKILL.md": ""})
    command.wait_for(r"triggers\.json: .*JSON")
    command.wait_for("SKILL.md is empty")
    write_files(folder, {"tea/SKILL.md": skill_md("tea"), "tea/SKILL.md~": "x"})
    write_files(folder, {"chai/evals/triggers.json": probes(0, 2)})
    [run] = runs_in(3)
    assert (run["skill_name"], run["progress"]["total"], run["spend"]["calls"]) == ("chai", 2, 1)

    # The budget holds for each round.
    costly = [{"prompt": f"{n} bikes " * 5000, "should_trigger": False} for n in range(40)]
    write_files(folder, {"chai/evals/triggers.json": costly})
    command.wait_for(r'"watch.problem".*"cost_confirmation_required"')
    eventually(lambda: lines_of(command)[-1].get("type") == "watch.waiting")
    command.popen.send_signal(signal.SIGINT)

    assert command.popen.wait(30) == 0, command.output
    [stopped] = lines_of(command, type="watch.stopped")
    assert stopped["total_spend"]["calls"] == len(simulator.calls) >= 3
    assert "Stopped watching. Spent in 3 rounds: $0.0" in command.output


def test_it_outlives_a_server_and_holds_still_under_new_settings(simulator, spawn, skill_dir):
    models = f'models = ["{GPT}"]\n'
    write_files(skill_dir.parent, {"skillgrid.toml": models})
    server = spawn("serve", "--port", "0")
    server.client().close()
    flags = ["--kind", "trigger", "--repeats", 1, "--json"]
    command = spawn("run", skill_dir, "--watch", *flags)
    round_of(command, 1)
    server.popen.terminate()
    server.popen.wait(30)

    write_files(skill_dir.parent, {"skillgrid.toml": models + "budget_usd = 0"})
    command.wait_for("skillgrid.toml has changed")
    write_files(skill_dir, {"evals/triggers.json": probes(1, 2)})
    write_files(skill_dir.parent, {"skillgrid.toml": models + "# As it was."})

    assert round_of(command, 2)["exit_code"] == 0


def test_an_interrupt_during_a_round_cancels_it_and_ends(api, simulator, spawn, skill_dir):
    simulator.script = script(delay_seconds=60)
    command = spawn("run", skill_dir, "--watch", "--model", GPT)
    eventually(lambda: len(simulator.calls) == 3)

    command.popen.terminate()

    assert command.popen.wait(30) == 0, command.output
    assert [run["status"] for run in api.items("/v1/runs")] == ["cancelled"]
    assert "CANCELLED" in command.output
    assert "unconfirmed" in command.output.partition("Stopped watching.")[2]
