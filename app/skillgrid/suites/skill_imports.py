"""Storing many skills with their suites. Each skill is stored whole, or not at all."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from skillgrid.cases.advice import advise
from skillgrid.cases.keys import merge_file
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Conflict, Problem
from skillgrid.services import Services
from skillgrid.settings import Settings
from skillgrid.skills.store import find_version, save_skill, show_skill
from skillgrid.storage.database import Transaction
from skillgrid.suites import store
from skillgrid.suites.import_schemas import (
    AdvisedSuite,
    ImportedSkill,
    SkillImport,
    SkillImportRequest,
    SuiteImport,
)
from skillgrid.suites.tables import SuiteRow

# Running work stores its trials between two of these.
_SKILLS_PER_TRANSACTION = 50


async def import_skills(
    services: Services, project_id: str, request: SkillImportRequest
) -> list[ImportedSkill]:
    entries = list(zip(request.skills, await asyncio.to_thread(_read, request.skills), strict=True))
    imported = []
    for start in range(0, len(entries), _SKILLS_PER_TRANSACTION):
        async with store.changing(services, project_id) as db:
            importer = _Importer(db, project_id, services.settings, request.keep_suites)
            for entry, skill in entries[start : start + _SKILLS_PER_TRANSACTION]:
                imported.append(await importer.take(entry, skill))
    return await asyncio.to_thread(lambda: list(map(_with_advice, imported)))


def _read(entries: Sequence[SkillImport]) -> list[Skill | Problem | None]:
    """Return each entry's skill, or why it cannot be stored, or None if it names a stored one."""
    digests: dict[tuple[str, str], str] = {}

    def read(entry: SkillImport) -> Skill | Problem:
        try:
            skill = read_skill(entry.as_files(), entry.name)
        except Problem as problem:
            return problem
        slug = entry.slug or skill.name
        if digests.setdefault((slug, skill.type), skill.digest) != skill.digest:
            detail = f"An earlier skill of the request is {slug!r} too. Give each its own slug."
            return Conflict("duplicate_skill", detail)
        return skill

    return [read(entry) if entry.id is None else None for entry in entries]


@dataclass(frozen=True)
class _Importer:
    db: Transaction
    project_id: str
    settings: Settings
    keep_suites: bool

    async def take(self, entry: SkillImport, skill: Skill | Problem | None) -> ImportedSkill:
        try:
            if isinstance(skill, Problem):
                raise skill
            async with self.db.begin_nested():
                return await self._store(entry, skill)
        except Problem as problem:
            return ImportedSkill(error=problem.detail, error_code=problem.code)

    async def _store(self, entry: SkillImport, skill: Skill | None) -> ImportedSkill:
        if skill is None:
            saved = await find_version(self.db, self.project_id, str(entry.id), entry.version)
        else:
            saved = await save_skill(self.db, self.project_id, skill, entry.slug)
        stored = await self.db.scalars(select(SuiteRow).filter_by(skill_id=saved.skill.id))
        rows = {row.name: row for row in stored}
        suites = []
        for file in entry.suites:
            if file.name not in rows:
                rows[file.name] = store.new_suite(self.project_id, saved.skill.id, file.name)
                self.db.add(rows[file.name])
            suites.append(await self._take_suite(rows[file.name], file))
        return ImportedSkill(skill=show_skill(saved.skill, saved.version), suites=suites)

    async def _take_suite(self, row: SuiteRow, file: SuiteImport) -> AdvisedSuite:
        from_file = {name: getattr(file, name) for name in ("setup", "packages", "repeats", "kind")}
        if self.keep_suites and row.cases:
            store.check_size(len(file.cases), self.settings)
            taken, kept = await asyncio.to_thread(merge_file, row.cases, row.file_keys, file.cases)
            cases = [*taken, *kept]
            changes = {"cases": cases, "case_count": len(cases), **from_file}
            return AdvisedSuite.model_validate(row).model_copy(update=changes)
        await store.take_file(row, file.cases, self.settings)
        for name, value in from_file.items():
            setattr(row, name, value)
        row.source = file.source
        return AdvisedSuite.model_validate(row)


def _with_advice(imported: ImportedSkill) -> ImportedSkill:
    if (skill := imported.skill) is None:
        return imported
    suites = [
        suite.model_copy(update={"advice": advise(suite.cases, skill.name, skill.description)})
        for suite in imported.suites
    ]
    return imported.model_copy(update={"suites": suites})
