"""Skills of one name: identical copies are taken once, and different skills get different slugs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skillgrid.formats.archive import check_size
from skillgrid.formats.decoding import decode
from skillgrid.formats.paths import is_hidden
from skillgrid.formats.skill import SKILL_FILE, open_skill, type_of
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.local.ceiling import below_ceiling
from skillgrid.local.eval_files import LocalSkill, open_local, with_evals_if_sound
from skillgrid.local.eval_loader import EvalCache
from skillgrid.local.plugins import plugin_name, plugin_of, top_of
from skillgrid.local.skill_folder import main_file_of
from skillgrid.local.walking import FolderSearch

# A command that names one skill should not wait on a search of a huge repository.
_MOST_FOLDERS = 20_000

_Name = tuple[SkillType, str]


def distinct_skills(skills: Sequence[LocalSkill], field_map: Mapping[str, str]) -> list[LocalSkill]:
    """Return the skills in order, with identical copies once and each with a slug of its own.

    The rest of a skill's repository counts too, so its slug is the same however it was named.
    """
    groups: defaultdict[_Name, list[_Copy]] = defaultdict(list)
    for copy in map(_Copy, skills):
        groups[copy.local.skill.type, copy.local.skill.name].append(copy)
    for name, local in list(_namesakes_not_given(groups, field_map)):
        groups[name].append(_Copy(local, is_given=False))
    distinct = [local for group in groups.values() for local in _told_apart(group)]
    order = {local.path: position for position, local in enumerate(skills)}
    return sorted(distinct, key=lambda local: order[local.path])


@dataclass(frozen=True)
class _Copy:
    local: LocalSkill
    is_given: bool = True

    @cached_property
    def real(self) -> Path:
        path = self.local.path
        return (path.parent if type_of(path.name) is SkillType.SKILL else path).resolve()

    @cached_property
    def top(self) -> Path | None:
        return top_of(self.real)

    @property
    def parts(self) -> tuple[str, ...]:
        """Its path from the top, as the top's own name differs from one checkout to the next."""
        return self.real.relative_to(self.top).parts if self.top else self.all_parts

    @property
    def all_parts(self) -> tuple[str, ...]:
        known = below_ceiling(self.real)
        return known.relative_to(known.anchor).parts

    @property
    def is_installed(self) -> bool:
        """Whether it is in a folder such as .claude, where installers put their copies."""
        return is_hidden("/".join(self.parts))

    def qualifiers(self) -> Iterator[str]:
        """Yield what might tell it from its namesakes, the most readable first."""
        if plugin := plugin_of(self.real):
            yield plugin_name(plugin)
        name = self.local.skill.name
        for parts in (self.parts, self.all_parts):
            telling = [p for p in parts if p not in ("skills", name, self.local.skill.main_path)]
            if not telling:
                yield ""
            yield from ("/".join(telling[start:]) for start in reversed(range(len(telling))))
            yield "/".join(parts)
        yield below_ceiling(self.real).as_posix()


def _told_apart(namesakes: Sequence[_Copy]) -> Iterator[LocalSkill]:
    if len(namesakes) == 1:
        yield namesakes[0].local
        return
    by_content: defaultdict[str, list[_Copy]] = defaultdict(list)
    for copy in sorted(namesakes, key=lambda copy: (copy.is_installed, copy.real)):
        by_content[copy.local.skill.digest].append(copy)
    qualifiers = _qualifiers([copies[0] for copies in by_content.values()])
    for copies, qualifier in zip(by_content.values(), qualifiers, strict=True):
        if given := [copy.local for copy in copies if copy.is_given]:
            yield replace(_merged(given), qualifier=qualifier)


def _qualifiers(different: Sequence[_Copy]) -> list[str]:
    """Return, for each, the first qualifier that none of the others could have."""
    if len(different) == 1:
        return [""]
    choices = [list(each.qualifiers()) for each in different]
    sources = [position for position, each in enumerate(different) if not each.is_installed]
    if len(sources) == 1:
        # An edit must not cost a skill its history because an installed copy has fallen behind.
        choices[sources[0]].insert(0, "")
    takers = Counter(choice for own in choices for choice in set(own))
    return [next((choice for choice in own if takers[choice] == 1), own[-1]) for own in choices]


def _merged(copies: Sequence[LocalSkill]) -> LocalSkill:
    """Return the first copy, with the eval files that only the others have."""
    first, *others = copies
    evals = {file.suite_name: file for file in first.evals}
    warnings = list(first.file_warnings)
    for other in others:
        for file in other.evals:
            kept = evals.setdefault(file.suite_name, file)
            if kept is file:
                warnings += [each for each in other.file_warnings if each[0] == file.path]
            elif kept.read.cases != file.read.cases:
                warning = f"It is not run, as an identical skill has {kept.path} in its place."
                warnings.append((file.path, warning))
    return replace(
        first,
        evals=list(evals.values()),
        fixtures=[path for copy in copies for path in copy.fixtures],
        file_warnings=warnings,
        copies=[other.path for other in others if other.path != first.path],
    )


def _namesakes_not_given(
    groups: Mapping[_Name, Sequence[_Copy]], field_map: Mapping[str, str]
) -> Iterator[tuple[_Name, LocalSkill]]:
    cache = EvalCache()
    given = {copy.real: name for name, group in groups.items() for copy in group}
    for top in {copy.top for group in groups.values() for copy in group if copy.top}:
        paths = _skills_of_repository(top)
        # A zip or an ignored build of a skill is a version of that skill, and not a rival.
        names = {given[path] for path in paths if path in given}
        for path in paths:
            if names and path not in given and (local := _open_if_named(path, names)):
                yield (
                    (local.skill.type, local.skill.name),
                    with_evals_if_sound(local, field_map, cache),
                )


def _skills_of_repository(top: Path) -> list[Path]:
    try:
        found = FolderSearch(top, _MOST_FOLDERS, enters_repositories=False).run()
    except Invalid:
        return []
    return [path.resolve() for path in found]


def _open_if_named(path: Path, names: Collection[_Name]) -> LocalSkill | None:
    """Open the skill if it has one of the names. Most have not, so the cheapest test is first."""
    with suppress(Invalid, OSError, ValueError):
        main = main_file_of(path) if path.is_dir() else path
        if not main.is_file():
            return None
        check_size(1, main.stat().st_size)
        data = main.read_bytes()
        text = f"{path.name} {decode(data, SKILL_FILE)}"
        if any(name in text for _, name in names):
            skill = open_skill({main.name: data}, path.name)
            if (skill.type, skill.name) in names:
                return open_local(path)
    return None
