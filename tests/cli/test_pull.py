"""Having on disk what was made or chosen on the server."""

import json
from zipfile import ZipFile

import pytest

from tests.support.samples import GPT, skill_md, write_files
from tests.support.scripts import dormant, says, script

FIRST, SECOND = skill_md(), skill_md() + "Warm the pot.\n"


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def stored(api, skill_dir):
    """A skill whose first version is on disk, and whose second is current."""
    first = {"same.md": "Same.\n", "old/gone.md": "Gone.\n"}
    write_files(skill_dir, first)
    api.skill(FIRST, **first)
    return api.skill(SECOND, **{"same.md": "Same.\n", "scripts/new.sh": "#!/bin/sh\n"})


def test_pull_changes_only_what_differs_and_stores_nothing(skillgrid, api, stored, skill_dir):
    crlf = {"SKILL.md": FIRST.replace("\n", "\r\n"), "same.md": "Same.\r\n", ".env": "A=1"}
    before = files_in(write_files(skill_dir, crlf))

    assert "+Warm the pot." in skillgrid("diff", skill_dir).stdout
    assert "-Gone." in skillgrid("pull", skill_dir, "--dry-run").stdout
    assert files_in(skill_dir) == before
    assert skillgrid("pull", skill_dir).exit_code == 0

    assert files_in(skill_dir) == {
        **{name: before[name] for name in ("same.md", ".env", "evals/triggers.json")},
        "SKILL.md": SECOND.replace("\n", "\r\n").encode(),
        "scripts/new.sh": b"#!/bin/sh\n",
    }
    assert (skill_dir / "scripts/new.sh").stat().st_mode & 0o100
    assert not (skill_dir / "old").exists()
    skillgrid("pull", skill_dir, "--version", 1)
    assert files_in(skill_dir) == before
    assert api.items("/v1/skills") == [stored]


@pytest.mark.usefixtures("stored")
def test_pull_loses_no_change_unforced_and_never_follows_a_link(skillgrid, skill_dir, tmp_path):
    before = files_in(write_files(skill_dir, {"same.md": "Mine.\n"}))
    refused = skillgrid("pull", skill_dir)
    assert (refused.exit_code, files_in(skill_dir)) == (2, before)
    assert "--force" in refused.stderr
    skillgrid("pull", skill_dir, "--force")
    assert (skill_dir / "same.md").read_text() == "Same.\n"

    other = write_files(tmp_path / "other", {"notes.md": "Mine."})
    assert "holds no skill" in skillgrid("pull", "tea-timer", other).stderr
    (other / "scripts").symlink_to(skill_dir / "evals")
    assert "symbolic link" in skillgrid("pull", "tea-timer", other, "--force").stderr
    (other / "scripts").unlink()
    skillgrid("pull", "tea-timer", other, "--force")
    assert files_in(other).keys() == {"notes.md", "SKILL.md", "same.md", "scripts/new.sh"}


def test_an_eval_file_beside_the_skill_is_never_removed(skillgrid, api, skill_dir):
    write_files(skill_dir, {"mine.json": [{"query": "Tea?", "should_trigger": True}]})
    skillgrid("run", skill_dir, "-m", GPT, "--suite", skill_dir / "mine.json", "--repeats", 1)
    api.skill(SECOND)

    pulled = json.loads(skillgrid("pull", skill_dir, "--json").stdout)

    assert (pulled["disk_version"], pulled["version"], pulled["removed"]) == (1, 2, [])

    # A command that is not told of the file stores it as a part of the skill.
    api.skill(SECOND, **{"mine.json": (skill_dir / "mine.json").read_text()})
    pulled = json.loads(skillgrid("pull", skill_dir, "--version", 1, "--json").stdout)

    assert (pulled["disk_version"], pulled["removed"]) == (3, [])
    assert "mine.json" not in pulled["diff"]


@pytest.mark.usefixtures("stored")
def test_a_path_that_cannot_be_used_is_explained(skillgrid, skill_dir, tmp_path, monkeypatch):
    assert "--zip" in skillgrid("pull", skill_dir, tmp_path / "out.zip").stderr

    monkeypatch.chdir(tmp_path)
    write_files(tmp_path / "kk", {"SKILL.md": "---\nname: [\n"})
    assert "skillgrid pull NAME kk --force" in skillgrid("pull", "kk", "--force").stderr

    monkeypatch.chdir(skill_dir.parent)
    write_files(skill_dir, {"SKILL.md": skill_md("x" * 999)})
    assert "Shorten it" in skillgrid("diff", "tea-timer").stderr
    assert skillgrid("pull", "tea-timer", skill_dir, "--force").exit_code == 0
    assert (skill_dir / "SKILL.md").read_text() == SECOND


def test_a_version_that_a_later_command_hid_is_pointed_to(skillgrid, api, skill_dir, tmp_path):
    for text in (FIRST, SECOND, FIRST):
        api.skill(text)

    assert f"skillgrid pull {skill_dir} --version 2" in skillgrid("pull", skill_dir).stdout
    assert "-Warm the pot." in skillgrid("diff", skill_dir, "--base", 2).stdout
    skillgrid("pull", "tea-timer", "--version", 2, "--zip", tmp_path / "tea.zip")
    with ZipFile(tmp_path / "tea.zip") as archive:
        assert archive.read("tea-timer/SKILL.md").decode() == SECOND


def test_a_prompt_is_pulled_without_its_neighbours(skillgrid, api, tmp_path):
    folder = write_files(tmp_path / "prompts", {"tea.prompt.md": "One.", "notes.md": "Mine."})
    for text in ("One.", "Two."):
        api.ok("POST", "/v1/skills", json={"content": text, "filename": "tea.prompt.md"})

    skillgrid("pull", folder / "tea.prompt.md")
    assert files_in(folder) == {"tea.prompt.md": b"Two.", "notes.md": b"Mine."}
    skillgrid("pull", "tea", folder, "--version", 1)
    assert files_in(folder) == {"tea.prompt.md": b"One.", "notes.md": b"Mine."}


def test_apply_writes_only_what_was_chosen(skillgrid, api, simulator, skill_dir):
    simulator.script = script(target=dormant)
    run, main = api.run(skill={"content": FIRST}), skill_dir / "SKILL.md"
    edits = [
        {"theme": 1, "reason": "It helps.", "action": action, "new": "Use it for any tea."}
        for action in ("describe", "add")
    ]
    simulator.script = script(assistant=says(suggestions=edits))
    job = api.job(f"/v1/runs/{run['id']}/improve")["id"]

    api.ok("PUT", f"/v1/jobs/{job}/accepted", json={"suggestion_ids": []})
    none = skillgrid("apply", job, skill_dir, "--verify")
    assert (none.exit_code, main.read_text()) == (0, FIRST)
    assert f"skillgrid apply {job} {skill_dir} --only 1" in none.stdout

    saved = api.ok("POST", f"/v1/jobs/{job}/apply", json={"suggestion_ids": [2]})
    inode = main.stat().st_ino
    assert "Applied 2. The skill is now version 2." in skillgrid("apply", job, skill_dir).stdout
    assert main.read_text() == api.text_of(saved) != FIRST
    assert main.stat().st_ino != inode  # Replaced whole, so never left half written.
