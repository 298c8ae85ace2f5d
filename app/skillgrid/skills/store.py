"""Storing and finding skills and their versions."""

import asyncio
from dataclasses import dataclass, replace

from sqlalchemy import Select, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.lint import lint_warnings
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Conflict, NotFound
from skillgrid.kit.terms import SkillType
from skillgrid.skills.schemas import SkillSource, StoredSkill
from skillgrid.skills.tables import FileRow, SkillRow, VersionRow
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction


@dataclass(frozen=True)
class SavedSkill:
    skill: SkillRow
    version: VersionRow


async def save_skill(
    db: Transaction, project_id: str, skill: Skill, slug: str | None
) -> SavedSkill:
    """Make this content the current version, adding it if it is new. Lock the project first."""
    identity = {"project_id": project_id, "slug": slug or skill.name, "type": skill.type}
    if (row := await db.scalar(select(SkillRow).filter_by(**identity))) is None:
        db.add(row := SkillRow(id=new_id("skill"), current_version=0, **identity))
    versions = select(VersionRow).filter_by(skill_id=row.id)
    version = await db.scalar(versions.filter_by(digest=skill.digest))
    if version is None:
        latest = await db.scalar(versions.with_only_columns(func.max(VersionRow.number)))
        version = VersionRow(
            id=new_id("version"),
            skill_id=row.id,
            number=(latest or 0) + 1,
            digest=skill.digest,
            name=skill.name,
            description=skill.description,
            warnings=await asyncio.to_thread(lint_warnings, skill),
        )
        db.add(version)
        await db.flush()
        db.add_all(
            FileRow(version_id=version.id, path=p, content=c) for p, c in skill.files.items()
        )
    else:
        await _mend_encoding(db, version, skill)
    row.current_version = version.number
    await db.flush()
    return SavedSkill(row, version)


async def _mend_encoding(db: Transaction, version: VersionRow, skill: Skill) -> None:
    """Take the bytes of the same text, if programs can read them better than those stored."""
    stored = await db.get_one(FileRow, (version.id, skill.main_path))
    if stored.content == skill.files[skill.main_path]:
        return
    earlier = replace(skill, files={**skill.files, skill.main_path: stored.content})
    if await asyncio.to_thread(lambda: _misreadings(skill) < _misreadings(earlier)):
        stored.content = skill.files[skill.main_path]
        version.warnings = await asyncio.to_thread(lint_warnings, skill)


def _misreadings(skill: Skill) -> int:
    return sum(bool(reading.flaw or reading.passed_over) for reading in skill.readings.values())


def current_versions(project_id: str) -> Select[SkillRow, VersionRow]:
    current = (VersionRow.skill_id == SkillRow.id) & (VersionRow.number == SkillRow.current_version)
    return (
        select(SkillRow, VersionRow)
        .join(VersionRow, current)
        .where(SkillRow.project_id == project_id)
    )


async def find_version(
    db: AsyncSession, project_id: str, skill_id: str, number: int | None = None
) -> SavedSkill:
    skill = await db.scalar(select(SkillRow).filter_by(id=skill_id, project_id=project_id))
    if skill is None:
        raise NotFound("skill", skill_id)
    number = number or skill.current_version
    version = await db.scalar(select(VersionRow).filter_by(skill_id=skill_id, number=number))
    if version is None:
        raise NotFound("version", number)
    return SavedSkill(skill, version)


def check_is_current(saved: SavedSkill, advice: str) -> None:
    if (current := saved.skill.current_version) != saved.version.number:
        detail = f"The skill has moved on from version {saved.version.number} to {current}."
        raise Conflict("skill_changed", f"{detail} {advice}")


async def find_by_id_or_slug(db: AsyncSession, project_id: str, name: str) -> SavedSkill:
    by_slug = select(SkillRow.id).filter_by(project_id=project_id, slug=name, type=SkillType.SKILL)
    return await find_version(db, project_id, await db.scalar(by_slug) or name)


async def load_skill(db: AsyncSession, version: VersionRow) -> Skill:
    files = await db.scalars(select(FileRow).filter_by(version_id=version.id))
    return read_skill({file.path: file.content for file in files}, version.name)


async def load_version(
    db: AsyncSession, project_id: str, skill_id: str, number: int | None
) -> Skill:
    return await load_skill(db, (await find_version(db, project_id, skill_id, number)).version)


async def open_source(db: AsyncSession, project_id: str, source: str | SkillSource) -> Skill:
    """Return the skill that a request names by id or slug, or has the files of."""
    if isinstance(source, str):
        return await load_skill(db, (await find_by_id_or_slug(db, project_id, source)).version)
    if source.id is None:
        return await asyncio.to_thread(read_skill, source.as_files(), source.name)
    return await load_version(db, project_id, source.id, source.version)


def show_skill(skill: SkillRow, version: VersionRow) -> StoredSkill:
    return StoredSkill.model_validate({**vars(version), **vars(skill), "version": version.number})
