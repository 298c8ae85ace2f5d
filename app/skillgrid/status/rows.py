"""A row of status for each skill. Nothing is stored, and no model is called."""

import asyncio
from collections.abc import Mapping, Sequence

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.skill import read_skill
from skillgrid.skills.store import SavedSkill
from skillgrid.status import store
from skillgrid.status.actions import deciding_results, next_action
from skillgrid.status.describing import describe_skill, describe_suite
from skillgrid.status.results import last_results
from skillgrid.status.schemas import SkillOnDisk, SkillStatus, SuiteOnDisk
from skillgrid.status.store import PastRun, StoredAs
from skillgrid.suites.tables import SuiteRow


async def status_of_stored(db: AsyncSession, skills: Sequence[SavedSkill]) -> list[SkillStatus]:
    stored = [StoredAs(each.skill.id, each.version.number) for each in skills]
    files = await store.load_main_files(db, [each.version.id for each in skills])
    suites = await store.load_suites(db, [each.skill_id for each in stored])
    runs = await store.load_last_runs(db, stored)

    def row(saved: SavedSkill, stored_as: StoredAs) -> SkillStatus:
        name = saved.version.name
        described = describe_skill(
            read_skill(files[saved.version.id], name),
            saved.skill.slug,
            [describe_suite(s.name, s.cases, s.setup, name) for s in suites[saved.skill.id]],
        )
        return _row(described, stored_as, runs, is_on_disk=False)

    return await asyncio.to_thread(lambda: list(map(row, skills, stored)))


async def status_on_disk(
    db: AsyncSession, project_id: str, skills: Sequence[SkillOnDisk]
) -> list[SkillStatus]:
    stored = await store.find_stored(db, project_id, skills)
    known = [each for each in stored if each]
    suites = await store.load_suites(
        db, [each.skill_id for each in known], only_with_added_cases=True
    )
    runs = await store.load_last_runs(db, known)

    def row(skill: SkillOnDisk, stored_as: StoredAs | None) -> SkillStatus:
        if stored_as:
            skill = _with_added_cases(skill, suites[stored_as.skill_id])
        return _row(skill, stored_as, runs, is_on_disk=True)

    return await asyncio.to_thread(lambda: list(map(row, skills, stored)))


def _with_added_cases(skill: SkillOnDisk, stored: Sequence[SuiteRow]) -> SkillOnDisk:
    """Cases that were added to a file's suite through the API are run with the file's own."""
    by_name = {suite.name: suite for suite in stored}

    def whole(on_disk: SuiteOnDisk) -> SuiteOnDisk:
        if (suite := by_name.get(on_disk.name)) is None:
            return on_disk
        added = [case for case in suite.cases if case.key not in suite.file_keys]
        more = describe_suite(suite.name, added, suite.setup, skill.slug).cases
        new = [case for case in more if case not in on_disk.cases]
        return SuiteOnDisk(name=suite.name, cases=[*on_disk.cases, *new])

    return skill.model_copy(update={"suites": list(map(whole, skill.suites))})


def _row(
    skill: SkillOnDisk,
    stored: StoredAs | None,
    runs: Mapping[str, list[PastRun]],
    *,
    is_on_disk: bool,
) -> SkillStatus:
    cases = [case for suite in skill.suites for case in suite.cases]
    results = last_results(runs[stored.skill_id], stored.version, cases) if stored else []
    deciding = deciding_results(results)
    # A batch would run what is stored, which need not be what is on disk.
    stored_id = stored.skill_id if stored and not is_on_disk else None
    return SkillStatus(
        slug=skill.slug,
        type=skill.type,
        path=skill.path,
        skill_id=stored.skill_id if stored else None,
        version=stored.version if stored else None,
        skill_changed=deciding[0].skill_changed if deciding else None,
        cases_changed=any(each.cases_changed for each in deciding) if deciding else None,
        suites=len(skill.suites),
        cases=len(cases),
        results=results,
        listed_tokens=skill.listed_tokens,
        loaded_tokens=skill.loaded_tokens,
        next_action=next_action(skill, deciding, stored_id),
    )
