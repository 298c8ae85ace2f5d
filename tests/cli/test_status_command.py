"""`skillgrid status`."""

import json
import shlex

from tests.support.samples import GPT, JUDGE, probes, skill_md, write_files


def test_status_follows_a_folder_through_a_run_and_an_edit(skillgrid, api, tmp_path):
    files = {
        "my skills/tea-timer/SKILL.md": skill_md(),
        "my skills/tea-timer/evals/triggers.json": probes(1, 1),
        "my skills/bare/SKILL.md": skill_md("bare"),
        "my skills/torn/SKILL.md": skill_md("torn"),
        "my skills/torn/evals/evals.json": "{",
    }
    folder = write_files(tmp_path / "repository", files)
    tea = folder / "my skills/tea-timer"

    def rows():
        printed = json.loads(skillgrid("status", folder, "--json").stdout)
        assert [each["path"] for each in printed["broken"]] == [str(folder / "my skills/torn")]
        return {row["slug"]: row for row in printed["skills"]}

    before = rows()
    assert before["bare"]["next_action"]["code"] == "no_cases"
    assert api.items("/v1/skills") == []
    _, *advised = shlex.split(before["tea-timer"]["next_action"]["command"].replace("MODEL", GPT))
    assert skillgrid(*advised, "--judge", JUDGE).exit_code == 0
    tested = rows()["tea-timer"]
    assert (tested["version"], tested["skill_changed"], tested["cases_changed"]) == (
        1,
        False,
        False,
    )

    (tea / "SKILL.md").write_text(skill_md(body="Edited."))
    [suite] = api.items(f"/v1/skills/{tested['skill_id']}/suites")
    api.ok("POST", f"/v1/suites/{suite['id']}/cases", json=probes(2)[1])
    shown, stored = skillgrid("status", folder), skillgrid("status")

    assert shown.exit_code == 0
    assert f"{GPT} (simulated)" in shown.stdout
    [line] = [line for line in shown.stdout.splitlines() if line.startswith("tea-timer ")]
    assert line.split()[1:4] == ["new", "both", "3"]
    assert "passed 2/2*" in line
    assert f"skillgrid run '{tea}' -m {GPT}" in shown.stdout
    assert "torn" in shown.stderr
    assert "1 skill: 1 cases changed." in stored.stdout
