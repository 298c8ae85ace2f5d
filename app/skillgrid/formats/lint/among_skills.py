"""What is wrong between skills that are installed together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal

from skillgrid.formats.lint.finding import LintFinding
from skillgrid.formats.near_duplicates import find_near_duplicates
from skillgrid.formats.skill import Skill
from skillgrid.kit.schema import Output
from skillgrid.kit.text import listed

_MOST_NAMED = 3


class SkillClash(Output):
    code: Literal["same_name", "near_duplicate"]
    paths: list[str]
    """Of the skills' main files. The finding is on the last."""
    names: list[str]
    similarity: float | None = None
    """Of two descriptions, from 0 to 1."""


def find_clashes(skills: Mapping[str, Skill]) -> list[SkillClash]:
    """`skills` are by the paths of their main files."""
    return [*_same_names(skills), *_near_duplicates(skills)]


def clash_finding(clash: SkillClash, skills: Mapping[str, Skill]) -> LintFinding:
    *others, path = clash.paths
    if clash.code == "same_name":
        key = "name"
        detail = (
            f"The name {clash.names[-1]!r} is also that of {listed(others, _MOST_NAMED)}, with"
            " other content. Installed together, one may hide another. Rename one."
        )
    else:
        key = "description"
        detail = (
            f"The description is {clash.similarity:.0%} like that of {clash.names[0]}"
            f" ({others[0]}), so a model may confuse them. Say what sets each apart."
        )
    return LintFinding(path, skills[path].document.line_of(key), "warning", clash.code, detail)


def _same_names(skills: Mapping[str, Skill]) -> Iterator[SkillClash]:
    # Identical copies are one skill.
    paths_by_name: dict[str, dict[str, str]] = defaultdict(dict)
    for path, skill in skills.items():
        if skill.name:
            paths_by_name[skill.folder_name].setdefault(skill.digest, path)
    for paths_by_digest in paths_by_name.values():
        if len(paths := list(paths_by_digest.values())) > 1:
            yield SkillClash(code="same_name", paths=paths, names=[skills[p].name for p in paths])


def _near_duplicates(skills: Mapping[str, Skill]) -> Iterator[SkillClash]:
    all_paths = list(skills)
    for pair in find_near_duplicates(list(skills.values())):
        paths = [all_paths[pair.first], all_paths[pair.second]]
        names = [skills[path].name for path in paths]
        yield SkillClash(
            code="near_duplicate", paths=paths, names=names, similarity=pair.similarity
        )
