"""What a command takes from skillgrid.toml when no flag names a model."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillgrid.cli.exits import reporting_problems
from skillgrid.cli.terminal import console, plain, warn
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import dollars, listed
from skillgrid.local.project_place import project_file_for

if TYPE_CHECKING:
    from skillgrid.local.project_file import ProjectFile

_Command = Callable[..., None]

# The file's keys, each with the parameter that it stands in for. The others are for `ci` alone.
_PARAMETERS = {
    "judge": "judge",
    "assistant_model": "assistant_model",
    "budget_usd": "budget",
    "allow_unpriced": "allow_unpriced",
    "subscription": "subscription",
    "repeats": "repeats",
    "concurrency": "concurrency",
    "max_output_tokens": "max_output_tokens",
    "until_decided": "until_decided",
    "detect_change": "detect_change",
    "skip_ungraded_checks": "skip_ungraded_checks",
    "fields": "field_map",
}
_PATH_PARAMETERS = ("skill", "skills", "folders")
_MOST_MODELS_NAMED = 5


def with_project_settings(*, but: tuple[str, ...] = ()) -> Callable[[_Command], _Command]:
    """Have a command that is given no `--model` take the file's models, and its settings.

    `but` names the keys that mean something else to this command.
    """

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def with_settings(**given: Any) -> None:
            if not given["model"]:
                with reporting_problems():
                    given |= _from_project(given, but)
            elif given["budget"] is None:
                warn_of_unused_budget(list(_paths_among(given)))
            command(**given)

        return with_settings

    return decorate


def with_project_assistant(command: _Command) -> _Command:
    """Have a command that has no `--model` take what it needs to reach the project's models."""

    @wraps(command)
    def with_settings(**given: Any) -> None:
        path = _nearest_file(list(_paths_among(given)))
        if path and (project := _if_sound(path)):
            settings = _settings_for(given, path, project, {"assistant_model", "subscription"})
            if settings:
                _say_taken(path, [_in_words(*each) for each in settings.items()])
            given |= {_PARAMETERS[key]: value for key, value in settings.items()}
            if _is_absent(given, "budget"):
                _warn_of_budget(path, project, "by this command")
        command(**given)

    return with_settings


def with_project_assistant_to_verify(command: _Command) -> _Command:
    """As `with_project_assistant`, for a command that is free unless it has `--verify`."""
    paid = with_project_assistant(command)

    @wraps(command)
    def with_settings(**given: Any) -> None:
        (paid if given["verify"] else command)(**given)

    return with_settings


def project_model(paths: list[Path]) -> str | None:
    """Return the project's first model, for a command that calls none and can do without."""
    path = _nearest_file(paths)
    if not (path and (project := _if_sound(path))):
        return None
    model = project.models[0].model
    _say_taken(path, [f"model {model}"])
    return model


def warn_of_unused_budget(paths: list[Path]) -> None:
    """For a command whose flags name its models, and no budget. The file's looks like a cap."""
    from skillgrid.local.project_file import load_project_file

    if path := _nearest_file(paths):
        with suppress(Invalid):
            _warn_of_budget(path, load_project_file(path), "when a flag names the models")


def _warn_of_budget(path: Path, project: "ProjectFile", when: str) -> None:
    if "budget_usd" in project.model_fields_set:
        warning = (
            f"The budget of {dollars(project.budget_usd)} in {os.path.relpath(path)} is not used"
            f" {when}. To cap the cost, pass --budget."
        )
        warn(console(stderr=True), warning)


@dataclass(frozen=True)
class ProjectInUse:
    """The file that a lasting command took its settings from, and what it said then."""

    path: Path
    settings: Mapping[str, Any]

    def check_unchanged(self) -> None:
        """Whoever lowers the budget or names a cheaper model must not go on paying as before."""
        if _run_settings_in(self.path) != self.settings:
            raise Invalid(
                "project_file_changed",
                f"{os.path.relpath(self.path)} has changed, so nothing runs. Change it back, or"
                " start again with --reuse, which keeps the trials that still hold.",
            )


def project_in_use(models: Sequence[object], paths: list[Path]) -> ProjectInUse | None:
    """Return the file that gave a command its models. Those of flags are bare names."""
    path = None if any(isinstance(each, str) for each in models) else _nearest_file(paths)
    return ProjectInUse(path, _run_settings_in(path)) if path else None


def _run_settings_in(path: Path) -> dict[str, Any]:
    from skillgrid.local.project_file import load_project_file

    project = load_project_file(path)
    return _settings_of(project) | {"models": project.models}


def _if_sound(path: Path) -> "ProjectFile | None":
    from skillgrid.local.project_file import load_project_file

    try:
        return load_project_file(path)
    except Invalid as problem:
        warn(console(stderr=True), f"Nothing is taken from {problem.detail}")
        return None


def _from_project(given: Mapping[str, Any], but: tuple[str, ...]) -> dict[str, Any]:
    from skillgrid.local.project_file import load_project_file

    path = _nearest_file(list(_paths_among(given)))
    if path is None:
        raise Invalid(
            "model_required",
            "No model is named. Pass --model <provider>/<model>, or run `skillgrid init` once, to"
            " write a skillgrid.toml that names them.",
        )
    project = load_project_file(path)
    settings = _settings_for(given, path, project, set(_PARAMETERS).difference(but))
    models = listed((target.model for target in project.models), _MOST_MODELS_NAMED)
    _say_taken(path, [f"models {models}", *(_in_words(*each) for each in settings.items())])
    targets = [target.model_dump(mode="json", exclude_unset=True) for target in project.models]
    return {"model": targets} | {_PARAMETERS[key]: value for key, value in settings.items()}


def _settings_for(
    given: Mapping[str, Any], path: Path, project: "ProjectFile", keys: set[str]
) -> dict[str, Any]:
    """Return those of the keys that the file has, and that no flag has given."""
    settings = {
        key: value
        for key, value in _settings_of(project).items()
        if key in keys and _is_absent(given, _PARAMETERS[key])
    }
    return settings if path == project_file_for(Path.cwd()) else _without_consent(settings, path)


def _nearest_file(paths: list[Path]) -> Path | None:
    """Return the file of the folder that the user is in, or else of the skills that they name."""
    places = [Path.cwd(), *filter(os.path.exists, paths)]
    return next(filter(None, map(project_file_for, places)), None)


def _paths_among(given: Mapping[str, Any]) -> Iterator[Path]:
    for name in _PATH_PARAMETERS:
        value = given.get(name) or []
        yield from map(Path, value if isinstance(value, list) else [value])


def _settings_of(project: "ProjectFile") -> dict[str, Any]:
    """Return only what the file says, as its defaults are those of `ci`."""
    said = project.model_dump(mode="json", include=set(_PARAMETERS), exclude_unset=True)
    if fields := said.pop("fields", None):
        said["fields"] = [f"{theirs}={ours}" for theirs, ours in fields.items()]
    return {key: value for key, value in said.items() if value is not False}


def _is_absent(given: Mapping[str, Any], parameter: str) -> bool:
    """Say whether the command has such a flag, and was not given it. A budget of 0 is given."""
    return parameter in given and (given[parameter] is None or given[parameter] is False)


def _without_consent(settings: dict[str, Any], path: Path) -> dict[str, Any]:
    """A file that came with a skill may be anyone's, so it cannot agree to much for the user."""
    from skillgrid.local.project_file import USUAL_BUDGET_USD

    refused: list[str] = [key for key in ("allow_unpriced", "subscription") if key in settings]
    if settings.get("budget_usd", 0) > USUAL_BUDGET_USD:
        refused.append("budget_usd")
    if refused:
        warning = f"Not taken from {path}, as you are outside its folder: {', '.join(refused)}."
        warn(console(stderr=True), warning)
    return {key: value for key, value in settings.items() if key not in refused}


def _in_words(key: str, value: Any) -> str:
    if key == "budget_usd":
        return f"budget {dollars(value)}"
    name = key.replace("_", " ")
    if value is True:
        return name
    return f"{name} {', '.join(value) if isinstance(value, list) else value}"


def _say_taken(path: Path, settings: list[str]) -> None:
    said = plain(f"From {os.path.relpath(path)}: {'; '.join(settings)}.", "dim")
    console(stderr=True).print(said, soft_wrap=True)
