"""The steps of `skillgrid init`. None overwrites a file."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from skillgrid.cli.init.models import FoundModels, ModelSource, find_models
from skillgrid.cli.init.project_text import project_text
from skillgrid.formats.paths import PROJECT_FILE
from skillgrid.kit.problems import Invalid
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import ProgramName, SkillType
from skillgrid.local.discovery import FoundSkills, load_skills
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.on_disk import project_of
from skillgrid.local.project_file import load_project_file
from skillgrid.local.project_place import project_file_for
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.local.starter import write_starter
from skillgrid.runs.requests import Targets


class InitializedSkill(Output):
    name: str
    path: Path
    eval_files: list[Path]
    """Those that it had."""
    starter: Path | None = None


class Initialized(Output):
    project_file: Path
    models: list[str]
    models_from: ModelSource
    simulated: bool
    connections: list[str]
    programs: list[ProgramName]
    skills: list[InitializedSkill]
    written: list[Path]
    warnings: list[str]
    next_command: str | None


def initialize(folder: Path, named_models: Sequence[str], server: str | None) -> Initialized:
    if not folder.is_dir():
        raise Invalid("invalid_request", f"{folder} is not a folder.")
    _check_names(named_models)
    found = _skills_under(folder)
    written = []
    if existing := project_file_for(folder):
        project_file = Path(os.path.relpath(existing))
        models = _models_in(project_file, named_models)
    else:
        project_file = folder / PROJECT_FILE
        models = find_models(server, named_models)
        with errors_with_path(project_file), project_file.open("x", encoding="utf-8") as file:
            file.write(project_text(models))
        written.append(project_file)

    warnings = [*models.warnings, *found.warnings, *_if_ci_would_miss(project_file)]
    warnings += [f"A broken skill is left out. {each.detail}" for each in found.broken]
    skills = [_give_starter(local, warnings) for local in found.skills]
    written += [skill.starter for skill in skills if skill.starter]
    can_run = any(skill.eval_files or skill.starter for skill in skills)
    return Initialized(
        project_file=project_file,
        models=models.models,
        models_from=models.source,
        simulated=models.simulated,
        connections=models.connections,
        programs=models.programs,
        skills=skills,
        written=written,
        warnings=warnings,
        next_command=_run_command(folder) if can_run else None,
    )


def _check_names(models: Sequence[str]) -> None:
    for model in models:
        try:
            TypeAdapter(Targets).validate_python([model])
        except ValidationError:
            detail = f"{model[:200]!r} is no model's name. Write it as <provider>/<model>."
            raise Invalid("unknown_model", detail) from None


def _skills_under(folder: Path) -> FoundSkills:
    """The project's file is of use even where there is no sound skill yet."""
    try:
        return load_skills([folder], field_map=_field_map(folder))
    except Invalid as problem:
        is_empty = problem.code == "skill_file_missing"
        return FoundSkills(warnings=[] if is_empty else [problem.detail])


def _field_map(folder: Path) -> dict[str, str]:
    path = project_file_for(folder)
    return load_project_file(path).fields if path else {}


def _models_in(project_file: Path, named: Sequence[str]) -> FoundModels:
    models = [target.model for target in load_project_file(project_file).models]
    warnings = []
    if named and list(named) != models:
        warnings.append(f"--model changes nothing, as {project_file} exists. Edit its `models`.")
    return FoundModels(models, "file", warnings=warnings)


def _if_ci_would_miss(project_file: Path) -> list[str]:
    folder = project_file.resolve().parent
    if project_of(folder) in (None, folder):
        return []
    return [f"`skillgrid ci` looks at the top of the repository. Give it --config {project_file}."]


def _give_starter(local: LocalSkill, warnings: list[str]) -> InitializedSkill:
    starter = None
    if not local.evals:
        # They tell of files that look like cases and could not be read.
        warnings += local.warnings
    if not local.evals and local.skill.type is SkillType.SKILL:
        try:
            starter = write_starter(local)
        except Invalid as problem:
            warnings.append(f"{local.slug} has no starter eval file. {problem.detail}")
    files = [file.path for file in local.evals]
    return InitializedSkill(name=local.slug, path=local.path, eval_files=files, starter=starter)


def _run_command(folder: Path) -> str:
    if folder.samefile(Path.cwd()):
        return "skillgrid run"
    return f"cd {shlex.quote(str(folder))} && skillgrid run"
