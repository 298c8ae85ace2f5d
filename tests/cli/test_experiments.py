"""`assess`, `save` and `trim`."""

import json
import shlex

from skillgrid.simulator.default_script import default_script
from tests.support.samples import GPT, skill_md, write_files
from tests.support.sections import TASKS, obedient, with_sections


def test_assess_writes_nothing_and_its_next_command_saves_the_cases(skillgrid, simulator, tmp_path):
    simulator.script = default_script
    folder = write_files(tmp_path / "my tea", {"SKILL.md": skill_md()})

    assessed = skillgrid("assess", folder / "SKILL.md", "-m", GPT, "--json", "--yes")

    printed = json.loads(assessed.stdout)
    assert (assessed.exit_code, printed["verdict"]) == (0, "keep")
    screen = assessed.stderr[assessed.stderr.index("Verdict: keep (simulated)") :]
    assert (len(screen.splitlines()) <= 24, "model-labelled" in screen) == (True, True)
    assert [path.name for path in folder.iterdir()] == ["SKILL.md"]
    save = shlex.split(printed["result"]["next_steps"][0]["command"])
    assert skillgrid(*save[1:]).exit_code == 0
    assert sorted(path.name for path in (folder / "evals").iterdir()) == [
        "evals.json",
        "triggers.json",
    ]


def test_trim_writes_only_when_told_and_spares_what_is_untested(skillgrid, simulator, tmp_path):
    simulator.script = obedient
    whole = with_sections("Time", "Kettles").replace("LONG.", "LONG. See references/green.md.")
    files = {"SKILL.md": whole, "references/green.md": "Green tea.", "mine/tasks.json": TASKS}
    folder = write_files(tmp_path / "tea-timer", files)

    trimmed = skillgrid(
        "trim",
        folder,
        "--suite",
        folder / "mine/tasks.json",
        "-m",
        GPT,
        "--margin",
        "0.5",
        "--json",
        "--yes",
    )

    assert (trimmed.exit_code, (folder / "SKILL.md").read_text()) == (0, whole)
    assert "That is a gap in the suite" in trimmed.stderr
    apply = shlex.split(json.loads(trimmed.stdout)["result"]["next_steps"][0]["command"])
    assert skillgrid(*apply[1:]).exit_code == 0
    assert (folder / "SKILL.md").read_text() == with_sections("Time", "Kettles")
    assert not (folder / "references").exists()
