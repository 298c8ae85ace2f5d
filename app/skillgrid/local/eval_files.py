"""Finding a skill's eval files, where authors keep them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillgrid.eval_formats.reader import SuiteFile, read_suite
from skillgrid.eval_formats.registry import SUFFIXES
from skillgrid.eval_formats.sharing import own_cases
from skillgrid.formats.archive import check_size
from skillgrid.formats.paths import is_hidden
from skillgrid.formats.skill import Skill, read_skill, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local.on_disk import DiskFixtures, project_of
from skillgrid.local.skill_folder import errors_with_path, home_of, read_folder
from skillgrid.suites.schemas import SuiteSource


@dataclass(frozen=True)
class EvalFile:
    path: Path
    suite_name: str
    read: SuiteFile
    """The file's content, with only this skill's cases."""

    @property
    def source(self) -> SuiteSource:
        real = self.path.resolve()
        project = project_of(real.parent) or real.parent
        return SuiteSource(path=real.relative_to(project).as_posix(), text=self.read.text)


@dataclass(frozen=True)
class LocalSkill:
    path: Path
    skill: Skill
    files: Mapping[str, bytes]
    """Every file that was read, which for a zip includes its evals."""
    evals: list[EvalFile] = field(default_factory=list)
    fixtures: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The names that eval files may know the skill by."""
        names = [self.skill.name]
        if self.path.is_dir():
            names.append(self.path.resolve().name)
        return names


def open_local(path: Path) -> LocalSkill:
    """Read a skill from disk, without its eval files."""
    with errors_with_path(path):
        folder = read_folder(path)
        return LocalSkill(path, read_skill(folder.files, folder.name or path.stem), folder.files)


def _eval_files_of(local: LocalSkill) -> list[Path]:
    with errors_with_path(local.path):
        for folder in _usual_folders(local):
            if files := _files_in(folder):
                return files
    return []


def load_skill(path: Path, named_files: Sequence[Path] | None = None) -> LocalSkill:
    """Read a skill from disk, with the named eval files or else those in the usual places."""
    local = open_local(path)
    paths = named_files or _eval_files_of(local)
    all_files = local.files
    # Wherever in the skill's folder they are kept, the answers are no part of the skill.
    answers = {file.resolve() for file in paths}
    files = {
        name: data
        for name, data in all_files.items()
        if (home_of(path) / name).resolve() not in answers
    }
    if len(files) < len(all_files):
        with errors_with_path(path):
            local = replace(local, skill=read_skill(files, local.skill.name))
    for file in paths:
        try:
            with errors_with_path(file):
                check_size(1, file.stat().st_size)
                fixtures = DiskFixtures(file.resolve(), home_of(path).resolve(), all_files)
                read = read_suite(file.read_bytes(), local.skill.name, fixtures)
        except Invalid as problem:
            # Authors keep other things beside their evals. A broken eval file is another matter.
            prose = file.suffix in (".md", ".txt") and "YAML" in problem.detail
            if named_files or not (prose or problem.code in ("not_a_suite", "not_text")):
                raise
            local.warnings.append(
                f"{file} is not an eval file, and is passed over. --suite would say why."
            )
            continue
        local.fixtures.extend(fixtures.paths_read)
        cases, left_out = own_cases(read.cases, local.skill.type, *local.names)
        local.warnings.extend(f"{file}: {warning}" for warning in read.warnings + left_out)
        local.evals.append(EvalFile(file, suite_name(file), replace(read, cases=cases)))
    return local


def no_eval_files(local: LocalSkill) -> Invalid:
    return Invalid(
        "suite_missing",
        f"{local.path} has no eval files. Pass --generate to have a model write probes, name a file"
        ' with --suite, or write evals/triggers.json: [{"query": "...", "should_trigger": true}].',
    )


def evals_folder(local: LocalSkill) -> Path:
    """Return the folder in which a new eval file will be found."""
    return local.evals[0].path.parent if local.evals else next(_usual_folders(local))


def suite_name(file: Path) -> str:
    """Name a suite from its file alone, so that a new file beside it cannot take its history."""
    return file.stem if file.suffix == ".json" else file.name


def _usual_folders(local: LocalSkill) -> Iterator[Path]:
    home, name = home_of(local.path), local.skill.name
    real = home.resolve()
    # A prompt or a zip shares its folder with others, so the evals there are not all its own.
    has_own_folder = local.path.is_dir() or type_of(local.path.name) is SkillType.SKILL
    names = dict.fromkeys([real.name, name] if has_own_folder else [name])
    if has_own_folder:
        yield home / "evals"
    project = project_of(real)
    bases = [real.parent.parent]
    if not has_own_folder:
        bases.insert(0, home)
    if project:
        bases.append(project)
    for base in bases:
        yield from (base / "evals" / each for each in names)
    if project:
        for parent, folders, _ in os.walk(project / "evals"):
            yield from (Path(parent, each) for each in sorted(folders) if each in names)


def _files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    return sorted(
        path
        for path in folder.iterdir()
        if path.is_file() and path.suffix.casefold() in SUFFIXES
        if not is_hidden(path.name) and path.stem.casefold() != "readme"
    )
