import json
import os
import pty
import shlex
import signal
import subprocess

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion, Refusal
from tests.support.client import eventually
from tests.support.postgres import free_port
from tests.support.samples import CLAUDE, GPT, JUDGE, probes, skill_md, write_skill
from tests.support.scripts import diagnosis, dormant, script, sensible, theme, verdict


@pytest.mark.parametrize(
    ("target", "code", "shown"),
    [
        (sensible, 0, ["✓ fired 9.0", "✓ dormant", "Discovery fidelity", "PASSED (simulated)"]),
        (dormant, 1, ["✗ missed", "Vague description (high impact", "FAILED"]),
        (Completion(""), 3, ["? ungraded", "The reply was empty", "INCONCLUSIVE"]),
        (Refusal(401, "Bad key"), 3, ["? ungraded", "refused the key: Bad key", "INCONCLUSIVE"]),
    ],
)
@pytest.mark.usefixtures("api")
def test_the_result_is_the_exit_code(skillgrid, simulator, skill_dir, target, code, shown):
    simulator.script = script(target)

    ran = skillgrid("run", skill_dir, "--model", GPT, "--model", CLAUDE)

    assert ran.exit_code == code, ran.output
    estimate = ["Estimated cost: $", "Likely $", "Prices as of 20"]
    assert [text for text in [*estimate, *shown] if text not in ran.stdout] == []


def test_json_is_all_that_standard_output_holds(skillgrid, skill_dir, api):
    ran = skillgrid("run", skill_dir, "--model", GPT, "--json", "--server", api.base_url)

    run = json.loads(ran.stdout)
    assert run.pop("cells") == api.cells(run)
    assert run == api.now(run)


def test_a_command_uses_the_server_that_has_the_data_folder(skillgrid, skill_dir, api):
    ran = skillgrid("run", skill_dir, "--model", GPT, "--json")

    assert [run["id"] for run in api.items("/v1/runs")] == [json.loads(ran.stdout)["id"]]


@pytest.mark.usefixtures("api")
def test_bad_input_exits_2_and_names_the_cause(skillgrid, simulator, skill_dir, tmp_path):
    nobody = f"http://127.0.0.1:{free_port()}"
    for arguments, named in [
        ([skill_dir], "--model"),
        ([tmp_path / "absent", "--model", GPT], "No such file"),
        ([skill_dir / "evals", "--model", GPT], "has no SKILL.md"),
        ([skill_dir, "--model", "groq/llama"], "GROQ_API_KEY"),
        ([skill_dir, "--model", GPT, "--repeats", 99], "SKILLGRID_MAX_REPEATS"),
        ([skill_dir, "--model", GPT, "--server", nobody], "No Skillgrid server answers"),
        ([skill_dir, "--model", GPT, "--server", "localhost:1"], "No Skillgrid server answers"),
    ]:
        ran = skillgrid("run", *arguments)
        assert (ran.exit_code, named in ran.stderr) == (2, True), ran.output
    assert simulator.calls == []


def test_with_nobody_to_ask_the_gate_stays_shut(skillgrid, simulator, skill_dir, monkeypatch):
    monkeypatch.setenv("SKILLGRID_COST_GATE_USD", "0.01")

    shut = skillgrid("run", skill_dir, "--model", GPT)
    capped = skillgrid("run", skill_dir, "--model", GPT, "--budget", 0.001, "--yes")

    assert (shut.exit_code, capped.exit_code, simulator.calls) == (2, 2, [])
    assert "To run, pass --budget 0." in shut.stderr
    assert skillgrid("run", skill_dir, "--model", GPT, "--yes").exit_code == 0


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b"\n", 2)])
def test_in_a_terminal_the_gate_asks(serve, simulator, skillgrid_program, skill_dir, answer, code):
    server = str(serve(cost_gate_usd=0.01).base_url)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)

    command = [skillgrid_program, "run", skill_dir, "--model", GPT, "--server", server]
    ran = subprocess.run(command, stdin=terminal, capture_output=True, text=True)

    os.close(keyboard)
    os.close(terminal)
    assert "Run anyway, spending at most $" in ran.stdout
    assert (ran.returncode, bool(simulator.calls)) == (code, code == 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupting_cancels_the_run(api, simulator, skill_dir, spawn, number):
    simulator.script = script(delay_seconds=60)
    command = spawn("run", skill_dir, "--model", GPT, "--server", str(api.base_url))
    eventually(lambda: len(simulator.calls) == 3)

    command.popen.send_signal(number)

    assert command.popen.wait(30) == 3, command.output
    assert api.items("/v1/runs")[0]["status"] == "cancelled"


@pytest.mark.usefixtures("api")
def test_text_is_shown_and_not_obeyed(skillgrid, simulator, skill_dir):
    markup = "[/red][link=x]\x1b]0;title\x07"
    (skill_dir / "evals/triggers.json").write_text(
        json.dumps([{"query": markup, "should_trigger": True}])
    )
    simulator.script = script(assistant=diagnosis(theme(markup)))

    ran = skillgrid("run", skill_dir, "--model", GPT)

    assert ran.stdout.count("[/red][link=x]\ufffd]0;title\ufffd") == 2


def test_a_folder_is_uploaded_whole_but_for_secrets_and_evals(skillgrid, skill_dir, api):
    (skill_dir / ".git").mkdir()
    for name in (".env", ".git/config", "notes.md", "logo.png"):
        (skill_dir / name).write_bytes(b"\x89\x00" if name == "logo.png" else b"text")

    ran = skillgrid("run", skill_dir, "--model", GPT, "--json")

    version = api.ok("GET", f"/v1/skills/{json.loads(ran.stdout)['skill_id']}/versions/1")
    assert sorted(file["path"] for file in version["files"]) == ["SKILL.md", "logo.png", "notes.md"]


@pytest.mark.parametrize("target", ["../private", ".env", "evals/triggers.json", "..", "link.md"])
def test_a_link_out_of_the_skill_is_refused(skillgrid, skill_dir, tmp_path, target):
    for path in (skill_dir / ".env", tmp_path / "private"):
        path.write_text("text")
    (skill_dir / "link.md").symlink_to(target)

    ran = skillgrid("run", skill_dir, "--model", GPT)

    assert (ran.exit_code, "link.md links to something outside" in ran.stderr) == (2, True)


def test_a_connection_is_kept_for_later_commands(skillgrid, simulator, skill_dir, monkeypatch):
    monkeypatch.setenv("LAB", "lab-canary-key")
    skillgrid(
        "connection",
        "add",
        "lab",
        "--base-url",
        simulator.url,
        "--key-from",
        "LAB",
        "--model",
        "m=1,2",
    )

    ran = skillgrid("run", skill_dir, "--model", "lab/m", "--judge", "lab/m")

    assert (ran.exit_code, {call.api_key for call in simulator.calls}) == (0, {"lab-canary-key"})
    assert simulator.url in skillgrid("connection", "list").stdout
    assert [skillgrid("connection", "remove", "lab").exit_code for _ in range(2)] == [0, 2]


def test_the_demo_is_labelled_uses_no_key_and_takes_any_skill(
    skillgrid, simulator, skill_dir, tmp_path
):
    (skill_dir / "SKILL.md").write_text(skill_md(description="Helps."))

    shipped, worse = skillgrid("demo"), skillgrid("demo", skill_dir, "--json")

    assert (shipped.exit_code, worse.exit_code, simulator.calls) == (0, 1, [])
    assert shipped.stdout.startswith("Simulated demo")
    assert "for 21 trials" in shipped.stdout
    assert "Diagnosis  [simulated]" in shipped.stdout
    assert "PASSED (simulated)" in shipped.stdout
    assert "2 cells failed, but the run goes by its scores" in shipped.stdout
    assert (
        json.loads(worse.stdout)["report"]["scores"]["discovery_fidelity"]["recall"]["value"] == 0
    )
    assert not (tmp_path / "data").exists()


def test_the_runs_address_is_printed_only_if_the_server_stays_up(skillgrid, skill_dir, serve):
    assert "/ui/runs/" not in skillgrid("run", skill_dir, "--model", GPT).stdout
    api = serve()

    for command in (
        ("run", skill_dir, "--model", GPT),
        ("demo", skill_dir, "--server", api.base_url),
    ):
        shown = skillgrid(*command).stdout
        assert str(api.base_url.join(f"/ui/runs/{api.items('/v1/runs')[0]['id']}")) in shown


def test_the_commands_of_the_next_steps_work(skillgrid, simulator, skill_dir, api):
    def run_and_take_next_step(*arguments):
        run = json.loads(skillgrid(*arguments, "--json").stdout)
        return shlex.split(run["report"]["next_steps"][0]["command"])[1:]

    (skill_dir / "evals/triggers.json").write_text(
        json.dumps([{"prompt": "Tea?", "checks": ["Hot"]}])
    )
    simulator.script = script(Refusal(400))
    retry = run_and_take_next_step("run", skill_dir, "-m", GPT, "--judge", JUDGE)
    simulator.script = script(judge=verdict(passed=[False]))
    improve = run_and_take_next_step(*retry)
    regrade = run_and_take_next_step("run", skill_dir, "-m", GPT, "--judge", CLAUDE)
    simulator.script = default_script

    assert [command[0] for command in (retry, improve, regrade)] == ["retry", "improve", "regrade"]
    assert "Nothing was written" in skillgrid(*improve).stdout
    assert f"Judge: {CLAUDE}" in " ".join(skillgrid(*regrade).stdout.split())


def test_until_decided_says_what_it_saved(skillgrid, simulator, skill_dir, api):
    task = {"prompt": "Tea?", "checks": [{"type": "contains", "text": "temperature"}]}
    (skill_dir / "evals/triggers.json").write_text(json.dumps([task]))
    simulator.script = script(lambda call: Completion(call.system))

    ran = skillgrid("run", skill_dir, "-m", GPT, "--kind", "lift", "--until-decided")

    said = " ".join(ran.stdout.split())
    assert (ran.exit_code, "Decided after 14 trials" in said, "60 calls more" in said) == (
        0,
        True,
        True,
    )


def test_a_pass_ends_on_one_line_with_its_headline_and_its_id(skillgrid, tmp_path, api):
    ran = skillgrid("run", write_skill(tmp_path, probes(1)), "-m", GPT)

    last, [run] = ran.stdout.splitlines()[-1], api.items("/v1/runs")
    assert last.startswith("PASSED (simulated)  1 of 1 passed; no signal")
    assert last.endswith(run["id"])
