"""What the doctor says of the programs."""

import shutil

from skillgrid.attempts.programs.codex import Codex
from tests.fixtures.environment import without_agent_programs
from tests.support.doctor import checkup, finding
from tests.support.programs import PROGRAMS


def test_it_says_which_work_and_warns_of_an_untested_version(api, simulator, monkeypatch):
    installed = Codex.tested_version
    monkeypatch.setattr(Codex, "tested_version", "0.1.0")

    found = checkup(api)

    claude, codex, gemini = (finding(found, "program", name) for name in PROGRAMS)
    assert [each["status"] for each in (claude, codex, gemini)] == ["ok", "warning", "ok"]
    assert f"Version {installed} started in the sandbox, and made a request" in codex["found"]
    assert "npm install -g @openai/codex@0.1.0" in codex["mend"]
    assert "can run at once" in finding(found, "program_capacity")["found"]
    assert simulator.calls == []


def test_one_that_is_missing_or_makes_no_request_fails_nothing(serve, open_folder):
    (idle := open_folder / "idle").write_text("#!/bin/sh\necho 0.177.3\n")
    idle.chmod(0o755)

    found = checkup(serve(programs={"codex": str(idle), "gemini-cli": str(open_folder / "none")}))

    missing, silent, misnamed = (finding(found, "program", name) for name in PROGRAMS)
    assert [each["status"] for each in (missing, silent, misnamed)] == [
        "skipped",
        "warning",
        "warning",
    ]
    assert "npm install -g @anthropic-ai/claude-code" in missing["mend"]
    assert "made no request" in silent["found"]
    assert str(open_folder) not in silent["found"] + misnamed["found"]
    assert found["status"] == "warning"


def test_with_no_sandbox_none_is_started(serve, api_settings):
    found = checkup(serve(shell=False, **api_settings))

    assert all("there is none" in finding(found, "program", name)["found"] for name in PROGRAMS)
    assert "program_capacity" not in [each["name"] for each in found["findings"]]


def test_the_tests_cannot_find_a_program_of_the_machines_own(tmp_path, tmp_path_factory):
    for name in ("claude", "git"):
        (tmp_path / name).touch(0o755)

    stand_in = without_agent_programs(tmp_path, tmp_path_factory.mktemp)

    assert [file.name for file in stand_in.iterdir()] == ["git"]
    assert [shutil.which(name) for name in ("claude", "codex", "gemini")] == [None] * 3
