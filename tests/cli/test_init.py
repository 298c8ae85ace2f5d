"""`skillgrid init`, and the commands that then need no `--model`."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.support.processes import problem_printed
from tests.support.samples import GPT, JUDGE, KEYS, probes, skill_md, write_files, write_skill


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / ".git").mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.usefixtures("api")
def test_it_writes_what_run_needs_and_overwrites_nothing(skillgrid, simulator, project):
    write_skill(project, probes(1))
    write_files(
        project,
        {
            "kettle/SKILL.md": skill_md("kettle"),
            "bad/SKILL.md": skill_md("bad"),
            "bad/evals/evals.json": "[{",
        },
    )

    first = json.loads(skillgrid("init", "--json").stdout)

    text = Path("skillgrid.toml").read_text()
    assert first["written"] == ["skillgrid.toml", "kettle/evals/starter.yaml"]
    assert (first["models_from"], first["next_command"]) == ("keys", "skillgrid run")
    assert tomllib.loads(text) == {"models": first["models"]}
    assert sorted(model.partition("/")[0] for model in first["models"]) == sorted(KEYS)
    assert "bad" in first["warnings"][0]
    assert not any(key in text + json.dumps(first) for key in KEYS.values())
    assert not simulator.calls

    Path("skillgrid.toml").write_text(f'models = ["{GPT}"]')
    again = skillgrid("init", "--model", JUDGE)

    assert "Wrote" not in again.stdout
    assert f"Kept skillgrid.toml, with {GPT}" in again.stdout
    assert "--model changes nothing" in again.stdout

    ran = skillgrid("run", "kettle", "--json")

    run = json.loads(ran.stdout)
    assert ([target["model"] for target in run["targets"]], len(run["cells"])) == ([GPT], 4)
    assert f"From skillgrid.toml: models {GPT}." in ran.stderr


@pytest.mark.usefixtures("api")
def test_with_no_key_it_says_how_to_connect_and_goes_on_simulated(skillgrid, project, monkeypatch):
    for provider in KEYS:
        monkeypatch.delenv(f"{provider.upper()}_API_KEY")
    write_files(project, {"SKILL.md": skill_md()})

    said = skillgrid("init").stdout
    ran = skillgrid("run")

    assert "sim-b/steady (simulated)" in said
    assert "ANTHROPIC_API_KEY" in said
    assert said.endswith("Next: skillgrid run\n")
    assert (ran.exit_code, "PASSED (simulated)" in ran.stdout) == (0, True), ran.output
    generated = json.loads(skillgrid("generate", ".", "--json").stdout)
    assert (generated["assistant_model"], generated["status"]) == ("sim-b/steady", "completed")
    # The file lies in the skill's folder, and a change to it must not make a new version.
    Path("skillgrid.toml").write_text('models = ["sim-a/eager"]')
    assert "skillgrid.toml" not in skillgrid("diff", ".").stdout


@pytest.mark.usefixtures("api")
def test_a_named_model_is_checked_first(skillgrid, project):
    for mistyped in ("nobody/model", "two words"):
        refused = skillgrid("init", "--model", mistyped, "--json")

        assert (refused.exit_code, problem_printed(refused)["code"]) == (2, "unknown_model")
        assert not Path("skillgrid.toml").exists()

    done = json.loads(skillgrid("init", "-m", "groq/llama", "--json").stdout)

    assert (done["models"], done["next_command"]) == (["groq/llama"], None)
    assert "GROQ_API_KEY" in done["warnings"][0]


@pytest.mark.usefixtures("api")
def test_the_file_serves_each_command_unless_a_flag_names_a_model(skillgrid, simulator, project):
    write_files(project, {"kettle/SKILL.md": skill_md("kettle")})
    for command in ("run", "assess", "trim", "optimize", "collisions"):
        refused = skillgrid(command, "kettle")
        assert (refused.exit_code, "`skillgrid init`" in refused.stderr) == (2, True), command

    Path("skillgrid.toml").write_text(f'models = ["{GPT}"]\nbudget_usd = 0\njudge = "{JUDGE}"')
    skillgrid("init")
    over_budget = skillgrid("run", "--json")
    assessed = skillgrid("assess")

    problem = problem_printed(over_budget)
    assert (over_budget.exit_code, problem["code"]) == (2, "cost_confirmation_required")
    assert problem["suggested_budget_usd"] > 0
    assert f"judge {JUDGE}" in over_budget.stderr
    assert "starter.yaml is left out" in assessed.stdout
    assert (assessed.exit_code, simulator.calls) == (2, [])
    assert f"model {GPT}" in skillgrid("preview", "kettle").stderr

    by_flag = skillgrid("run", "--model", GPT, "--case", "stays-off-1")

    assert (by_flag.exit_code, "From skillgrid.toml" in by_flag.output) == (0, False)
    assert "skillgrid.toml is not used" in by_flag.stderr
