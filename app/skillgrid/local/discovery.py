"""The skills that a user means by a path: one skill, or all those under a folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from skillgrid.formats.skill import SKILL_FILE, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local.eval_files import (
    LocalSkill,
    open_local,
    with_eval_files,
    with_evals_if_sound,
)
from skillgrid.local.eval_loader import EvalCache
from skillgrid.local.namesakes import distinct_skills
from skillgrid.local.plugins import plugin_of
from skillgrid.local.skill_folder import errors_with_path
from skillgrid.local.walking import FolderSearch, is_skill_folder, members_of
from skillgrid.local.zipped_evals import with_zipped_evals

_MOST_BYTES = 2**30


@dataclass(frozen=True)
class BrokenSkill:
    path: Path
    detail: str
    """What is wrong. It starts with the path of the file or folder at fault."""


@dataclass(frozen=True)
class FoundSkills:
    skills: list[LocalSkill] = field(default_factory=list)
    broken: list[BrokenSkill] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """About the search. Each skill has its own about its eval files."""
    in_folder: set[Path] = field(default_factory=set)
    """The paths of the skills that were found in a folder of skills, and not named."""

    @property
    def only_skill(self) -> LocalSkill | None:
        """The skill, if it is all that was found."""
        return self.skills[0] if len(self.skills) == 1 and not self.broken else None

    @property
    def is_collection(self) -> bool:
        """Whether it is a folder of skills, in which one that cannot run stops no other."""
        return bool(self.in_folder) and not self.only_skill

    @property
    def in_catalog(self) -> list[LocalSkill]:
        """The skills, without the prompts and instructions that a folder has beside them."""
        return [
            local
            for local in self.skills
            if local.skill.type is SkillType.SKILL or local.path not in self.in_folder
        ]


def skill_paths(path: Path, warnings: list[str] | None = None) -> list[Path]:
    """Return the skill at the path, or all the skills, prompts and instructions under it."""
    return _search(path, [] if warnings is None else warnings)


def load_skills(
    paths: Iterable[Path],
    named_files: Sequence[Path] | None = None,
    field_map: Mapping[str, str] | None = None,
    *,
    needs_evals: bool = True,
) -> FoundSkills:
    """Read the skills at and under the paths. A broken one raises Invalid only if it was named.

    Without `needs_evals`, a broken eval file does not make its skill a broken one.
    """
    warnings: list[str] = []
    found = {path: _search(path, warnings) for path in paths}
    named = {path for path, members in found.items() if members == [path]}
    if named_files and any(len(members) > 1 for members in found.values()):
        raise Invalid("invalid_request", "--suite is for one skill, and the folder has several.")
    members = list(dict.fromkeys(member for each in found.values() for member in each))
    skills, broken = [], []
    size_bytes = 0
    cache = EvalCache()
    for path in members:
        try:
            local = open_local(path)
            if needs_evals:
                local = with_eval_files(local, named_files, field_map, cache)
                skills.append(local if named_files else with_zipped_evals(local, field_map))
            else:
                skills.append(with_evals_if_sound(local, field_map, cache))
        except Invalid as problem:
            if path in named:
                raise
            broken.append(BrokenSkill(path, problem.detail))
            continue
        size_bytes += sum(map(len, local.files.values()))
        if size_bytes > _MOST_BYTES:
            raise Invalid("too_many_skills", "The skills come to over 1 GiB. Name fewer.")
    skills = distinct_skills(skills, field_map or {})
    in_folder = {local.path for local in skills if named.isdisjoint([local.path, *local.copies])}
    return FoundSkills(skills, broken, warnings, in_folder)


def siblings_of_each(
    skills: Sequence[LocalSkill], warn: Callable[[str], None]
) -> list[list[LocalSkill]]:
    """Return for each the other sound skills of its plugin, or else of the folder that holds it.

    They have no eval files, and no name comes twice.
    """
    holders = [_holder_of(local.path) for local in skills]
    held = {holder: _skills_held_by(holder, warn) for holder in dict.fromkeys(holders)}
    given = _by_place(skills)
    others = [each for own in held.values() for each in own if each.path.resolve() not in given]
    # Told apart all together, as two plugins may each have a skill of one name.
    known = _by_place(distinct_skills([*skills, *others], {})) | given
    members: dict[_Holder, dict[str, LocalSkill]] = {holder: {} for holder in held}
    for holder, own in held.items():
        for each in own:
            sibling = replace(known.get(each.path.resolve(), each), evals=[], file_warnings=[])
            members[holder].setdefault(sibling.skill.folder_name, sibling)
    return [
        [each for name, each in members[holder].items() if name != local.skill.folder_name]
        for local, holder in zip(skills, holders, strict=True)
    ]


def _by_place(skills: Sequence[LocalSkill]) -> dict[Path, LocalSkill]:
    return {path.resolve(): local for local in skills for path in (local.path, *local.copies)}


class _Holder(NamedTuple):
    folder: Path
    is_plugin: bool


def _holder_of(path: Path) -> _Holder:
    own = (path.parent if type_of(path.name) is SkillType.SKILL else path).absolute()
    if own.name == "..":
        own = own.resolve()
    # The skill's own link is not followed: its siblings are those that are installed with it.
    folder = own.parent.resolve()
    plugin = plugin_of(folder / own.name)
    return _Holder(plugin or folder, is_plugin=plugin is not None)


def _skills_held_by(holder: _Holder, warn: Callable[[str], None]) -> list[LocalSkill]:
    if holder.is_plugin:
        with errors_with_path(holder.folder):
            under = FolderSearch(holder.folder).run()
        paths = [path for path in under if path.is_dir() and plugin_of(path) == holder.folder]
    else:
        paths = members_of(holder.folder)
    skills = []
    cache = EvalCache()
    for path in paths:
        try:
            # The eval files are read, as they show which files are no part of the skill.
            skills.append(with_evals_if_sound(open_local(path), None, cache))
        except Invalid as problem:
            warn(f"A broken sibling is left out. {problem.detail}")
    return skills


def _search(path: Path, warnings: list[str]) -> list[Path]:
    with errors_with_path(path):
        if not path.is_dir():
            return [path]
        if is_skill_folder(path):
            if members_of(path / "skills"):
                warnings.append(
                    f"{path} has a {SKILL_FILE}, so it is one skill with all that it holds. For the"
                    f" skills in {path / 'skills'}, name that folder."
                )
            return [path]
        search = FolderSearch(path.resolve())
        found = [path / each.relative_to(search.top) for each in search.run()]
        warnings += search.unreadable
        if not found:
            raise _nothing_found(search)
        # A folder with one prompt and nothing else to test is that prompt, with its files.
        if len(found) == 1 and found[0].parent == path and found[0].is_file():
            return [path]
    return found


def _nothing_found(search: FolderSearch) -> Invalid:
    sentences = [f"The folder has no {SKILL_FILE}, nor has any folder in it."]
    if search.passed_ignored:
        sentences.append("What .gitignore leaves out is read only if you name it.")
    return Invalid("skill_file_missing", " ".join([*sentences, *search.unreadable[:3]]))
