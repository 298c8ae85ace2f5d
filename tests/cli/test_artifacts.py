import json
import shutil

import pytest

from tests.support.processes import ROOT
from tests.support.samples import GPT
from tests.support.scripts import agent, script, uses, writes

EXAMPLE = ROOT / "examples/decision-brief"
BRIEF = "---\ntitle: Exports\nstatus: draft\n---\n## Problem\n## Decision\n## Open questions\n"


@pytest.mark.usefixtures("api")
def test_the_example_passes_with_an_agent_that_follows_it(
    skillgrid, simulator, tmp_path, bubblewrap
):
    writer = agent(
        uses("activate_skill", name="house-style"),
        uses("read_file", path="files/notes.md"),
        writes("brief.md", BRIEF + "customer " * 30),
        writes("decisions.json", json.dumps([{"decision": "a", "reason": "b"}] * 2)),
    )
    checker = agent(uses("read_file", path="brief.md"))
    simulator.script = script(
        target=lambda call: (checker if "ready" in call.prompt else writer)(call)
    )

    ran = skillgrid("run", EXAMPLE, "-m", GPT, "--out", tmp_path / "out")

    assert (ran.exit_code, "2 cases as artifact" in ran.stdout) == (0, True), ran.output
    [saved] = (tmp_path / "out").iterdir()
    assert (saved / "write/artifacts/brief.md").read_text().startswith(BRIEF)
    assert "Faster search" in (saved / "check/transcript.jsonl").read_text()
    assert list((saved / "check/artifacts").iterdir()) == []
    assert skillgrid("run", EXAMPLE, "-m", GPT, "--no-shell").exit_code == 3


def test_a_missing_fixture_stops_its_case_and_a_link_out_of_an_overlay_stops_the_run(
    skillgrid, simulator, tmp_path
):
    folder = shutil.copytree(EXAMPLE, tmp_path / "decision-brief")
    (folder / "evals/files/notes.md").rename(tmp_path / "notes.md")

    ran = skillgrid("run", folder, "-m", GPT, "--case", "write")
    assert "came without files/notes.md" in ran.stderr
    (folder / "evals/setup/notes.md").symlink_to(tmp_path / "notes.md")
    assert "links to something outside" in skillgrid("run", folder, "-m", GPT).stderr
    assert simulator.calls == []


@pytest.mark.usefixtures("api")
def test_the_server_decides_on_a_workspace_and_the_command_says_why(skillgrid, skill_dir):
    evals = {"evals": [{"prompt": "Write up the teas", "assertions": ["teas.md is created"]}]}
    (skill_dir / "evals/triggers.json").write_text(json.dumps(evals))

    ran = skillgrid("run", skill_dir, "-m", GPT, "--max-seconds", 60)
    left_off = skillgrid("run", skill_dir, "-m", GPT, "--no-workspace")

    assert (ran.exit_code, "With a workspace. Case" in ran.stdout) == (0, True), ran.output
    assert (left_off.exit_code, "There is no workspace" in left_off.stdout) == (3, True)


@pytest.mark.usefixtures("api")
def test_a_competitor_of_the_same_name_gets_a_warning_unless_it_is_the_skill(
    skillgrid, skill_dir, tmp_path
):
    installed = shutil.copytree(skill_dir, tmp_path / "installed/tea-timer")
    (installed / "notes.md").write_text("An identical copy would be the skill itself.")

    itself, other = (
        " ".join(skillgrid("run", skill_dir, "-m", GPT, "--competitor", path).stdout.split())
        for path in (skill_dir, installed)
    )

    assert ("is left out" in itself, "is left out" in other) == (False, True)
