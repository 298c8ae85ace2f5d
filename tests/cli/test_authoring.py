import json
import re

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion
from tests.support.samples import GPT, skill_md, varied_probes
from tests.support.scripts import script


@pytest.fixture(autouse=True)
def _improvising(simulator):
    simulator.script = default_script


@pytest.mark.usefixtures("api")
def test_run_offers_to_write_probes_for_a_bare_skill(skillgrid, simulator, skill_dir):
    file = skill_dir / "evals/triggers.json"
    file.unlink()
    file.parent.rmdir()

    refused = skillgrid("run", skill_dir, "-m", GPT, "--yes")
    assert (refused.exit_code, simulator.calls, file.parent.exists()) == (2, [], False)
    assert "--generate" in refused.stderr

    ran = skillgrid("run", skill_dir, "-m", GPT, "--generate", "--json")
    saved = json.loads(file.read_text())
    assert [entry["should_trigger"] for entry in saved] == [True] * 6 + [False] * 3
    assert len(json.loads(ran.stdout)["cells"]) == 9

    file.write_text(json.dumps(saved[1:]))
    assert len(json.loads(skillgrid("run", skill_dir, "-m", GPT, "--json").stdout)["cells"]) == 8


@pytest.mark.usefixtures("api")
def test_generate_never_loses_what_a_file_holds(skillgrid, simulator, skill_dir):
    file = skill_dir / "evals/triggers.json"
    own = {"_note": "mine", "queries": [{"query": "Thé?", "should_trigger": True, "notes": "x"}]}
    file.write_text(json.dumps(own))

    assert "--mode" in skillgrid("generate", skill_dir).stderr
    simulator.script = script(assistant=Completion("No."))
    failed = skillgrid("generate", skill_dir, "--mode", "replace")
    assert (failed.exit_code, json.loads(file.read_text())) == (3, own)
    assert "holds no JSON" in failed.stdout

    simulator.script = default_script
    assert skillgrid("generate", skill_dir, "--mode", "append").exit_code == 0
    grown = json.loads(file.read_text())
    assert (grown["_note"], grown["queries"][0], len(grown["queries"])) == (
        "mine",
        own["queries"][0],
        10,
    )

    assert all("query" in entry for entry in grown["queries"])
    simulator.script = script(assistant=default_script(simulator.calls[-1]))
    assert skillgrid("generate", skill_dir, "--mode", "replace").exit_code == 0
    assert json.loads(file.read_text()) == grown["queries"][1:]

    simulator.script = default_script
    assert skillgrid("generate", skill_dir, "--regression-cases", 2).exit_code == 0
    assert len(json.loads((skill_dir / "evals/evals.json").read_text())["evals"]) == 2


@pytest.mark.usefixtures("api")
def test_improve_shows_diffs_and_writes_only_when_told(skillgrid, skill_dir):
    main, vague = (
        skill_dir / "SKILL.md",
        skill_md(description="Helps.").replace("\n", "\r\n").encode(),
    )
    main.write_bytes(vague)
    assert "Run it first" in skillgrid("improve", skill_dir).stderr
    assert skillgrid("run", skill_dir, "-m", GPT).exit_code == 1

    shown = skillgrid("improve", skill_dir)

    assert "-description: Helps.\n+description: " in shown.stdout
    assert (shown.exit_code, main.read_bytes()) == (0, vague)
    job = re.search(r"job_\w+", shown.stdout)[0]
    main.write_bytes(vague + b"More.")
    assert skillgrid("apply", job, skill_dir).exit_code == 2
    assert main.read_bytes() == vague + b"More."

    main.write_bytes(vague)
    applied = skillgrid("apply", job, skill_dir, "--only", 1, "--verify")

    assert re.search(r"resolved +Wording the description lacks", applied.stdout)
    assert re.search(rb"description: [^\r]*brewing[^\r]*\r\n---\r\n", main.read_bytes())
    main.write_bytes(vague)
    assert skillgrid("improve", skill_dir, "--write").exit_code == 0
    assert main.read_bytes() != vague


def test_optimize_asks_at_the_gate_and_writes_only_when_told(skillgrid, skill_dir, monkeypatch):
    main, vague = skill_dir / "SKILL.md", skill_md(description="Helps.")
    main.write_text(vague)
    (skill_dir / "evals/triggers.json").write_text(json.dumps(varied_probes()))
    command = ("optimize", skill_dir, "-m", GPT, "--repeats", 1, "--candidates", 1)
    monkeypatch.setenv("SKILLGRID_COST_GATE_USD", "0.01")

    assert "Nothing was spent. To run, pass --budget" in skillgrid(*command).stderr
    shown = skillgrid(*command, "--yes")
    assert "Improved: of 10 final probes, 5 did better" in shown.stdout
    assert ("(simulated)" in shown.stdout, main.read_text()) == (True, vague)

    assert skillgrid(*command, "--yes", "--write").exit_code == 0
    assert "steeping" in main.read_text()


@pytest.mark.usefixtures("api")
def test_competitors_and_clients(skillgrid, skill_dir, tmp_path):
    rival = tmp_path / "bikes"
    rival.mkdir()
    (rival / "SKILL.md").write_text(skill_md("bikes", "Fixing bikes. " * 700))
    routing = [
        {"query": "Brewing tea", "expected_skill": "tea-timer"},
        {"query": "Fixing bikes", "expected_skill": "bikes"},
    ]
    (skill_dir / "evals/triggers.json").write_text(json.dumps(routing))
    crowd = ("--competitor", rival, "--competitor", skill_dir)

    ran = skillgrid(
        "run", skill_dir, "-m", GPT, "--client", "native", "--client", "gemini-cli", *crowd
    )

    assert re.search(r"Went to +tea-timer +bikes\s+tea-timer +2 +·\s+bikes +· +2", ran.stdout)
    shown = skillgrid("preview", rival, "--competitor", "tea-timer").stdout
    assert re.search(r"claude-code +The description is over the cap, and the model sees 1,", shown)
    assert re.search(r"codex +The client shows no descriptions", shown)
