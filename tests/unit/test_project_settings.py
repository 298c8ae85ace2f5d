"""Which of skillgrid.toml's settings reach a command."""

import pytest
import typer

from skillgrid.cli.commands.options import targets
from skillgrid.cli.project_settings import (
    project_model,
    with_project_assistant,
    with_project_settings,
)
from tests.support.samples import write_files

NO_FLAGS = {
    "skills": None,
    "model": None,
    "judge": None,
    "budget": None,
    "repeats": None,
    "fail_on": None,
    "field_map": None,
    "subscription": False,
}
MODELS = 'models = ["a/b"]\n'
TAKEN = {"model": [{"model": "a/b"}]}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    folder = tmp_path / "repository/skills"
    write_files(folder.parent, {".git/HEAD": "", "skills/note.txt": ""})
    monkeypatch.chdir(folder)
    return folder


def settings_with(but=(), **flags):
    """Return the parameters that the command gets, other than those that it was given."""
    given, got = NO_FLAGS | flags, {}
    with_project_settings(but=but)(lambda **settings: got.update(settings))(**given)
    return {name: value for name, value in got.items() if value != given[name]}


@pytest.mark.parametrize(
    ("text", "flags", "taken"),
    [
        ("", {}, TAKEN),
        ('fail_on = "regression"\nadvisory = true\nconcurrency = 2', {}, TAKEN),
        ('judge = "c/d"\nbudget_usd = 9', {}, TAKEN | {"judge": "c/d", "budget": 9}),
        ('judge = "c/d"\nbudget_usd = 9', {"judge": "auto", "budget": 0}, TAKEN),
        ("repeats = 3", {"but": ("repeats",)}, TAKEN),
        ("subscription = true", {}, TAKEN | {"subscription": True}),
        ('fields = {ask = "prompt"}', {}, TAKEN | {"field_map": ["ask=prompt"]}),
        ("not even TOML", {"model": ["e/f"]}, {}),
    ],
)
def test_only_what_the_file_says_and_no_flag_does_is_taken(here, text, flags, taken):
    write_files(here.parent, {"skillgrid.toml": MODELS + text})

    assert settings_with(**flags) == taken


def test_the_nearest_file_is_taken_and_none_from_outside_the_repository(here, tmp_path, capsys):
    write_files(tmp_path, {"skillgrid.toml": 'models = ["far/away"]'})
    with pytest.raises(typer.Exit):
        settings_with()
    assert "skillgrid init" in capsys.readouterr().err

    write_files(
        here.parent, {"skillgrid.toml": 'models = ["x/y"]', "skills/skillgrid.toml": MODELS}
    )
    assert settings_with() == TAKEN


def test_a_file_that_came_with_a_skill_agrees_to_little(here, capsys):
    text = MODELS + "subscription = true\nbudget_usd = 500\nrepeats = 2"
    write_files(here, {"theirs/skillgrid.toml": text})

    assert settings_with(skills=[here / "theirs"]) == TAKEN | {"repeats": 2}
    assert "subscription, budget_usd" in " ".join(capsys.readouterr().err.split())


def test_a_broken_file_stops_only_a_command_that_needs_it(here, capsys):
    write_files(here, {"skillgrid.toml": "models = []"})

    assert project_model([]) is None
    with pytest.raises(typer.Exit):
        settings_with()
    assert "skillgrid.toml: models" in capsys.readouterr().err


def test_a_command_with_no_model_flag_takes_only_the_way_to_its_models(here, capsys):
    write_files(here, {"skillgrid.toml": MODELS + "subscription = true\nbudget_usd = 9"})
    got = {}

    with_project_assistant(lambda **given: got.update(given))(subscription=False, budget=None)

    assert got == {"subscription": True, "budget": None}
    assert "$9.00 in skillgrid.toml is not used" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "flags", "is_told"),
    [
        ("budget_usd = 2", {"model": ["e/f"]}, True),
        ("budget_usd = 2", {"model": ["e/f"], "budget": 0}, False),
        ("budget_usd = 2", {}, False),
        ("", {"model": ["e/f"]}, False),
    ],
)
def test_a_budget_that_is_not_used_is_told_of(here, capsys, text, flags, is_told):
    write_files(here, {"skillgrid.toml": MODELS + text})

    settings_with(**flags)

    assert ("$2.00 in skillgrid.toml is not used" in capsys.readouterr().err) == is_told


def test_a_flag_replaces_the_agents_of_the_files_models():
    own = [{"model": "a/b", "program": "codex", "seed": 1}, {"model": "a/b", "seed": 1}]

    assert targets(own, None, None, subscription=False) == own
    assert targets(own, ["inline"], None, subscription=False) == [
        {"model": "a/b", "seed": 1, "client": "inline"}
    ]
