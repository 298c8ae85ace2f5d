"""A skill on disk, with its eval files."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from skillgrid.eval_formats.reader import SuiteFile
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import storable
from skillgrid.local.eval_loader import EvalCache, EvalLoader
from skillgrid.local.eval_places import PlaceFinder, places_at
from skillgrid.local.skill_folder import errors_with_path, home_of, read_folder

_SKILL_FOLDERS = ("scripts", "references", "assets")
_LONGEST_SLUG = 200


@dataclass(frozen=True)
class EvalFile:
    path: Path
    """A file, or a folder of cases."""
    suite_name: str
    read: SuiteFile
    """The file's content, with only this skill's cases."""

    @property
    def title(self) -> str:
        return self.suite_name if self.path.is_dir() else self.path.name


@dataclass(frozen=True)
class LocalSkill:
    path: Path
    skill: Skill
    files: Mapping[str, bytes]
    """Every file that was read, which for a zip includes its evals."""
    evals: list[EvalFile] = field(default_factory=list)
    fixtures: list[Path] = field(default_factory=list)
    file_warnings: list[tuple[Path, str]] = field(default_factory=list)
    qualifier: str = ""
    """What tells it from the different skills of its name, such as its plugin."""
    copies: list[Path] = field(default_factory=list)
    """The identical skills that it stands for."""
    field_map: Mapping[str, str] = field(default_factory=dict)
    """What its eval files were read with, and must be read with again."""

    @property
    def slug(self) -> str:
        """What the server knows it by."""
        if not self.qualifier:
            return self.skill.name
        slug = storable(f"{self.qualifier}:{self.skill.name}")
        if len(slug) <= _LONGEST_SLUG:
            return slug
        return f"{sha256(slug.encode()).hexdigest()[:8]}:{self.skill.name}"[:_LONGEST_SLUG]

    @property
    def warnings(self) -> list[str]:
        return [f"{path}: {warning}" for path, warning in self.file_warnings]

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


def load_skill(
    path: Path,
    named_files: Sequence[Path] | None = None,
    field_map: Mapping[str, str] | None = None,
    cache: EvalCache | None = None,
) -> LocalSkill:
    """Read a skill from disk, with the named eval files or else those in the usual places."""
    return with_eval_files(open_local(path), named_files, field_map, cache)


def with_eval_files(
    local: LocalSkill,
    named_files: Sequence[Path] | None,
    field_map: Mapping[str, str] | None,
    cache: EvalCache | None = None,
) -> LocalSkill:
    cache = cache or EvalCache()
    path = local.path
    with errors_with_path(path):
        places = [place for named in named_files or () for place in places_at(named)]
        if not named_files:
            places = cache.places.places_of(path, local.skill.name)
    loader = EvalLoader(
        home_of(path), local.names, local.skill.type, local.files, field_map or {}, cache
    )
    suites = loader.load(places, named=named_files or ())
    return replace(
        _without_answers(local, loader),
        evals=[EvalFile(place.path, place.suite_name, read) for place, read in suites],
        fixtures=loader.fixtures,
        file_warnings=loader.warnings,
        field_map=loader.field_map,
    )


def reloaded(local: LocalSkill, named_files: Sequence[Path] | None = None) -> LocalSkill:
    """Read the skill again, with the named eval files or else those in the usual places."""
    again = load_skill(local.path, named_files, local.field_map)
    return replace(again, qualifier=local.qualifier, copies=local.copies)


def with_evals_if_sound(
    local: LocalSkill, field_map: Mapping[str, str] | None, cache: EvalCache
) -> LocalSkill:
    """Return the skill with its eval files, or as it is if one of them is broken."""
    with suppress(Invalid):
        return with_eval_files(local, None, field_map, cache)
    return local


def _without_answers(local: LocalSkill, loader: EvalLoader) -> LocalSkill:
    """Wherever in the skill's folder they are kept, the answers are no part of the skill."""
    home = home_of(local.path).resolve()
    answers = {*loader.eval_files, *(p for p in loader.parts if not _serves_skill(p, home, local))}
    files = {
        name: data
        for name, data in local.files.items()
        if name == local.skill.main_path or (home / name).resolve() not in answers
    }
    if len(files) == len(local.files):
        return local
    with errors_with_path(local.path):
        return replace(local, skill=read_skill(files, local.skill.name))


def _serves_skill(part: Path, home: Path, local: LocalSkill) -> bool:
    """Say whether a file that an eval file takes in may also be one that the model is to use."""
    if not str(part).startswith(f"{home}{os.sep}"):  # Much quicker than is_relative_to.
        return False
    top, *inside = part.relative_to(home).parts
    return top in _SKILL_FOLDERS or (f"{top}/" if inside else top) in local.skill.text


def no_eval_files(local: LocalSkill) -> Invalid:
    return Invalid(
        "suite_missing",
        f"{local.path} has no eval files. Pass --generate to have a model write probes, name a file"
        ' with --suite, or write evals/triggers.json: [{"query": "...", "should_trigger": true}].'
        + "".join(f" {warning}" for warning in local.warnings[:3]),
    )


def evals_folder(local: LocalSkill) -> Path:
    """Return the folder in which a new eval file will be found."""
    folders = list(PlaceFinder().usual_folders(local.path, local.skill.name))
    in_use = (f for f in folders if any(file.path.is_relative_to(f) for file in local.evals))
    return next(in_use, folders[0])
