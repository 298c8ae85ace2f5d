"""`skillgrid preview`, where it starts no program."""

import json

import pytest

from tests.support.samples import JUDGE, skill_md


def write_skills(folder, number, description="Knows coffee."):
    for name in (f"barista-{each}" for each in range(number)):
        (folder / name).mkdir(parents=True)
        (folder / name / "SKILL.md").write_text(skill_md(name, description))
    return folder


def test_the_imitations_go_by_the_model_and_a_folder_of_competitors(
    api, skillgrid, skill_dir, tmp_path
):
    others = write_skills(tmp_path / "others", 100)

    def in_claude_code(*options):
        ran = skillgrid("preview", skill_dir, "--competitor", others, "--json", *options)
        clients = json.loads(ran.stdout)["clients"]
        return next(each["listed_as"] for each in clients if each["client"] == "claude-code")

    assert in_claude_code("-m", JUDGE) == "name_only"
    assert in_claude_code("-m", "anthropic/claude-opus-4-7") == "whole"


def test_what_no_imitation_shows_is_warned_of(api, skillgrid, tmp_path):
    content = skill_md(description="Fixes issue #12.")
    (tmp_path / "tea").mkdir()
    (tmp_path / "tea/skill.md").write_text(content)

    said = " ".join(skillgrid("preview", tmp_path / "tea").stdout.split())
    asked = api.ok("POST", "/v1/previews", json={"skill": {"files": {"SKILL.MD": content}}})

    assert "do not find skill.md" in said
    assert "as a comment" in said
    warned = {each["client"] for each in asked["clients"] if "not find it" in each["detail"]}
    assert warned == {"claude-code", "codex", "gemini-cli"}


def test_an_empty_description_is_never_whole(api):
    skill = {"content": skill_md(description="")}

    clients = api.ok("POST", "/v1/previews", json={"skill": skill})["clients"]

    assert {each["client"]: (each["status"], each["listed_as"]) for each in clients} == {
        "generic": ("name_only", "name_only"),
        "claude-code": ("capped", "cut"),
        "codex": ("dropped", "absent"),
        "gemini-cli": ("name_only", "name_only"),
    }


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "Name a skill's folder"),
        (["two"], "preview one skill"),
        (["two", "--installed"], "--installed needs --program"),
        (["two", "--run=run_1"], "Name no others"),
        (["two", "--program=codex", "--context-tokens=9"], "goes by --model"),
        (["nowhere", "--program=codex"], "nowhere: No such file"),
        (["empty", "--program=codex"], "nor has any folder in it"),
        (["many", "--program=codex"], "over 500 skills"),
    ],
)
def test_bad_input_is_refused_before_a_server_starts(
    skillgrid, tmp_path, monkeypatch, arguments, said
):
    monkeypatch.chdir(tmp_path)
    write_skills(tmp_path / "two", 2)
    (tmp_path / "empty").mkdir()
    if "many" in arguments:
        write_skills(tmp_path / "many", 501)

    ran = skillgrid("preview", *arguments)

    assert (ran.exit_code, said in ran.stderr) == (2, True), ran.output
    assert not (tmp_path / "data").exists()
