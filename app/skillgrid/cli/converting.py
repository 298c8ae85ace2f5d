"""The steps of `skillgrid convert`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import typer
from pydantic_core import to_json

from skillgrid.cli.terminal import console, plain, print_all, warn
from skillgrid.cli.views.accounts import account_lines
from skillgrid.eval_formats.source import read_field_map
from skillgrid.eval_formats.writer import whole_suite
from skillgrid.formats.skill import SKILL_FILE
from skillgrid.kit.problems import Conflict, Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import listed, slugify
from skillgrid.local.eval_files import EvalFile, load_skill
from skillgrid.local.eval_loader import EvalLoader
from skillgrid.local.eval_places import places_at
from skillgrid.local.skill_folder import errors_with_path, home_of


def convert_files(
    path: Path, out: Path | None, skill: Path | None, pairs: Sequence[str], *, force: bool
) -> None:
    skill_name, files, warnings = _load(path, skill, read_field_map(pairs))
    if not files:
        raise Invalid("suite_missing", " ".join([f"{path} has no eval files.", *warnings[:3]]))
    targets = _targets(files, out)
    for target in targets:
        if target and target.exists() and not force:
            raise Conflict("file_exists", f"{target} exists. Pass --force to replace it.")
    report = console(stderr=True)
    for warning in warnings:
        warn(report, warning)
    for file, target in zip(files, targets, strict=True):
        content = to_json(whole_suite(skill_name, file.read), indent=2) + b"\n"
        print_all(report, account_lines(file))
        if target is None:
            typer.echo(content, nl=False)
            continue
        with errors_with_path(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        report.print(plain(f"Wrote {target}."), soft_wrap=True)


def _load(
    path: Path, skill: Path | None, field_map: Mapping[str, str]
) -> tuple[str, list[EvalFile], list[str]]:
    """Return the skill's name if one is found, the eval files, and warnings."""
    is_skill = (path / SKILL_FILE).is_file()
    above = (folder for folder in path.resolve().parents if (folder / SKILL_FILE).is_file())
    if skill := path if is_skill else skill or next(above, None):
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
