"""Storing and finding suites."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.case import Case
from skillgrid.cases.keys import merge_file
from skillgrid.formats.packages import Packages
from skillgrid.kit.problems import Conflict, Invalid, NotFound
from skillgrid.kit.text import duplicates
from skillgrid.projects.store import lock_project
from skillgrid.scoring.grid import group
from skillgrid.services import Services
from skillgrid.settings import Settings
from skillgrid.skills.store import find_version
from skillgrid.storage.columns import new_id, now
from skillgrid.storage.database import Transaction
from skillgrid.suites.tables import SuiteRow


@asynccontextmanager
async def changing(services: Services, project_id: str) -> AsyncIterator[Transaction]:
    """Open a transaction that takes its turn, so that two edits cannot undo each other."""
    async with services.database.write() as db:
        await lock_project(db, project_id)
        yield db


async def find_suite(db: AsyncSession, project_id: str, suite_id: str) -> SuiteRow:
    row = await db.scalar(select(SuiteRow).filter_by(id=suite_id, project_id=project_id))
    if row is None:
        raise NotFound("suite", suite_id)
    return row


async def load_suites(db: AsyncSession, skill_ids: Collection[str]) -> dict[str, list[SuiteRow]]:
    """Return each skill's suites, oldest first."""
    query = select(SuiteRow).where(SuiteRow.skill_id.in_(skill_ids)).order_by(SuiteRow.id)
    found = group(await db.scalars(query), lambda suite: suite.skill_id)
    return {skill_id: found[skill_id] for skill_id in skill_ids}


async def suites_of_skill(
    db: AsyncSession, project_id: str, skill_id: str, ids: Sequence[str] | None = None
) -> list[SuiteRow]:
    """Return these suites of the skill, or else all that it has, oldest first."""
    own = {suite.id: suite for suite in (await load_suites(db, [skill_id]))[skill_id]}
    for suite_id in ids or ():
        if suite_id not in own:
            other = await find_suite(db, project_id, suite_id)
            raise Invalid("other_skill", f"The suite {other.name!r} belongs to another skill.")
    return [own[suite_id] for suite_id in dict.fromkeys(own if ids is None else ids)]


async def suite_named(
    db: AsyncSession, project_id: str, skill_id: str, name: str
) -> SuiteRow | None:
    query = select(SuiteRow).filter_by(project_id=project_id, skill_id=skill_id, name=name)
    return await db.scalar(query)


async def check_name_is_free(db: AsyncSession, project_id: str, skill_id: str, name: str) -> None:
    if taken := await suite_named(db, project_id, skill_id, name):
        raise Conflict("suite_exists", f"The skill has a suite named {name!r} already: {taken.id}.")


async def add_suite(db: Transaction, project_id: str, skill_id: str, name: str) -> SuiteRow:
    await find_version(db, project_id, skill_id)
    await check_name_is_free(db, project_id, skill_id, name)
    row = new_suite(project_id, skill_id, name)
    db.add(row)
    return row


def new_suite(project_id: str, skill_id: str, name: str) -> SuiteRow:
    return SuiteRow(
        id=new_id("suite"),
        project_id=project_id,
        skill_id=skill_id,
        name=name,
        file_keys=[],
        case_count=0,
        cases=[],
        setup={},
        packages=Packages(),
        created_at=now(),
    )


async def find_or_add_suite(db: Transaction, project_id: str, skill_id: str, name: str) -> SuiteRow:
    suite = await suite_named(db, project_id, skill_id, name)
    return suite or await add_suite(db, project_id, skill_id, name)


def check_size(cases: int, settings: Settings) -> None:
    if cases > (limit := settings.max_suite_cases):
        detail = f"A suite holds {limit:,} cases (SKILLGRID_MAX_SUITE_CASES), not {cases:,}."
        raise Invalid("limit_exceeded", detail)


def set_cases(suite: SuiteRow, cases: Sequence[Case], settings: Settings) -> None:
    check_size(len(cases), settings)
    if repeated := duplicates(case.key for case in cases):
        detail = f"Two cases would have the key {repeated[0]!r}. Give each a key of its own."
        raise Conflict("duplicate_case", detail)
    suite.cases, suite.case_count = list(cases), len(cases)


async def take_file(suite: SuiteRow, cases: Sequence[Case], settings: Settings) -> list[str]:
    """Replace the cases that came from a file, and return the keys of those that are gone."""
    check_size(len(cases), settings)
    before = suite.cases
    taken, kept = await asyncio.to_thread(merge_file, before, suite.file_keys, cases)
    set_cases(suite, [*taken, *kept], settings)
    suite.file_keys = sorted(case.key for case in taken)
    return sorted({case.key for case in before} - {case.key for case in suite.cases})


def find_case(suite: SuiteRow, key: str) -> Case:
    if (case := next((case for case in suite.cases if case.key == key), None)) is None:
        raise NotFound("case", key)
    return case
