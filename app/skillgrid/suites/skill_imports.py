"""Storing many skills with their suites. Each skill is stored whole, or not at all."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from skillgrid.cases.advice import advise
from skillgrid.cases.keys import merge_file
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Conflict, Problem
from skillgrid.kit.terms import SkillType
from skillgrid.services import Services
from skillgrid.skills.store import SavedSkill, find_version, save_skills, show_skill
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
_SKILLS_PER_TRANSACTION = 40


@dataclass(frozen=True)
class _Entry:
    position: int
    given: SkillImport
    skill: Skill | None
    """None if it names a stored one."""


async def import_skills(
    services: Services, project_id: str, request: SkillImportRequest
) -> list[ImportedSkill]:
    entries, results = await asyncio.to_thread(_read, request.skills)
    await services.database.reserve.require_room()
    importer = _Importer(services, project_id, request.keep_suites, request.keep_current)
    for start in range(0, len(entries), _SKILLS_PER_TRANSACTION):
        results |= await importer.take(entries[start : start + _SKILLS_PER_TRANSACTION])
    return await asyncio.to_thread(lambda: [_with_advice(results[at]) for at in sorted(results)])


def _read(given: Sequence[SkillImport]) -> tuple[list[_Entry], dict[int, ImportedSkill]]:
    """Return the entries that can be read, and the others' errors by their positions."""
    entries, errors = [], {}
    digests: dict[tuple[str, SkillType], str] = {}
    for position, each in enumerate(given):
        try:
            skill = read_skill(each.as_files(), each.name) if each.id is None else None
            if skill:
                slug = each.slug or skill.name
                if digests.setdefault((slug, skill.type), skill.digest) != skill.digest:
                    detail = f"An earlier skill of the request is {slug!r} too. Give it a slug."
                    raise Conflict("duplicate_skill", detail)
            entries.append(_Entry(position, each, skill))
        except Problem as problem:
            errors[position] = _refused(problem)
    return entries, errors


def _refused(problem: Problem) -> ImportedSkill:
    return ImportedSkill(error=problem.detail, error_code=problem.code)


@dataclass(frozen=True)
class _Importer:
    services: Services
    project_id: str
    keep_suites: bool
    keep_current: bool

    async def take(self, entries: Sequence[_Entry]) -> dict[int, ImportedSkill]:
        """Store the entries in one transaction. If that is refused, store each in its own."""
        try:
            async with store.changing(self.services, self.project_id) as db:
                return await self._store(db, entries)
        except Problem as problem:
            if len(entries) == 1:
                return {entries[0].position: _refused(problem)}
        results: dict[int, ImportedSkill] = {}
        for entry in entries:
            results |= await self.take([entry])
        return results

    async def _store(self, db: Transaction, entries: Sequence[_Entry]) -> dict[int, ImportedSkill]:
        saved = await self._save_skills(db, entries)
        of_these = SuiteRow.skill_id.in_([each.skill.id for each in saved.values()])
        stored = await db.scalars(select(SuiteRow).where(of_these))
        rows = {(row.skill_id, row.name): row for row in stored}
        results = {}
        for entry in entries:
            skill = show_skill(saved[entry.position].skill, saved[entry.position].version)
            suites = []
            for file in entry.given.suites:
                if (row := rows.get((skill.id, file.name))) is None:
                    row = store.new_suite(self.project_id, skill.id, file.name)
                    rows[skill.id, file.name] = row
                    db.add(row)
                suites.append(await self._take_suite(row, file))
            results[entry.position] = ImportedSkill(skill=skill, suites=suites)
        return results

    async def _save_skills(
        self, db: Transaction, entries: Sequence[_Entry]
    ) -> dict[int, SavedSkill]:
        sent = {each.position: (each.skill, each.given.slug) for each in entries if each.skill}
        rows = await save_skills(
            db, self.project_id, list(sent.values()), make_current=not self.keep_current
        )
        saved = dict(zip(sent, rows, strict=True))
        for each in entries:
            if each.given.id is not None:
                found = await find_version(db, self.project_id, each.given.id, each.given.version)
                saved[each.position] = found
        return saved

    async def _take_suite(self, row: SuiteRow, file: SuiteImport) -> AdvisedSuite:
        from_file = {name: getattr(file, name) for name in ("setup", "packages", "repeats", "kind")}
        if self.keep_suites and row.cases:
            store.check_size(len(file.cases), self.services.settings)
            taken, kept = await asyncio.to_thread(merge_file, row.cases, row.file_keys, file.cases)
            cases = [*taken, *kept]
            changes = {"cases": cases, "case_count": len(cases), **from_file}
            return AdvisedSuite.model_validate(row).model_copy(update=changes)
        await store.take_file(row, file.cases, self.services.settings)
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
