"""Every command's help and examples, and the shell's completion."""

import os
import re
import shlex
import subprocess
import sys
from itertools import takewhile

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from skillgrid.cli.help.contents import COMMANDS_BY_TASK, EXAMPLES, FLAGS_BY_TASK, examples_of
from skillgrid.cli.main import app
from tests.support.processes import problem_printed

TOP = get_command(app)


def walk(command=TOP, name=""):
    yield name, command
    for own, below in getattr(command, "commands", {}).items():
        yield from walk(below, f"{name} {own}".strip())


EVERY = dict(walk())
LEAVES = {name: command for name, command in EVERY.items() if not hasattr(command, "commands")}


def flags_of(command):
    flags = (flag for each in command.params for flag in (*each.opts, *each.secondary_opts))
    return {flag for flag in flags if flag.startswith("-")}


def test_every_command_is_under_one_task():
    listed = [name for names in COMMANDS_BY_TASK.values() for name in names]

    assert sorted(listed) == sorted(TOP.commands)


def test_every_flag_that_has_a_task_exists():
    flags = {flag for command in EVERY.values() for flag in flags_of(command)} | {"--help"}

    assert {flag for own in FLAGS_BY_TASK.values() for flag in own} <= flags


def test_every_command_has_examples_that_parse():
    assert set(EXAMPLES) == set(LEAVES)
    for name, command in LEAVES.items():
        for example in examples_of(name):
            words = list(takewhile(lambda word: word not in ("|", ">"), shlex.split(example)))
            context = command.make_context(name, words[1 + len(name.split()) :])
            assert context.args == [], example


def test_help_is_whole_at_80_columns():
    for name, command in EVERY.items():
        shown = CliRunner().invoke(app, [*name.split(), "--help"], env={"COLUMNS": "80"})

        assert shown.exit_code == 0, shown.output
        page = shown.stdout
        assert max(map(len, page.splitlines())) <= 80, page
        assert not re.search(r"<(bool|list|str|int|float|path)|…|--[\w-]*\.\.\.|\w-\n", page), page
        assert flags_of(command) <= set(re.findall(r"-[\w-]+", page)), page
        assert "Examples:\n  skillgrid " in page
        assert all(each.help for each in command.params), name


def test_options_are_grouped_and_name_their_values():
    page = CliRunner().invoke(app, ["run", "--help"]).stdout

    models = page.partition("Choose the models:")[2].partition("\n\n")[0]
    cost = page.partition("Control the cost:")[2].partition("\n\n")[0]
    assert "-m, --model MODEL" in models
    assert "--judge MODEL" in models
    assert "--budget USD" in cost
    assert "--concurrency N" in cost


def test_with_no_command_it_shows_the_help():
    for words in ([], ["token"]):
        shown = CliRunner().invoke(app, words)

        assert (shown.exit_code, "Examples:" in shown.stdout) == (2, True)


def test_every_command_has_json_and_reports_bad_usage_in_it():
    for name, command in LEAVES.items():
        assert "--json" in flags_of(command), name

        ran = CliRunner().invoke(app, [*name.split(), "--json", "--no-such-flag"])

        problem = problem_printed(ran)
        assert (ran.exit_code, problem["exit_code"], problem["code"]) == (2, 2, "invalid_usage")
        assert "--no-such-flag" in problem["detail"]


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from skillgrid.cli.main import app; app(['--help'], standalone_mode=False)"
    )
    script += "; print(sorted({'httpx', 'pydantic', 'sqlalchemy', 'watchfiles'} & {*sys.modules}))"

    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert ran.stdout.endswith("[]\n")


def test_bash_completes_commands_flags_choices_and_models(skillgrid_program, tmp_path):
    # Zsh would run the command in the last name.
    models = r"""models = ["a/one", {model = "b/two"}, 'a/\$(id)']"""
    (tmp_path / "skillgrid.toml").write_text(f'{models}\njudge = "a/j"')
    script = """
        eval "$(_SKILLGRID_COMPLETE=source_bash skillgrid)"
        offer() {
            COMP_WORDS=(skillgrid "$@") COMP_CWORD=$#
            _skillgrid_completion skillgrid
            echo "${COMPREPLY[*]}"
        }
        offer ass; offer token re; offer run --wa; offer run --kind tr; offer run -m a; offer run ""
        complete -p skillgrid
    """
    path = f"{skillgrid_program.parent}{os.pathsep}{os.environ['PATH']}"

    ran = subprocess.run(
        ["bash", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )

    *offers, for_a_path, rule = ran.stdout.splitlines()
    assert offers == ["assess", "revoke", "--watch", "trigger", "a/one a/j"]
    # With nothing offered, the shell completes paths itself.
    assert (for_a_path, "-o default" in rule) == ("", True)


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_are_offered_the_same(shell):
    environment = {
        "_SKILLGRID_COMPLETE": f"complete_{shell}",
        "_TYPER_COMPLETE_ARGS": "skillgrid run --kind tr",
        "_TYPER_COMPLETE_FISH_ACTION": "get-args",
    }

    ran = CliRunner().invoke(app, [], env=environment, prog_name="skillgrid")

    assert ("trigger" in ran.stdout, "lift" in ran.stdout) == (True, False)
