"""The steps of `skillgrid convert`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import typer
from pydantic_core import to_json

from skillgrid.cli.exits import ExitCode
from skillgrid.cli.json_mode import in_json_mode, print_json
from skillgrid.cli.terminal import console, plain, print_all, warn
from skillgrid.cli.views.accounts import account_lines
from skillgrid.cli.views.folders import warn_of_broken
from skillgrid.eval_formats.source import read_field_map
from skillgrid.eval_formats.writer import whole_suite
from skillgrid.formats.skill import SKILL_FILE
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import listed, slugify
from skillgrid.local.discovery import FoundSkills, load_skills
from skillgrid.local.eval_files import EvalFile, LocalSkill, load_skill
from skillgrid.local.eval_loader import EvalLoader
from skillgrid.local.eval_places import places_at
from skillgrid.local.on_disk import project_of
from skillgrid.local.skill_folder import errors_with_path, home_of


class _Conversion(NamedTuple):
    skill_name: str
    file: EvalFile
    target: Path | None
    """None for standard output."""


def convert_files(
    path: Path, out: Path | None, skill: Path | None, pairs: Sequence[str], *, force: bool
) -> ExitCode:
    field_map = read_field_map(pairs)
    if skill is None and (found := _skills_under(path, field_map)):
        return _convert_folder(path, found, out, force=force)
    skill_name, files, warnings = _load(path, skill, field_map)
    if not files:
        raise Invalid("suite_missing", " ".join([f"{path} has no eval files.", *warnings[:3]]))
    targets = zip(files, _targets(files, out), strict=True)
    _write([_Conversion(skill_name, *each) for each in targets], warnings, force=force)
    return ExitCode.PASSED


def _skills_under(path: Path, field_map: Mapping[str, str]) -> FoundSkills | None:
    """Return the skills if it is a folder of them. In a folder of cases, a skill is a fixture."""
    real = path.resolve()
    in_project = real.relative_to(project_of(real) or real.parent)
    if not path.is_dir() or "evals" in in_project.parts or _skill_around(path):
        return None
    try:
        found = load_skills([path], field_map=field_map)
    except Invalid as problem:
        if problem.code != "skill_file_missing":
            raise
        return None
    return found if found.broken or any(local.evals for local in found.skills) else None


def _convert_folder(top: Path, found: FoundSkills, out: Path | None, *, force: bool) -> ExitCode:
    conversions = []
    for local in found.skills:
        if found.only_skill:
            targets = _targets(local.evals, out)
        elif out and out.suffix != ".json":
            targets = _targets(local.evals, out / _evals_folder(local, top))
        else:
            raise Invalid("invalid_request", f"{top} holds several skills. Give --out a folder.")
        pairs = zip(local.evals, targets, strict=True)
        conversions += [_Conversion(local.skill.name, *each) for each in pairs]
    warnings = [warning for local in found.skills for warning in local.warnings]
    if bare := [local.slug for local in found.skills if not local.evals]:
        warnings.append(f"No eval files: {listed(bare, 10)}.")
    warn_of_broken(console(stderr=True), found)
    _write(conversions, warnings, force=force)
    return ExitCode.INCONCLUSIVE if found.broken else ExitCode.PASSED


def _evals_folder(local: LocalSkill, top: Path) -> Path:
    """Return the path from the top of the folder where its eval files are looked for first."""
    place = local.path.relative_to(top)
    return place / "evals" if local.path.is_dir() else place.parent / "evals" / local.skill.name


def _write(conversions: Sequence[_Conversion], warnings: Sequence[str], *, force: bool) -> None:
    for _, _, target in conversions:
        if target and target.exists() and not force:
            raise Conflict("file_exists", f"{target} exists. Pass --force to replace it.")
    report = console(stderr=True)
    for warning in warnings:
        warn(report, warning)
    for skill_name, file, target in conversions:
        suite = whole_suite(skill_name, file.read)
        content = to_json(suite, indent=2) + b"\n"
        print_all(report, account_lines(file))
        if target:
            with errors_with_path(target):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
            report.print(plain(f"Wrote {target}."), soft_wrap=True)
        if in_json_mode():
            about = {"source": file.path, "written": target, "account": file.read.account}
            print_json(about | {"suite": None if target else suite})
        elif target is None:
            typer.echo(content, nl=False)


def _skill_around(path: Path) -> Path | None:
    """Return the skill at the path, or the one above it."""
    folders = (path, *path.resolve().parents)
    return next((folder for folder in folders if (folder / SKILL_FILE).is_file()), None)


def _load(
    path: Path, skill: Path | None, field_map: Mapping[str, str]
) -> tuple[str, list[EvalFile], list[str]]:
    """Return the skill's name if one is found, the eval files, and warnings."""
    is_skill = (path / SKILL_FILE).is_file()
    if skill := path if is_skill else skill or _skill_around(path):
        local = load_skill(skill, None if is_skill else [path], field_map)
        return local.skill.name, local.evals, local.warnings
    loader = EvalLoader(home_of(path), [""], SkillType.SKILL, {}, field_map)
    with errors_with_path(path):
        places = places_at(path)
    files = [EvalFile(p.path, p.suite_name, read) for p, read in loader.load(places, named=[path])]
    return "", files, [f"{file}: {warning}" for file, warning in loader.warnings]


def _targets(files: Sequence[EvalFile], out: Path | None) -> list[Path | None]:
    if out and out.suffix != ".json":
        return [out / f"{slugify(file.suite_name)}.json" for file in files]
    if len(files) > 1:
        names = listed((file.title for file in files), 5)
        raise Invalid("invalid_request", f"There are several suites: {names}. Give --out a folder.")
    return [out]
