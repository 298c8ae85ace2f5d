"""Commands that take a skill, given a folder of them."""

import json

import pytest

from skillgrid.simulator.default_script import default_script
from tests.support.samples import GPT, probes, skill_md, varied_probes, write_files

VAGUE = "Helps."


@pytest.fixture
def folder(tmp_path, simulator):
    """Two plugins with a skill of one name, a skill with probes, a broken one and a prompt."""
    simulator.script = default_script
    files = {
        ".git/HEAD": "",
        "bar/skills/brew/SKILL.md": skill_md("brew", "Brews beer. Use for questions about hops."),
        "cafe/skills/brew/SKILL.md": skill_md("brew", "Brews coffee. Use for espresso questions."),
        "cafe/skills/tea-timer/SKILL.md": skill_md(description=VAGUE),
        "cafe/skills/tea-timer/evals/own.json": probes(2, 1),
        "cafe/skills/torn/SKILL.md": skill_md("torn"),
        "cafe/skills/torn/evals/evals.json": "[{",
        "greet.prompt.md": "Say hello.",
    }
    return write_files(tmp_path / "shop", files)


def said(ran):
    return " ".join(ran.output.split())


def written(folder):
    return sorted(
        str(file.relative_to(folder).parents[1]) for file in folder.rglob("triggers.json")
    )


def test_generate_fills_the_gaps_under_one_gate(api, skillgrid, simulator, folder):
    refused = skillgrid("generate", folder, "--budget", 0, "--yes")
    assert (refused.exit_code, simulator.calls, written(folder)) == (2, [], []), refused.output
    assert "in about 4 calls" in said(refused)

    ran = skillgrid("generate", folder, "--json")

    assert written(folder) == ["bar/skills/brew", "cafe/skills/brew"]
    assert (ran.exit_code, len(ran.stdout.splitlines())) == (3, 2)
    assert said(ran).count("Estimated cost") == 1
    assert "Left out: tea-timer. They have such cases." in said(ran)
    assert "A broken skill is left out" in said(ran)
    assert {skill["slug"] for skill in api.items("/v1/skills")} == {"bar:brew", "cafe:brew"}

    assert "bar:brew, triggers (" in said(skillgrid("history", folder))
    assert "cafe:brew, triggers" in said(skillgrid("graduation", "list", folder))
    assert len(skillgrid("history", folder / "bar/skills/brew", "--json").stdout.splitlines()) == 1
    assert "Name one: bar:brew, cafe:brew" in said(skillgrid("history", "brew"))


def test_the_jobs_of_a_folder_share_one_budget(api, skillgrid, simulator, folder):
    skill = api.skill(skill_md("probe"))
    estimate = api.ok("POST", f"/v1/suites/{api.suite(skill)['id']}/generate/estimate")
    budget_usd = 1.5 * estimate["suggested_budget_usd"]

    ran = skillgrid("generate", folder, "--budget", budget_usd, "--json")

    first, second = map(json.loads, ran.stdout.splitlines())
    assert first["estimate"]["budget_usd"] == budget_usd
    assert second["estimate"]["budget_usd"] == pytest.approx(budget_usd - first["cost_usd"])


def test_improve_takes_the_weak_skills_and_apply_finds_its_own(api, skillgrid, folder):
    main = folder / "cafe/skills/tea-timer/SKILL.md"
    ran = skillgrid("run", main, "-m", GPT, "--competitor", folder, "--repeats", 1, "--json")
    assert [each["name"] for each in json.loads(ran.stdout)["competitors"]] == ["brew", "torn"]
    assert "has the name of" in said(ran)

    improved = skillgrid("improve", folder, "--json")
    assert "They have not been run as they are now" in said(improved)
    assert main.read_text() == skill_md(description=VAGUE)

    applied = skillgrid("apply", json.loads(improved.stdout)["id"], folder)
    assert applied.exit_code == 0, applied.output
    assert main.read_text() != skill_md(description=VAGUE)


def test_optimize_prices_all_the_skills_that_have_enough_probes(api, skillgrid, simulator, folder):
    write_files(folder, {f"{p}/skills/brew/evals/a.json": varied_probes() for p in ("bar", "cafe")})

    ran = skillgrid("optimize", folder, "-m", GPT, "--competitor", folder / "cafe", "--budget", 0)

    assert (ran.exit_code, simulator.calls) == (2, [])
    assert "One job for each of 2 skills" in said(ran)
    assert "Left out: tea-timer. They have too few probes." in said(ran)


def test_optimize_stores_the_requests_of_a_competitor_on_disk(api, skillgrid, folder):
    write_files(folder, {"bar/skills/brew/evals/a.json": varied_probes()})
    rival = folder / "cafe/skills/tea-timer"

    skillgrid("optimize", folder / "bar", "-m", GPT, "--competitor", rival, "--budget", 0)

    [stored] = api.items("/v1/skills", slug="tea-timer")
    assert [suite["case_count"] for suite in api.items(f"/v1/skills/{stored['id']}/suites")] == [3]


@pytest.mark.parametrize(
    "arguments",
    [
        ("generate", "--suite=a.json"),
        ("optimize", "-m", GPT, "--suite=a"),
        ("improve", "--write", "--verify"),
    ],
)
def test_what_is_for_one_skill_is_refused(api, skillgrid, folder, arguments):
    ran = skillgrid(*arguments, folder)

    assert (ran.exit_code, "is for one skill" in ran.stderr) == (2, True), ran.output


def test_preview_lists_the_skills_as_installed_together(api, skillgrid, folder):
    hidden = "---\nname: quiet\ndescription: Hush.\ndisable-model-invocation: true\n---\nHush.\n"
    write_files(folder, {".claude/skills/quiet/SKILL.md": hidden})

    rows = [line.split() for line in skillgrid("preview", folder).stdout.splitlines()]

    assert rows[0][:3] == ["Skill", "generic", "claude-code"]
    assert [row[:3] for row in rows[1:4]] == [
        ["quiet", "whole", "absent"],
        ["bar:brew", "whole", "whole"],
        ["cafe:brew", "whole", "whole"],
    ]


def test_convert_writes_each_skills_files_in_its_own_place(skillgrid, folder, tmp_path):
    write_files(folder, {"bar/skills/brew/evals/own.json": probes(1)})
    assert "Give --out a folder" in skillgrid("convert", folder).stderr

    ran = skillgrid("convert", folder, "--out", tmp_path / "out")

    files = {str(f.relative_to(tmp_path / "out")) for f in (tmp_path / "out").rglob("*.json")}
    assert files == {"bar/skills/brew/evals/own.json", "cafe/skills/tea-timer/evals/own.json"}
    assert (ran.exit_code, "No eval files: cafe:brew, greet." in said(ran)) == (3, True)
