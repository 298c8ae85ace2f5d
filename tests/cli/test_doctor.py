import json
import os
import pty
import subprocess

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Refusal
from tests.support.doctor import finding
from tests.support.network import dead_address
from tests.support.samples import GPT

pytestmark = pytest.mark.usefixtures("plain_network")


@pytest.fixture(autouse=True)
def _working_models(simulator):
    simulator.script = default_script


def test_with_no_terminal_it_gives_the_price_and_calls_no_model(skillgrid, simulator):
    ran = skillgrid("doctor")

    assert (ran.exit_code, simulator.calls) == (0, [])
    assert "tiny" in ran.stdout
    assert "pass --yes" in ran.stdout


@pytest.mark.parametrize(("answer", "calls"), [(b"y\n", 2), (b"\n", 0)])
def test_at_a_terminal_it_asks_first(skillgrid_program, simulator, answer, calls):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [skillgrid_program, "doctor", "--model", GPT]

    ran = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)

    os.close(keyboard)
    os.close(terminal)
    assert (ran.returncode, "Try them?" in ran.stdout) == (0, True), ran.stderr
    assert len(simulator.calls) == calls


def test_json_has_both_halves_and_a_failure_exits_1(skillgrid, simulator):
    simulator.script = lambda call: Refusal(401, f"Incorrect API key: {call.api_key}")

    ran = skillgrid("doctor", "--yes", "--json", "--model", GPT)

    found = json.loads(ran.stdout)
    assert (ran.exit_code, found["status"]) == (1, "failed")
    assert finding(found, "database")["status"] == "ok"
    assert finding(found, "call", GPT)["status"] == "failed"
    assert "canary" not in ran.output
    assert "refused the key" in skillgrid("show", found["job"]["id"]).stdout


def test_the_providers_words_stay_text(skillgrid, simulator):
    simulator.script = lambda _: Refusal(401, "[/red] \x1b]0;title\x07")

    ran = skillgrid("doctor", "--yes", "--model", GPT)

    assert ("[/red]" in ran.stdout, "\x1b]" in ran.stdout) == (True, False)


def test_yes_does_not_lift_a_budget(skillgrid, simulator):
    ran = skillgrid("doctor", "--yes", "--model", GPT, "--budget", 0.0001)

    assert (ran.exit_code, simulator.calls) == (2, [])


@pytest.mark.parametrize(
    ("variable", "value", "name", "said"),
    [
        ("DATA_DIR", "{file}/data", "data_folder", "cannot be written"),
        ("DATA_DIR", "{damaged}", "database", "not a database"),
        ("DATABASE_URL", "postgresql://me:canary-word@{dead}/db", "database", "cannot be opened"),
        ("DATABASE_URL", "postgresql://me:canary/word@{dead}/db", "settings", "DATABASE_URL"),
        ("MAX_RETRIES", "many", "settings", "SKILLGRID_MAX_RETRIES"),
    ],
)
def test_it_gives_its_findings_when_the_server_cannot_start(
    skillgrid, simulator, tmp_path, monkeypatch, variable, value, name, said
):
    (file := tmp_path / "skillgrid.db").write_text("Not a database. " * 100)
    with dead_address() as dead:
        value = value.format(file=file, damaged=tmp_path, dead=dead)
        monkeypatch.setenv(f"SKILLGRID_{variable}", value)

        ran = skillgrid("doctor", "--yes", "--json")

    found = json.loads(ran.stdout)
    cause = finding(found, name)
    assert (ran.exit_code, cause["status"], said in cause["found"]) == (1, "failed", True)
    assert finding(found, "key", "openai")["status"] == "ok"
    assert ("canary" in ran.output, simulator.calls) == (False, [])


def test_a_named_server_is_the_one_examined(skillgrid, serve, tmp_path):
    url = serve(data_dir=tmp_path / "elsewhere").base_url

    found = json.loads(skillgrid("doctor", "--json", "--server", url).stdout)

    assert "elsewhere" in finding(found, "data_folder")["detail"]


def test_a_named_server_that_does_not_answer_is_a_failure(skillgrid):
    with dead_address() as address:
        ran = skillgrid("doctor", "--json", "--server", f"http://{address}")

    assert (ran.exit_code, finding(json.loads(ran.stdout), "server")["status"]) == (1, "failed")


def test_a_missing_token_is_named(skillgrid):
    skillgrid("token", "create")

    ran = skillgrid("doctor", "--json")

    assert "SKILLGRID_TOKEN" in finding(json.loads(ran.stdout), "token")["mend"]
