"""`skillgrid collisions`, on a folder."""

import json
import shlex

import pytest

from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Refusal
from tests.support.samples import GPT, skill_md, write_files

pytestmark = pytest.mark.usefixtures("api")


def skill(folder, description, *requests):
    probes = [{"query": request, "should_trigger": True} for request in requests]
    return {
        f"{folder}/SKILL.md": skill_md(folder.rpartition("/")[2].split()[0], description),
        f"{folder}/evals/triggers.json": probes,
    }


@pytest.fixture
def folder(tmp_path, simulator):
    simulator.script = default_script
    files = {
        **skill("drinks/tea $(x)", "Steeping times.", "Steeping times for [red]hot\x1b[2J drinks"),
        **skill("bikes", "Mends bicycle chains.", "Oil bicycle chains"),
        "broken/SKILL.md": skill_md("broken", "Files quarterly tax returns."),
        "broken/evals/evals.json": "{",
    }
    return write_files(tmp_path / "skills", files)


def test_a_collision_is_shown_with_steps_that_can_be_run(skillgrid, folder):
    write_files(folder, skill("drinks/cafe", "Hot drinks, and steeping times.", "Hot drinks?"))

    ran = skillgrid("collisions", folder, "-m", GPT)

    assert ran.exit_code == 1, ran.output
    assert "cafe took the requests of tea in 2 trials" in ran.stdout
    assert "[red]hot\N{REPLACEMENT CHARACTER}[2J drinks" in ran.stdout
    commands = [line for line in ran.stdout.splitlines() if line.startswith("    skillgrid ")]

    found = json.loads(skillgrid("collisions", folder, "-m", GPT, "--json").stdout)
    [pair] = found["pairs"]
    assert (pair["expected"], pair["taken_by"], pair["trials"]) == ("tea", "cafe", 2)

    generate, optimize = (shlex.split(command)[1:] for command in commands)
    assert skillgrid(*generate).exit_code == 0
    # It gets as far as the gate, so it has found both folders and enough probes.
    assert "Nothing was spent" in skillgrid(*optimize, "--budget", 0).stderr


def test_no_collision_is_0_and_too_little_graded_is_3(skillgrid, simulator, folder):
    ran = skillgrid("collisions", folder, "-m", GPT, "--json")

    found = json.loads(ran.stdout)
    assert (ran.exit_code, found["pairs"], len(found["result"]["skills"])) == (0, [], 3)
    assert "in the catalog without its eval files" in ran.stderr

    (folder / "broken/SKILL.md").write_bytes(b"\0\1\2")
    ran = skillgrid("collisions", folder, "-m", GPT, "--json")
    assert ran.exit_code == 3
    assert [each["path"] for each in json.loads(ran.stdout)["broken"]] == [str(folder / "broken")]
    (folder / "broken/SKILL.md").unlink()

    simulator.script = lambda _: Refusal(400)
    assert skillgrid("collisions", folder, "-m", GPT).exit_code == 3
