"""`skillgrid preview`, where it starts no program."""

import json

import pytest

from tests.support.altered_skills import ALTERED
from tests.support.samples import JUDGE, binary, skill_md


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


def test_the_files_real_name_reaches_the_server(api, skillgrid, tmp_path):
    content = skill_md(description="Fixes issue #12.")
    (tmp_path / "tea").mkdir()
    (tmp_path / "tea/skill.md").write_text(content)

    said = " ".join(skillgrid("preview", tmp_path / "tea").stdout.split())
    asked = api.ok("POST", "/v1/previews", json={"skill": {"files": {"SKILL.MD": content}}})

    assert "does not find it, as its file is named skill.md" in said
    assert "as a comment" in said
    warned = {each["client"] for each in asked["clients"] if each["status"] == "dropped"}
    assert warned == {"claude-code", "codex", "gemini-cli"}


def test_the_preview_agrees_with_lint(api):
    for name, (files, *_) in ALTERED.items():
        source = {"files": {path: binary(data) for path, data in files.items()}, "name": name}

        findings = api.ok("POST", "/v1/lint", json=source)["findings"]
        generic, *imitations = api.ok("POST", "/v1/previews", json={"skill": source})["clients"]

        assert generic["findings"] == []
        for each in imitations:
            own = [finding for finding in findings if each["client"] in finding["programs"]]
            effects = {finding["programs"][each["client"]] for finding in own}
            assert each["findings"] == own, name
            assert (each["listed_as"] == "absent") == bool(effects & {"skipped", "hidden"}), name
            says_all_is_well = each["detail"] == "The model sees the whole description."
            assert says_all_is_well == (not own and each["client"] != "codex"), (name, each)


def test_a_rewritten_body_is_said_with_its_line(api, skillgrid, skill_dir):
    (skill_dir / "SKILL.md").write_text(skill_md(body="A pot costs $2 a day."))

    said = " ".join(skillgrid("preview", skill_dir).stdout.split())

    assert "claude-code The model sees the whole description. The body is rewritten" in said
    assert "SKILL.md:5: error: When the skill is given arguments" in said


def test_what_is_shown_stands_under_its_client_and_no_loss_is_empty(api, skillgrid, skill_dir):
    (skill_dir / "SKILL.md").write_text(skill_md(description="Makes our #1 tea."))

    lines = [line.rstrip() for line in skillgrid("preview", skill_dir).stdout.splitlines()]

    assert any(line.startswith("   ") and "Shown: Makes our" in line for line in lines)
    assert not any(line.endswith("Lost:") for line in lines)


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
