"""What a request runs: which skill, and which cases."""

import asyncio
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import defer

from skillgrid.cases.case import Case
from skillgrid.formats.file_map import FileMap
from skillgrid.formats.packages import Packages
from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.planning.competitors import find_competitors, find_current
from skillgrid.runs.requests import RunRequest, RunSubject
from skillgrid.runs.schemas import Competitor
from skillgrid.services import Services
from skillgrid.skills import store as skills
from skillgrid.skills.schemas import SkillSource
from skillgrid.skills.tables import SkillRow, VersionRow
from skillgrid.storage.database import Transaction
from skillgrid.suites.tables import SuiteRow

_IS_THE_SUITE = (SuiteRow.id == bindparam("id")) & (SuiteRow.project_id == bindparam("project_id"))
_SUITE_ID = select(SuiteRow.id).where(_IS_THE_SUITE)
_SUITE = (
    select(SuiteRow, SkillRow, VersionRow)
    .join_from(SuiteRow, SkillRow)
    .join(VersionRow, skills.IS_CURRENT)
    .where(_IS_THE_SUITE)
)
_SUITE_WITHOUT_CASES = _SUITE.options(defer(SuiteRow.cases, raiseload=True))


@dataclass(frozen=True)
class Subject:
    project_id: str
    skill: Skill
    cases: list[Case]
    suite: SuiteRow | None
    """Its cases are loaded only if the request has none of its own."""
    whole_suite: bool
    slug: str | None
    stored: skills.SavedSkill | None
    """The stored version. None if the skill came with the request."""
    competitors: list[tuple[Competitor, Skill]]
    setup: FileMap
    packages: Packages

    async def skill_id(self, db: AsyncSession) -> str | None:
        """Return the id of the skill that this is, or will be, a version of. None if it is new."""
        if self.stored:
            return self.stored.skill.id
        if self.suite:
            return self.suite.skill_id
        query = select(SkillRow.id).filter_by(
            project_id=self.project_id, slug=self.slug or self.skill.name, type=self.skill.type
        )
        return (await db.scalars(query)).first()

    async def save(self, db: Transaction) -> skills.SavedSkill:
        """Store the skill if it is new, and check that nothing found has been deleted since."""
        if self.suite:
            wanted = {"id": self.suite.id, "project_id": self.project_id}
            if await db.scalar(_SUITE_ID, wanted) is None:
                raise NotFound("suite", self.suite.id)
        await find_current(db, self.project_id, [each.skill_id for each, _ in self.competitors])
        if self.stored is None:
            return await skills.save_skill(db, self.project_id, self.skill, self.slug)
        return await skills.find_version(
            db, self.project_id, self.stored.skill.id, self.stored.version.number
        )


async def find_subject(services: Services, project_id: str, request: RunRequest) -> Subject:
    return await SubjectFinder(services, project_id).find(request)


class SubjectFinder:
    """Reads each suite and each skill once, however many of a batch's runs are of it."""

    def __init__(self, services: Services, project_id: str) -> None:
        self._database = services.database
        self._project_id = project_id
        self._suites: dict[tuple[str, bool], SuiteRow] = {}
        self._versions: dict[tuple[str, int | None], skills.SavedSkill] = {}
        self._stored_skills: dict[str, Skill] = {}
        # By the identity of the source, which is kept so that no other can come to have it.
        self._sent_skills: dict[int, tuple[SkillSource, Skill]] = {}

    async def count_cases(self, request: RunSubject) -> int:
        """Return how many cases the request selects, with no skill read."""
        async with self._database.read() as db:
            suite = None if request.cases else await self._suite(db, request)
        return len(_selected(_offered(request, suite), request))

    async def find(self, request: RunRequest) -> Subject:
        source, stored = request.skill, None
        inline = source is not None and source.id is None
        async with self._database.read() as db:
            suite = await self._suite(db, request)
            skill_id = source.id if source else None
            if skill_id is None and suite:
                skill_id = suite.skill_id
            if skill_id is not None:
                stored = await self._version(db, skill_id, source.version if source else None)
            if source and inline:
                skill = await self._sent_skill(source)
            elif stored:
                skill = await self._stored_skill(db, stored.version)
            competitors = await find_competitors(db, self._project_id, request.competitors)
        # Content that comes with a suite is a version of that suite's skill, even if it is renamed.
        slug = source.slug if source else None
        if stored:
            slug = slug or stored.skill.slug
            own = (stored.skill.id, stored.skill.slug, stored.skill.type)
            if suite and (suite.skill_id, slug, skill.type) != own:
                raise Invalid("other_skill", f"The suite {suite.name!r} belongs to another skill.")
        offered = _offered(request, suite)
        cases = _selected(offered, request)
        if any(case.expected_skill for case in cases):
            cases = await asyncio.to_thread(_labelled, cases, skill.name)
        setup = (suite.setup if suite else {}) if request.setup is None else request.setup
        packages = request.packages
        if packages is None:
            packages = suite.packages if suite else Packages()
        return Subject(
            project_id=self._project_id,
            skill=skill,
            cases=cases,
            suite=suite,
            whole_suite=len(cases) == len(offered),
            slug=slug,
            stored=None if inline else stored,
            competitors=competitors,
            setup=setup,
            packages=packages,
        )

    async def _suite(self, db: AsyncSession, request: RunSubject) -> SuiteRow | None:
        if request.suite_id is None:
            return None
        key = (request.suite_id, bool(request.cases))
        if key not in self._suites:
            query = _SUITE_WITHOUT_CASES if request.cases else _SUITE
            wanted = {"id": request.suite_id, "project_id": self._project_id}
            if (found := (await db.execute(query, wanted)).first()) is None:
                raise NotFound("suite", request.suite_id)
            self._suites[key], skill, version = found
            self._versions.setdefault((skill.id, None), skills.SavedSkill(skill, version))
        return self._suites[key]

    async def _version(
        self, db: AsyncSession, skill_id: str, number: int | None
    ) -> skills.SavedSkill:
        if (skill_id, number) not in self._versions:
            found = await skills.find_version(db, self._project_id, skill_id, number)
            self._versions[skill_id, number] = found
        return self._versions[skill_id, number]

    async def _stored_skill(self, db: AsyncSession, version: VersionRow) -> Skill:
        if version.id not in self._stored_skills:
            self._stored_skills[version.id] = await skills.load_skill(db, version)
        return self._stored_skills[version.id]

    async def _sent_skill(self, source: SkillSource) -> Skill:
        def read() -> Skill:
            return skills.read_and_digest(source.as_files(), source.name)

        if id(source) not in self._sent_skills:
            self._sent_skills[id(source)] = source, await asyncio.to_thread(read)
        return self._sent_skills[id(source)][1]


def _offered(request: RunSubject, suite: SuiteRow | None) -> list[Case]:
    return request.cases or (suite.cases if suite else [])


def _labelled(cases: list[Case], skill_name: str) -> list[Case]:
    return [case.labelled_for(skill_name) for case in cases]


def _selected(cases: list[Case], request: RunSubject) -> list[Case]:
    if request.case_keys is not None:
        keys = set(request.case_keys)
        if unknown := keys - {case.key for case in cases}:
            raise Invalid("unknown_case", f"No case has the key {min(unknown)!r}.")
        cases = [case for case in cases if case.key in keys]
    if request.tags is not None:
        tags = set(request.tags)
        cases = [case for case in cases if not tags.isdisjoint(case.tags)]
    if not cases:
        raise Invalid(
            "no_cases", "There is no case to run: the suite is empty, or none is selected."
        )
    return cases
