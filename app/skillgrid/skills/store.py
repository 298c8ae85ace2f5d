"""Storing and finding skills and their versions."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

from sqlalchemy import Integer, Select, bindparam, func, insert, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.lint import lint_warnings
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Conflict, NotFound
from skillgrid.kit.terms import SkillType
from skillgrid.skills.schemas import SkillSource, StoredSkill
from skillgrid.skills.tables import FileRow, SkillRow, VersionRow
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction

_FILES_AT_ONCE = 1000
# A request may name one skill hundreds of times, and a copy for each would not fit in memory.
_IN_USE: WeakValueDictionary[tuple[str, ...], Skill] = WeakValueDictionary()
# Every run is created through these, and building one takes about as long as running it.
_ITS_VERSION = (VersionRow.skill_id == SkillRow.id) & (
    VersionRow.number == func.coalesce(bindparam("number", type_=Integer), SkillRow.current_version)
)
_SKILL_WITH_VERSION = (
    select(SkillRow, VersionRow)
    .outerjoin(VersionRow, _ITS_VERSION)
    .where(SkillRow.id == bindparam("skill_id"), SkillRow.project_id == bindparam("project_id"))
)
IS_CURRENT = (VersionRow.skill_id == SkillRow.id) & (VersionRow.number == SkillRow.current_version)
_ALREADY_CURRENT = (
    select(SkillRow, VersionRow)
    .join(VersionRow, IS_CURRENT)
    .join(FileRow, FileRow.version_id == VersionRow.id)
    .where(SkillRow.project_id == bindparam("project_id"), SkillRow.slug == bindparam("slug"))
    .where(SkillRow.type == bindparam("type"), VersionRow.digest == bindparam("digest"))
    .where(FileRow.path == bindparam("main_path"), FileRow.content == bindparam("main_file"))
)


@dataclass(frozen=True)
class SavedSkill:
    skill: SkillRow
    version: VersionRow


async def save_skill(
    db: Transaction, project_id: str, skill: Skill, slug: str | None
) -> SavedSkill:
    """Make this content the current version, adding it if it is new. Lock the project first."""
    wanted = {
        "project_id": project_id,
        "slug": slug or skill.name,
        "type": skill.type,
        "digest": skill.digest,
        "main_path": skill.main_path,
        "main_file": skill.files[skill.main_path],
    }
    if unchanged := (await db.execute(_ALREADY_CURRENT, wanted)).first():
        return SavedSkill(*unchanged)
    [saved] = await save_skills(db, project_id, [(skill, slug)])
    return saved


async def save_skills(
    db: Transaction,
    project_id: str,
    skills: Sequence[tuple[Skill, str | None]],
    *,
    make_current: bool = True,
) -> list[SavedSkill]:
    """Do as `save_skill` for each skill with its slug, in the same few statements for them all."""
    rows = await _find_or_add_rows(db, project_id, skills)
    of_these = VersionRow.skill_id.in_([row.id for row in rows])
    same_content = VersionRow.digest.in_([skill.digest for skill, _ in skills])
    found = await db.scalars(select(VersionRow).where(of_these, same_content))
    versions = {(version.skill_id, version.digest): version for version in found}
    numbers = select(VersionRow.skill_id, func.max(VersionRow.number)).where(of_these)
    latest = {each[0]: each[1] for each in await db.execute(numbers.group_by(VersionRow.skill_id))}

    saved = []
    new: dict[VersionRow, Skill] = {}
    known: dict[VersionRow, Skill] = {}
    for row, (skill, _) in zip(rows, skills, strict=True):
        if version := versions.get((row.id, skill.digest)):
            known[version] = skill
        else:
            latest[row.id] = latest.get(row.id, 0) + 1
            version = versions[row.id, skill.digest] = _new_version(row, latest[row.id], skill)
            new[version] = skill
        if make_current:
            row.current_version = version.number
        saved.append(SavedSkill(row, version))
    if new:
        await _add_versions(db, new)
    if known:
        await _mend_encodings(db, known)
    await db.flush()
    return saved


async def _find_or_add_rows(
    db: Transaction, project_id: str, skills: Sequence[tuple[Skill, str | None]]
) -> list[SkillRow]:
    keys = [(slug or skill.name, skill.type) for skill, slug in skills]
    query = select(SkillRow).filter_by(project_id=project_id)
    found = await db.scalars(query.where(SkillRow.slug.in_([slug for slug, _ in keys])))
    rows = {(row.slug, row.type): row for row in found}
    for slug, kind in keys:
        if (slug, kind) not in rows:
            rows[slug, kind] = SkillRow(
                id=new_id("skill"), project_id=project_id, slug=slug, type=kind, current_version=1
            )
            db.add(rows[slug, kind])
    await db.flush()
    return [rows[key] for key in keys]


def _new_version(row: SkillRow, number: int, skill: Skill) -> VersionRow:
    return VersionRow(
        id=new_id("version"),
        skill_id=row.id,
        number=number,
        digest=skill.digest,
        name=skill.name,
        description=skill.description,
    )


async def _add_versions(db: Transaction, skills: Mapping[VersionRow, Skill]) -> None:
    warnings = await asyncio.to_thread(lambda: list(map(lint_warnings, skills.values())))
    for version, own in zip(skills, warnings, strict=True):
        version.warnings = own
    db.add_all(skills)
    await db.flush()
    files = [
        {"version_id": version.id, "path": path, "content": content}
        for version, skill in skills.items()
        for path, content in skill.files.items()
    ]
    for start in range(0, len(files), _FILES_AT_ONCE):
        await db.execute(insert(FileRow), files[start : start + _FILES_AT_ONCE])


async def _mend_encodings(db: Transaction, skills: Mapping[VersionRow, Skill]) -> None:
    """Take the bytes of the same text, if programs can read them better than those stored."""
    query = select(FileRow).where(
        FileRow.version_id.in_([version.id for version in skills]),
        FileRow.path.in_({skill.main_path for skill in skills.values()}),
    )
    files = {(file.version_id, file.path): file for file in await db.scalars(query)}
    for version, skill in skills.items():
        stored, given = files[version.id, skill.main_path], skill.files[skill.main_path]
        if stored.content != given and await asyncio.to_thread(
            _reads_better, skill, stored.content
        ):
            stored.content = given
            version.warnings = await asyncio.to_thread(lint_warnings, skill)


def _reads_better(skill: Skill, earlier_main_file: bytes) -> bool:
    earlier = replace(skill, files={**skill.files, skill.main_path: earlier_main_file})
    return _misreadings(skill) < _misreadings(earlier)


def _misreadings(skill: Skill) -> int:
    return sum(bool(reading.flaw or reading.passed_over) for reading in skill.readings.values())


def current_versions(project_id: str) -> Select[SkillRow, VersionRow]:
    return (
        select(SkillRow, VersionRow)
        .join(VersionRow, IS_CURRENT)
        .where(SkillRow.project_id == project_id)
    )


async def find_version(
    db: AsyncSession, project_id: str, skill_id: str, number: int | None = None
) -> SavedSkill:
    wanted = {"project_id": project_id, "skill_id": skill_id, "number": number or None}
    if (found := (await db.execute(_SKILL_WITH_VERSION, wanted)).first()) is None:
        raise NotFound("skill", skill_id)
    skill, version = found
    if version is None:
        raise NotFound("version", number or skill.current_version)
    return SavedSkill(skill, version)


def check_is_current(saved: SavedSkill, advice: str) -> None:
    if (current := saved.skill.current_version) != saved.version.number:
        detail = f"The skill has moved on from version {saved.version.number} to {current}."
        raise Conflict("skill_changed", f"{detail} {advice}")


async def find_by_id_or_slug(db: AsyncSession, project_id: str, name: str) -> SavedSkill:
    by_slug = select(SkillRow.id).filter_by(project_id=project_id, slug=name, type=SkillType.SKILL)
    return await find_version(db, project_id, await db.scalar(by_slug) or name)


def read_and_digest(files: Mapping[str, bytes], name: str | None) -> Skill:
    """Read a skill, and work out its digest, which for a large one would hold the event loop."""
    skill = read_skill(files, name)
    _ = skill.digest
    return skill


async def load_skill(db: AsyncSession, version: VersionRow) -> Skill:
    # A version's bytes change only when its encoding is mended, and its warnings then do too.
    key = (version.id, *version.warnings)
    if (skill := _IN_USE.get(key)) is None:
        query = select(FileRow.path, FileRow.content).filter_by(version_id=version.id)
        files = {file.path: file.content for file in await db.execute(query)}
        skill = _IN_USE[key] = await asyncio.to_thread(read_and_digest, files, version.name)
    # The session keeps it in use, for a caller that takes only its files.
    db.info[key] = skill
    return skill


async def load_version(
    db: AsyncSession, project_id: str, skill_id: str, number: int | None
) -> Skill:
    return await load_skill(db, (await find_version(db, project_id, skill_id, number)).version)


async def open_source(db: AsyncSession, project_id: str, source: str | SkillSource) -> Skill:
    """Return the skill that a request names by id or slug, or has the files of."""
    if isinstance(source, str):
        return await load_skill(db, (await find_by_id_or_slug(db, project_id, source)).version)
    if source.id is None:
        return await asyncio.to_thread(lambda: read_skill(source.as_files(), source.name))
    return await load_version(db, project_id, source.id, source.version)


def show_skill(skill: SkillRow, version: VersionRow) -> StoredSkill:
    return StoredSkill.model_validate({**vars(version), **vars(skill), "version": version.number})
