"""Which of some stored skills share a catalog, under what names, and with which requests."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from skillgrid.cases.case import unused_key
from skillgrid.formats.readings.claude_code import is_for_users_only
from skillgrid.formats.skill import Skill
from skillgrid.jobs.own_requests import RequestPool, own_requests
from skillgrid.jobs.schemas import CatalogMember, CollisionsRequest
from skillgrid.kit.problems import NotFound
from skillgrid.kit.terms import ProgramName, SkillType
from skillgrid.kit.text import duplicates, slugify
from skillgrid.planning.competitors import find_current, load_files, renamed
from skillgrid.runs.schemas import Competitor
from skillgrid.scoring.collision_schemas import CatalogSkill, LeftOutSkill, RequestSource
from skillgrid.services import Services
from skillgrid.skills.store import SavedSkill
from skillgrid.suites.store import load_suites
from skillgrid.suites.tables import SuiteRow

PROBES_TO_OPTIMIZE = 10
"""Of each kind."""
# Programs take 64 characters, and a number may be added.
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Entrant:
    """A skill that the request names."""

    saved: SavedSkill
    skill: Skill
    suites: Sequence[SuiteRow]
    path: str | None


@dataclass
class Lineup:
    listed: list[tuple[Competitor, Skill]] = field(default_factory=list)
    skills: list[CatalogSkill] = field(default_factory=list)
    left_out: list[LeftOutSkill] = field(default_factory=list)
    pool: RequestPool = field(default_factory=RequestPool)

    def leave_out(self, entrant: Entrant, code: str, detail: str) -> None:
        row = entrant.saved.skill
        self.left_out.append(LeftOutSkill(code=code, detail=detail, skill_id=row.id, slug=row.slug))

    def add(self, entrant: Entrant, as_listed: Skill, request: CollisionsRequest) -> None:
        row, name = entrant.saved.skill, as_listed.name
        source, cases = own_requests(entrant.skill, entrant.suites)
        if not (cases or request.generated_requests):
            source = RequestSource.NONE
        suite = max(entrant.suites, key=lambda suite: sum(_probes_in(suite)), default=None)
        stored = Competitor(skill_id=row.id, version=entrant.saved.version.number, name=name)
        self.listed.append((stored, as_listed))
        self.skills.append(
            CatalogSkill(
                skill_id=row.id,
                slug=row.slug,
                name=name,
                renamed_from=None if name == entrant.skill.name else entrant.skill.name,
                path=entrant.path,
                source=source,
                request_keys=self.pool.claim(name, cases, request.max_requests),
                suite_id=suite.id if suite else None,
                can_be_optimized=suite is not None and min(_probes_in(suite)) >= PROBES_TO_OPTIMIZE,
            )
        )


async def find_entrants(
    services: Services, project_id: str, members: Sequence[CatalogMember]
) -> list[Entrant]:
    """Return each skill once, in the order of their slugs."""
    async with services.database.read() as db:
        found = await find_current(db, project_id, [member.id for member in members])
        skills = await load_files(db, [saved.version for saved in found])
        suites = await load_suites(db, {saved.skill.id for saved in found})
    entrants = {
        saved.skill.id: Entrant(saved, skill, _chosen(suites[saved.skill.id], member), member.path)
        for member, saved, skill in zip(members, found, skills, strict=True)
    }
    return sorted(entrants.values(), key=lambda entrant: entrant.saved.skill.slug)


def line_up(entrants: Sequence[Entrant], request: CollisionsRequest) -> Lineup:
    lineup, choosable = Lineup(), []
    for entrant in entrants:
        if why := why_never_chosen(entrant.skill):
            lineup.leave_out(entrant, *why)
        else:
            choosable.append(entrant)
    shared_names = set(duplicates(entrant.skill.folder_name for entrant in choosable))
    taken = {entrant.skill.folder_name for entrant in choosable} - shared_names
    for entrant in choosable:
        skill = entrant.skill
        if skill.folder_name in shared_names:
            try:
                skill = renamed(skill, _name_from(entrant.saved.skill.slug, taken))
            except ValueError as flaw:
                detail = f"Another skill has its name, and {flaw}."
                lineup.leave_out(entrant, "duplicate_name", detail)
                continue
            taken.add(skill.folder_name)
        lineup.add(entrant, skill, request)
    return lineup


def why_never_chosen(skill: Skill) -> tuple[str, str] | None:
    """Return a code and a sentence, if no model can choose the skill."""
    if skill.type is not SkillType.SKILL:
        return "not_discoverable", f"A model never chooses a skill of the type {skill.type}."
    if is_for_users_only(skill.readings[ProgramName.CLAUDE_CODE]):
        return "users_only", "It has disable-model-invocation, so only a user can load it."
    if not skill.description:
        return "description_missing", "It has no description to be chosen by."
    return None


def _name_from(slug: str, taken: Collection[str]) -> str:
    # From the end, where a slug has the skill's own name.
    return unused_key(slugify(slug)[-_LONGEST_NAME:].strip("-") or "skill", taken)


def _chosen(suites: Sequence[SuiteRow], member: CatalogMember) -> Sequence[SuiteRow]:
    if member.suite_ids is None:
        return suites
    by_id = {suite.id: suite for suite in suites}
    for suite_id in member.suite_ids:
        if suite_id not in by_id:
            raise NotFound("suite", suite_id)
    return [by_id[suite_id] for suite_id in member.suite_ids]


def _probes_in(suite: SuiteRow) -> tuple[int, int]:
    """Return how many should fire, and how many should not."""
    labels = Counter(case.should_trigger for case in suite.cases)
    return labels[True], labels[False]
