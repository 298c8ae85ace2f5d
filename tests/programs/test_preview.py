"""`skillgrid preview --program`, on the real programs."""

import json

import pytest

from tests.support.client import codes, problem
from tests.support.programs import inside
from tests.support.samples import DESCRIPTION, GPT, JUDGE, skill_md, varied_probes
from tests.support.scripts import dormant, script

PATH = "/v1/program-previews"
LONG = " ".join(f"Leaf {number} steeps well." for number in range(100))


def write(folder, name, content=None, file="SKILL.md"):
    (folder / name).mkdir(parents=True)
    content = content or skill_md(name)
    (folder / name / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def listings(skills):
    return {each["folder"]: each["listed_as"] for each in skills}


def test_each_program_is_given_a_folder_of_skills_as_it_is(api, simulator, skillgrid, tmp_path):
    write(tmp_path, "good")
    write(tmp_path, "good (1)", skill_md("copy"))
    write(tmp_path, "long", skill_md("long", LONG))
    write(tmp_path, "lower", file="skill.md")
    write(tmp_path, "marked", skill_md("marked").encode("utf-8-sig"))
    write(tmp_path, "undescribed", "---\nname: undescribed\n---\nThe first line.\n")
    write(tmp_path, "with-comment", skill_md("with-comment", "Fixes issue #12 and other bugs."))
    write(tmp_path, "with-cr", skill_md("with-cr", LONG[:200]).replace("\n", "\r"))
    programs = ["--program=claude-code", "--program=codex", "--program=gemini-cli"]

    ran = skillgrid("preview", tmp_path, *programs, "--json")

    claude, codex, gemini = previews = list(map(json.loads, ran.stdout.splitlines()))
    assert [list(listings(each["skills"]).values()) for each in previews] == [
        ["whole", "whole", "cut", "absent", "whole", "cut", "whole", "cut"],
        [
            "name_only",
            "name_only",
            "name_only",
            "absent",
            "absent",
            "absent",
            "name_only",
            "absent",
        ],
        ["whole", "whole", "whole", "absent", "whole", "absent", "whole", "absent"],
    ]
    good, _, long, lower, _, undescribed, with_comment, with_cr = claude["skills"]
    assert "as far as a YAML comment" in with_comment["detail"]
    assert "Quote it" in with_comment["flaws"][0]
    assert "CR alone" in with_cr["flaws"][-1]
    assert (good["shown"], good["lost"]) == (DESCRIPTION, "")
    assert long["shown"].rstrip(".…") + long["lost"] == LONG
    assert "must be named SKILL.md" in lower["flaws"][0]
    assert [each["code"] for each in lower["findings"]] == ["wrong_case"]
    assert undescribed["shown"] == "The first line."
    assert "byte-order mark" in codex["skills"][4]["detail"]
    assert "by name alone" in codex["warnings"][0]
    assert gemini["skills"][1]["name"] == "copy"
    for each in previews:
        assert each["version"]
        assert each["request_tokens"] > 5000
        assert each["built_in_skills"]
        assert not set(each["built_in_skills"]) & {"copy", *listings(each["skills"])}
    assert (simulator.calls, api.items("/v1/skills")) == ([], [])


def test_the_users_other_skills_can_take_the_room(api, skillgrid, tmp_path, monkeypatch):
    home, project = tmp_path / "home", tmp_path / "project"
    for number in range(20):
        write(home / ".claude/skills", f"aa-{number}", skill_md(f"aa-{number}", "Short. " * 14))
    write(home / ".claude/skills", "tea")
    write(home / ".agents/skills", "of-another-program")
    write(home / ".claude", "commands", "Deploy it.", "deploy.md")
    (write(project / ".claude/skills", "leaky", file="notes.md") / "SKILL.md").symlink_to(
        home / ".claude/skills/tea/SKILL.md"
    )
    (project / ".claude/skills/linked").symlink_to(write(tmp_path, "elsewhere"))
    skill = write(project, "tea", skill_md("tea", f'"[red]\\e[31m{DESCRIPTION * 4}"'))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(project)

    ran = skillgrid("preview", skill, "--program=claude-code", "-m", JUDGE, "--installed")

    said = " ".join(ran.stdout.split())
    assert "name only tea: The model sees only the name. Lost: [red]\ufffd[31mGives" in said
    assert "Beside 21 other skills" in said
    assert "links to something outside the skill" in said
    assert "has the name of" in said
    assert "linked" in said
    assert "also take room in claude-code's catalog: deploy." in said
    assert "\x1b" not in said


def test_codex_finds_installed_skills_at_any_depth(api, skillgrid, tmp_path, monkeypatch):
    write(tmp_path / ".codex/skills/team", "deep")
    write(tmp_path / ".codex/skills/.system", "its-own")
    (tmp_path / ".codex/skills/team/loop").symlink_to(tmp_path / ".codex/skills/team")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    ran = skillgrid("preview", "--program=codex", "--installed", "--json")

    assert listings(json.loads(ran.stdout)["skills"]) == {"deep": "name_only"}


def test_a_runs_next_step_previews_it_in_its_program(api, simulator, skillgrid):
    simulator.script = script(dormant)
    rival = api.skill(skill_md("coffee"))["id"]
    run = api.run(kind="trigger", models=inside("codex"), repeats=1, competitors=[rival])

    [step] = run["report"]["next_steps"]
    asked = api.ok("POST", step["request"]["path"], json=step["request"]["body"])
    ran = skillgrid(*step["command"].split()[1:], "--json")

    assert codes([step]) == ["rename_skill"]
    assert (asked["program"], asked["model"]) == ("codex", GPT)
    assert listings(asked["skills"] + asked["competitors"]) == {
        "tea-timer": "name_only",
        "coffee": "name_only",
    }
    assert json.loads(ran.stdout)["skills"] == asked["skills"]


def test_a_description_that_the_program_hides_is_not_optimised(api):
    suite = api.suite(api.skill(skill_md()), varied_probes())

    refused = api.post(f"/v1/suites/{suite['id']}/optimize", json={"models": inside("codex")})

    problem(refused, 422, "description_not_shown")


@pytest.mark.parametrize(
    ("skills", "code"),
    [
        ([{"content": "A", "name": "../up"}], "invalid_folder_name"),
        ([{"files": {"SKILL.md": "A", f"{'茶' * 100}/SKILL.md": "B"}}], "invalid_folder_name"),
        ([{"content": "A", "name": "same"}] * 2, "duplicate_skill"),
        ([{"content": "A", "filename": "a.prompt.md"}], "skill_file_missing"),
        ([{"content": "A", "name": str(number)} for number in range(501)], "invalid_request"),
    ],
)
def test_what_cannot_be_installed_is_refused(api, skills, code):
    problem(api.post(PATH, json={"program": "codex", "skills": skills}), 422, code)


def test_a_missing_program_is_refused_with_its_install_command(serve):
    refused = serve().post(PATH, json={"program": "codex", "skills": [{"content": skill_md()}]})

    assert "npm install -g @openai/codex" in problem(refused, 422, "program_unavailable")
