"""The skill that teaches an agent to use Skillgrid passes its evals, and names real commands."""

import json
import re
import shlex
import shutil

import pytest
from typer.main import get_command

from skillgrid.cli.main import app
from skillgrid.eval_formats.reader import read_suite
from skillgrid.scoring.assessment.schemas import SkillVerdict
from skillgrid.simulator.default_script import default_script
from skillgrid.simulator.exchange import Completion
from skillgrid.simulator.reading import preloaded_in, role_of
from tests.support.processes import ROOT
from tests.support.samples import GPT

SKILL = ROOT / "skills/skillgrid"
TEXT = "\n".join(path.read_text() for path in sorted(SKILL.rglob("*.md")))
COMMANDS = sorted(set(re.findall(r"`skillgrid ([^`]+)`", TEXT)))


def repeats_the_skill(call):
    """Stands in for a model that has learned all that it was shown, and knows nothing else."""
    if role_of(call) == "target" and (shown := preloaded_in(call)):
        return Completion(shown)
    return default_script(call)


def test_it_passes_its_evals_and_each_task_needs_it(api, skillgrid, simulator, tmp_path):
    simulator.script = repeats_the_skill
    skill = shutil.copytree(SKILL, tmp_path / "skillgrid")

    linted = skillgrid("lint", skill)
    ran = skillgrid("run", skill, "--model", GPT, "--json")

    assert "0 errors, 0 warnings" in linted.stdout
    assert ran.exit_code == 0, ran.output
    runs = {run["kind"]: run for run in map(json.loads, ran.stdout.splitlines())}
    assert {kind: run["report"]["pass_rate"]["n"] for kind, run in runs.items()} == {
        "behavioral": 14,
        "regression": 8,
    }
    suite_id = runs["regression"]["suite_id"]
    arms = ["baseline", "forced"]
    both = api.run(kind="regression", skill=None, cases=None, suite_id=suite_id, arms=arms)
    without = [trial["outcome"] for trial in api.trials(both) if trial["arm"] == "baseline"]
    assert without == ["failed"] * 8


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_that_it_names_has_the_flags_that_it_gives(command):
    name, *arguments = shlex.split(command)

    declared = get_command(app).commands[name].params

    flags = {flag for parameter in declared for flag in parameter.opts}
    assert {word for word in arguments if word.startswith("--")} <= flags


def test_it_explains_every_verdict():
    assert [verdict for verdict in SkillVerdict if f"| `{verdict}` |" not in TEXT] == []


def test_its_examples_of_cases_are_read_without_a_warning():
    examples = re.findall(r"```json\n(.*?)```", TEXT, re.DOTALL)

    found = [read_suite(example.encode(), "tea-timer") for example in examples]

    assert [(len(each.cases), each.warnings) for each in found] == [(2, []), (1, [])]
