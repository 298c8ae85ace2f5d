"""The warm server, as commands start it, use it and stop it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread

import pytest

from skillgrid import __file__ as package_file
from skillgrid.cli.session import open_session
from skillgrid.server.folder import own_folder
from skillgrid.warm import fingerprint as fingerprints
from skillgrid.warm import serving, sockets
from skillgrid.warm.control import stop_warm_servers, warm_servers
from skillgrid.warm.messages import Channel
from tests.support import scripts
from tests.support.client import eventually
from tests.support.postgres import free_port
from tests.support.samples import GPT, KEYS


@pytest.fixture(autouse=True)
def temporary_folder(monkeypatch, tmp_path):
    """Where the sockets are, so that no test meets another's servers, or the developer's."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setenv("SKILLGRID_WARM_SECONDS", "600")
    yield tmp_path
    stop_warm_servers()


@pytest.fixture
def command(skillgrid_program):
    def run(*arguments):
        ran = subprocess.run([skillgrid_program, *arguments], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    return run


def is_running(pid):
    """A server's parent has gone, and nobody may be there to collect it."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def has_loaded_litellm(pid):
    return "/litellm/" in Path(f"/proc/{pid}/maps").read_text()


def test_commands_share_a_server_until_a_key_changes_or_a_command_is_killed(
    command, spawn, simulator, skill_dir, tmp_path, monkeypatch
):
    monkeypatch.chdir(skill_dir)
    command("runs")
    [first] = warm_servers()
    assert not has_loaded_litellm(first.pid)

    printed = command("run", ".", "-m", GPT, "--json")
    assert '"result": "passed"' in printed
    assert json.loads(printed)["id"] in command("runs")
    [listed] = map(json.loads, command("warm", "status", "--json").splitlines())
    assert (listed["pid"], listed["data_dir"]) == (first.pid, str(tmp_path / "data"))
    assert {call.api_key for call in simulator.calls} == {KEYS["openai"]}
    # Between commands it has no port, and the folder is free for `serve`.
    assert not (tmp_path / "data/server.url").exists()
    with own_folder(tmp_path / "data", None):
        assert has_loaded_litellm(first.pid)

    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-key-that-replaced-it")
    simulator.calls.clear()
    simulator.script = lambda call: replace(scripts.dormant(call), delay_seconds=600)
    running = spawn("run", ".", "-m", GPT)
    eventually(lambda: simulator.calls, 90)
    [second] = warm_servers()
    assert (second.in_use, simulator.calls[0].api_key) == (True, "sk-the-key-that-replaced-it")
    assert "running" in command("runs")
    eventually(lambda: not is_running(first.pid))

    running.kill()
    eventually(lambda: not is_running(second.pid))
    assert command("warm", "stop") == "No warm server is running.\n"


def test_a_server_stops_when_it_is_told_to_or_has_lain_idle(command, monkeypatch, tmp_path):
    command("runs")
    [lasting] = warm_servers()
    monkeypatch.setenv("SKILLGRID_DATA_DIR", str(tmp_path / "other"))
    monkeypatch.setenv("SKILLGRID_WARM_SECONDS", "1")
    command("runs")

    eventually(lambda: [each.pid for each in warm_servers()] == [lasting.pid])
    assert (tmp_path / "other/cli.log").exists()
    assert "in 10 minutes, unless it is used" in command("warm", "status")
    assert command("warm", "stop") == f"The warm server of {tmp_path / 'data'} has stopped.\n"
    eventually(lambda: not is_running(lasting.pid))
    assert sockets.all_sockets() == []


@pytest.mark.parametrize("hindrance", ["ci", "open_folder"])
def test_a_command_that_can_have_none_serves_itself(command, monkeypatch, tmp_path, hindrance):
    folder = tmp_path / f"skillgrid-{os.geteuid()}"
    folder.mkdir(mode=0o700)
    if hindrance == "ci":
        monkeypatch.delenv("SKILLGRID_WARM_SECONDS")
        monkeypatch.setenv("CI", "true")
    else:
        folder.chmod(0o777)

    assert "no runs" in command("runs")
    assert list(folder.iterdir()) == []


def test_a_server_ends_with_a_command_that_leaves_while_the_folder_is_being_closed(
    monkeypatch, tmp_path
):
    is_draining, has_ended = Event(), Event()

    @contextmanager
    def slow_to_close(_settings, worker):
        yield "http://127.0.0.1:1"
        is_draining.set()
        has_ended.wait(30)

    monkeypatch.setattr(serving, "command_server", slow_to_close)
    monkeypatch.setattr(serving.os, "_exit", lambda _code: has_ended.set())
    (tmp_path / "socket").touch()
    server = serving.WarmServer(tmp_path / "socket", 0, "data")
    ours, theirs = map(Channel, socket.socketpair())
    answering = Thread(target=server._answer, args=[theirs])
    answering.start()
    with closing(ours):
        ours.receive()
        ours.send(ask="open", folder=str(tmp_path), worker=True, subscription=False)
        ours.receive()
        ours.send(ask="close")
        assert is_draining.wait(30)
        assert not has_ended.is_set()
    answering.join()

    assert has_ended.is_set()


def test_a_command_whose_warm_server_dies_goes_on_with_another(api, monkeypatch):
    run_id = api.run()["id"]
    urls = iter([f"http://127.0.0.1:{free_port()}", str(api.base_url)])
    monkeypatch.setattr(
        "skillgrid.cli.session.warm_server", lambda *_, **__: nullcontext(next(urls))
    )
    monkeypatch.setattr("skillgrid.cli.session.require_free", lambda _folder: None)

    with open_session(None) as session:
        *_, last = session.follow(run_id)

    assert last.type_name() == "run.finished"


def test_whatever_a_process_reads_once_is_in_the_fingerprint(monkeypatch, tmp_path):
    code = shutil.copytree(Path(package_file).parent / "prompts", tmp_path / "code")
    monkeypatch.setattr("skillgrid.__file__", str(code / "__init__.py"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "bundle.pem"))
    monkeypatch.setenv("SSL_VERIFY", str(tmp_path / "own.pem"))
    changes = {
        "a key": lambda: monkeypatch.setenv("GEMINI_API_KEY", "new"),
        "a key removed": lambda: monkeypatch.delenv("GEMINI_API_KEY"),
        "a setting": lambda: monkeypatch.setenv("SKILLGRID_COST_GATE_USD", "0"),
        "the code": lambda: (code / "__init__.py").write_text(""),
        "a prompt": lambda: next(code.glob("*.jinja")).write_text("Reworded."),
        "a cloud's sign-in": lambda: (tmp_path / "aws-credentials").write_text("[default]"),
        "a certificate": lambda: (tmp_path / "bundle.pem").write_text("New."),
        "LiteLLM's certificate": lambda: (tmp_path / "own.pem").write_text("New."),
    }
    for name, change in changes.items():
        before = fingerprints.fingerprint()
        change()
        assert fingerprints.fingerprint() != before, name

    before = fingerprints.fingerprint()
    monkeypatch.chdir(code)
    for name in ("PWD", "OLDPWD", "COLUMNS", "TMUX_PANE"):
        monkeypatch.setenv(name, "another")
    assert fingerprints.fingerprint() == before


def test_only_the_three_that_were_used_last_are_kept(tmp_path):
    paths = [sockets.socket_for(tmp_path / str(number)) for number in range(4)]
    for number, path in enumerate(paths):
        sockets.take_over(path).close()
        os.utime(path, (number, number))

    assert sockets.all_sockets() == [paths[3], paths[2], paths[1]]
