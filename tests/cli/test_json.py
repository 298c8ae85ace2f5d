"""With `--json`, standard output has only JSON, and nothing is asked."""

import json
import os
import pty
import subprocess
from base64 import b64decode

import pytest

from tests.support.processes import problem_printed
from tests.support.samples import GPT, write_files


@pytest.fixture
def lines(skillgrid):
    def run(*arguments):
        ran = skillgrid(*arguments, "--json")
        assert ran.exit_code == 0, ran.output
        return [json.loads(line) for line in ran.stdout.splitlines()]

    return run


def test_the_operators_commands(lines):
    [made] = lines("token", "create", "--project", "docs", "--scope", "run")
    [revoked] = lines("token", "revoke", made["token"])

    assert (made["project"], made["scope"], made["revoked_at"]) == ("docs", "run", None)
    assert (revoked["id"], "token" in revoked) == (made["id"], False)
    assert [(each["id"], bool(each["revoked_at"])) for each in lines("token", "list")] == [
        (made["id"], True)
    ]
    assert lines("project", "limit", "docs", 5) == [{"project": "docs", "monthly_limit_usd": 5}]
    assert {"project": "docs", "spent_usd": 0, "monthly_limit_usd": 5} in lines("project", "list")
    assert len(lines("secrets", "new-key")[0]["key"]) == 44
    assert lines("secrets", "rotate") == [{"encrypted": 0}]
    [priced] = lines("prices", "set", "openai/new=1,2")
    assert priced["price"]["output_usd_per_million_tokens"] == 2


@pytest.mark.usefixtures("api")
def test_the_commands_that_print_no_reply_for_people(lines, skill_dir, simulator, tmp_path):
    [connection] = lines("connection", "add", "mine", "--base-url", simulator.url)
    assert lines("connection", "remove", connection["name"]) == [{"removed": "mine"}]

    [run] = lines("run", skill_dir, "--model", GPT, "--kind", "trigger", "--repeats", 1)
    assert "tea-timer" in lines("export", run["id"])[0]["text"]
    assert b64decode(lines("export", run["id"], "--format", "bundle")[0]["base64"])[:2] == b"PK"
    assert lines("graduation", "log") == []
    assert "versions" in lines("history", skill_dir, "--checks")[0]

    when = ["--name", "nightly", "--cron", "0 3 * * *", "--budget", 1]
    write_files(skill_dir.parent, {"skillgrid.toml": f'models = ["{GPT}"]'})
    lines("schedule", "add", skill_dir, *when)
    assert lines("schedule", "pause", "nightly")[0]["paused"] is True
    assert lines("schedule", "resume", "nightly")[0]["paused"] is False
    assert lines("schedule", "remove", "nightly") == [{"removed": "nightly"}]

    [shown] = lines("convert", skill_dir)
    [written] = lines("convert", skill_dir, "--out", tmp_path / "out.json")
    assert shown["suite"] == json.loads((tmp_path / "out.json").read_text())
    assert (written["written"], written["suite"]) == (str(tmp_path / "out.json"), None)


@pytest.mark.usefixtures("api")
def test_an_error_is_json_but_never_among_the_results(skillgrid):
    problem = problem_printed(skillgrid("show", "run_none", "--json"))

    assert (problem["code"], problem["status"], problem["exit_code"]) == ("run_not_found", 404, 2)


def test_a_crash_is_json_too_and_no_failure_of_the_skill(skillgrid, monkeypatch):
    monkeypatch.setattr("cryptography.fernet.Fernet.generate_key", lambda: 1 / 0)

    ran = skillgrid("secrets", "new-key", "--json")
    problem = problem_printed(ran)

    assert (problem["code"], problem["exit_code"], ran.exit_code) == ("internal_error", 3, 3)


@pytest.mark.usefixtures("api")
def test_nothing_is_asked_even_in_a_terminal(simulator, skillgrid_program, skill_dir):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")

    command = [skillgrid_program, "run", skill_dir, "--model", GPT, "--budget", "0", "--json"]
    ran = subprocess.run(command, stdin=terminal, capture_output=True, text=True)

    os.close(keyboard)
    os.close(terminal)
    assert problem_printed(ran)["code"] == "cost_confirmation_required"
    assert (ran.returncode, "anyway" in ran.stderr, simulator.calls) == (2, False, [])


def test_a_server_says_when_it_is_ready_and_when_it_has_stopped(spawn):
    server = spawn("serve", "--port", "0", "--json")
    ready = json.loads(server.wait_for(r'\{"type": "server.ready".*\}')[0])

    server.popen.terminate()

    assert (server.popen.wait(30), ready["url"].startswith("http://127.0.0.1:")) == (0, True)
    assert '{"type": "server.stopped"}' in server.output


def test_a_demo_that_is_terminated_ends_as_after_an_interrupt(spawn):
    demo = spawn("demo", "--serve", "--json")
    demo.wait_for(r'\{"type": "server.ready"')

    demo.popen.terminate()

    assert demo.popen.wait(30) == 0
