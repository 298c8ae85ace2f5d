"""Competitors: other stored skills that share a run's catalog."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from weakref import WeakValueDictionary

from sqlalchemy import select, tuple_
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.edits import apply_edits, set_field, with_description
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Conflict, Invalid, NotFound
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import duplicates
from skillgrid.runs.schemas import Competitor
from skillgrid.skills.store import SavedSkill, current_versions
from skillgrid.skills.tables import FileRow, SkillRow, VersionRow

# The runs of a batch have the same competitors, and a copy for each would not fit in memory.
_IN_USE: WeakValueDictionary[tuple[str, ...], Skill] = WeakValueDictionary()


async def find_current(db: AsyncSession, project_id: str, names: Sequence[str]) -> list[SavedSkill]:
    """Return the current version of the skill that each id or slug names."""
    if not names:
        return []
    is_named = SkillRow.id.in_(names) | SkillRow.slug.in_(names)
    rows = await db.execute(current_versions(project_id).where(is_named))
    found = [SavedSkill(skill, version) for skill, version in rows]
    by_name = {each.skill.id: each for each in found}
    by_name |= {each.skill.slug: each for each in found if each.skill.type is SkillType.SKILL}
    for name in names:
        if name not in by_name:
            raise NotFound("skill", name)
    return [by_name[name] for name in names]


async def load_files(db: AsyncSession, versions: Sequence[VersionRow]) -> list[Skill]:
    """Return the skill that each version holds."""
    skills = {v.id: skill for v in versions if (skill := _IN_USE.get(_key_of(v)))}
    if missing := [version for version in versions if version.id not in skills]:
        query = select(FileRow.version_id, FileRow.path, FileRow.content)
        files: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        for version_id, path, content in await db.execute(
            query.where(FileRow.version_id.in_([version.id for version in missing]))
        ):
            files[version_id][path] = content
        stored = [(files[version.id], version.name) for version in missing]
        read = await asyncio.to_thread(lambda: [read_skill(*each) for each in stored])
        for version, skill in zip(missing, read, strict=True):
            skills[version.id] = _IN_USE.setdefault(_key_of(version), skill)
    return [skills[version.id] for version in versions]


def _key_of(version: VersionRow) -> tuple[str, ...]:
    # A version's bytes change only when its encoding is mended, and its warnings then do too.
    return version.id, *version.warnings


async def find_competitors(
    db: AsyncSession, project_id: str, names: Sequence[str]
) -> list[tuple[Competitor, Skill]]:
    """Return the named skills, each at its current version."""
    by_id = {each.skill.id: each.version for each in await find_current(db, project_id, names)}
    versions = list(by_id.values())
    return [
        (Competitor(skill_id=version.skill_id, version=version.number, name=version.name), skill)
        for version, skill in zip(versions, await load_files(db, versions), strict=True)
    ]


async def find_versions(
    db: AsyncSession, project_id: str, competitors: Sequence[Competitor]
) -> list[VersionRow]:
    """Return each competitor's version. Refuse one that has been deleted."""
    if not competitors:
        return []
    wanted = [(each.skill_id, each.version) for each in competitors]
    query = (
        select(VersionRow)
        .join(SkillRow)
        .where(SkillRow.project_id == project_id)
        .where(tuple_(VersionRow.skill_id, VersionRow.number).in_(wanted))
    )
    found = {(version.skill_id, version.number): version for version in await db.scalars(query)}
    for each in competitors:
        if (each.skill_id, each.version) not in found:
            detail = f"The run's competitor {each.name!r} has been deleted. Start a new run."
            raise Conflict("competitor_deleted", detail)
    return [found[key] for key in wanted]


async def load_competitors(
    db: AsyncSession, project_id: str, competitors: Sequence[Competitor]
) -> list[Skill]:
    """Return the skills, under the names that the plan gave them."""
    loaded = await load_files(db, await find_versions(db, project_id, competitors))
    return [renamed(skill, each.name) for each, skill in zip(competitors, loaded, strict=True)]


def renamed(skill: Skill, name: str) -> Skill:
    """Return the skill under this name. Raise ValueError if its frontmatter cannot be edited."""
    if skill.name == name:
        return skill
    if not skill.document.has_frontmatter:
        # Once it has one, its first paragraph no longer stands in for a description.
        skill = with_description(skill, skill.description)
    return apply_edits(skill, [set_field(skill, "name", name)])


def check_names(skill: Skill, competitors: Sequence[Skill]) -> None:
    if shared := duplicates(each.folder_name for each in (skill, *competitors)):
        raise Invalid(
            "duplicate_skill",
            f"Two skills in the catalog would be named {shared[0]!r}. The competitors must differ"
            " from the skill, and from each other.",
        )
