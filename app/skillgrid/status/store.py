"""The queries behind status. Each serves any number of skills."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import JSON, Select, Text, cast, func, or_, select, tuple_, type_coerce
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import defer, load_only

from skillgrid.formats.skill import SKILL_FILE
from skillgrid.kit.terms import RunStatus, SkillType
from skillgrid.runs.tables import CellOutcome, RunCaseRow, RunRow
from skillgrid.skills.tables import FileRow, SkillRow, VersionRow
from skillgrid.status.schemas import SkillOnDisk
from skillgrid.suites.tables import SuiteRow

# Both databases refuse a statement with over about 32,000.
_MOST_PARAMETERS = 30_000


class PastCase(NamedTuple):
    key: str
    fingerprint: str
    advisory: bool
    outcomes: list[CellOutcome] | None


class PastRun(NamedTuple):
    row: RunRow
    cases: list[PastCase]


class StoredAs(NamedTuple):
    skill_id: str
    version: int | None
    """The one with the content in question, if there is one."""


async def find_stored(
    db: AsyncSession, project_id: str, skills: Sequence[SkillOnDisk]
) -> list[StoredAs | None]:
    """Return what each of the skills is stored as, if it is."""
    slugs, digests = {each.slug for each in skills}, {each.digest for each in skills}
    query = (
        select(SkillRow.slug, SkillRow.type, SkillRow.id, VersionRow.digest, VersionRow.number)
        .outerjoin(
            VersionRow, (VersionRow.skill_id == SkillRow.id) & VersionRow.digest.in_(digests)
        )
        .where(SkillRow.project_id == project_id, SkillRow.slug.in_(slugs))
    )
    rows = (await db.execute(query)).all()
    ids = {(row.slug, row.type): row.id for row in rows}
    versions = {(row.id, row.digest): row.number for row in rows}

    def stored_as(skill: SkillOnDisk) -> StoredAs | None:
        skill_id = ids.get((skill.slug, skill.type))
        return StoredAs(skill_id, versions.get((skill_id, skill.digest))) if skill_id else None

    return [stored_as(skill) for skill in skills]


async def load_main_files(
    db: AsyncSession, version_ids: Collection[str]
) -> dict[str, dict[str, bytes]]:
    """Return each version's main file. A prompt's comes with any other Markdown beside it."""
    beside_a_prompt = (SkillRow.type != SkillType.SKILL) & FileRow.path.ilike("%.md")
    query = (
        select(FileRow.version_id, FileRow.path, FileRow.content)
        .join(VersionRow, VersionRow.id == FileRow.version_id)
        .join(SkillRow, SkillRow.id == VersionRow.skill_id)
        .where(VersionRow.id.in_(version_ids), or_(FileRow.path == SKILL_FILE, beside_a_prompt))
    )
    files: dict[str, dict[str, bytes]] = defaultdict(dict)
    for version_id, path, content in await db.execute(query):
        files[version_id][path] = content
    return files


async def load_suites(
    db: AsyncSession, skill_ids: Collection[str], *, only_with_added_cases: bool = False
) -> dict[str, list[SuiteRow]]:
    """Return each skill's suites. An added case is one that no eval file brought."""
    query = select(SuiteRow).where(SuiteRow.skill_id.in_(skill_ids)).options(defer(SuiteRow.source))
    if only_with_added_cases:
        query = query.where(SuiteRow.case_count > func.json_array_length(SuiteRow.file_keys))
    suites = defaultdict(list)
    for suite in await db.scalars(query):
        suites[suite.skill_id].append(suite)
    return suites


async def load_last_runs(
    db: AsyncSession, skills: Collection[StoredAs]
) -> dict[str, list[PastRun]]:
    """Return, for each skill, the runs that a last result may rest on, newest first."""
    run_ids = _last_run_ids(skills)
    columns = load_only(
        RunRow.skill_id,
        RunRow.suite_id,
        RunRow.version,
        RunRow.status,
        RunRow.simulated,
        RunRow.finished_at,
        RunRow.plan,
        RunRow.report,
    )
    query = select(RunRow).where(RunRow.id.in_(run_ids)).options(columns).order_by(RunRow.id.desc())
    rows = (await db.scalars(query)).all()
    cases = await _load_cases(db, [row.id for row in rows])
    runs = defaultdict(list)
    for row in rows:
        runs[row.skill_version[0]].append(PastRun(row, cases[row.id]))
    return runs


def _last_run_ids(skills: Collection[StoredAs]) -> Select[str]:
    """Select the last run of each case on each set of targets, on this version and on any other.

    So a year of nightly runs loads no more than one night's.
    """
    versions = [(each.skill_id, each.version) for each in skills if each.version]
    progress = type_coerce(RunRow.progress, JSON)
    runs = (
        select(
            RunRow.id,
            RunRow.skill_id,
            RunRow.simulated,
            tuple_(RunRow.skill_id, RunRow.version).in_(versions).label("is_of_version"),
            cast(type_coerce(RunRow.plan, JSON)["targets"], Text).label("targets"),
        )
        .where(RunRow.skill_id.in_({each.skill_id for each in skills}))
        .where(RunRow.status == RunStatus.COMPLETED, RunRow.owner_id.is_(None))
        # A run that met nothing but faults says nothing of the skill.
        .where(progress["passed"].as_integer() + progress["failed"].as_integer() > 0)
        .cte("own_runs")
        # Or each plan would be parsed again for each of its cases.
        .prefix_with("MATERIALIZED")
    )
    alike = (runs.c.skill_id, runs.c.simulated, runs.c.is_of_version, runs.c.targets)
    return (
        select(func.max(runs.c.id))
        .join(RunCaseRow, RunCaseRow.run_id == runs.c.id)
        .group_by(*alike, RunCaseRow.fingerprint)
    )


async def _load_cases(db: AsyncSession, run_ids: Sequence[str]) -> Mapping[str, list[PastCase]]:
    query = select(
        RunCaseRow.run_id,
        RunCaseRow.key,
        RunCaseRow.fingerprint,
        RunCaseRow.advisory,
        RunCaseRow.outcomes,
    )
    cases = defaultdict(list)
    for start in range(0, len(run_ids), _MOST_PARAMETERS):
        some = RunCaseRow.run_id.in_(run_ids[start : start + _MOST_PARAMETERS])
        for run_id, key, fingerprint, advisory, outcomes in await db.execute(query.where(some)):
            cases[run_id].append(PastCase(key, fingerprint, advisory, outcomes))
    return cases
