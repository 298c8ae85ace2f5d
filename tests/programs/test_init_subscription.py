"""`skillgrid init` for a user who has signed-in programs and no key."""

import json
import tomllib
from pathlib import Path

from tests.support.samples import skill_md, write_files


def test_it_takes_the_first_program_that_is_signed_in(user, skillgrid, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "tea-timer", {"SKILL.md": skill_md()}))
    Path(user.programs["claude-code"]).write_text("#!/bin/sh\necho Signed out\n")
    Path(user.programs["codex"]).write_text("#!/bin/sh\necho Logged in using ChatGPT\n")

    ran = skillgrid("init", "--json")

    done = json.loads(ran.stdout)
    assert (done["models_from"], done["programs"]) == ("subscription", list(user.programs))
    assert "Claude Code is not signed in" in done["warnings"][0]
    assert tomllib.loads(Path("skillgrid.toml").read_text()) == {
        "models": ["codex/default"],
        "subscription": True,
    }
