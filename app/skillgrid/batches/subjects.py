"""What a batch's `skills` stand for: a request for each of their suites."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.batches.requests import ALL, BatchRequest, BatchRunRequest
from skillgrid.batches.schemas import SkippedRun
from skillgrid.formats.skill import read_skill
from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.kit.terms import SkillType
from skillgrid.scoring.grid import group
from skillgrid.skills.schemas import SkillSource, StoredSkill
from skillgrid.skills.store import current_versions, show_skill
from skillgrid.skills.tables import SkillRow
from skillgrid.suites.tables import SuiteRow


@dataclass(frozen=True)
class AskedRun:
    position: int
    request: BatchRunRequest
    skill: str | None = None
    """Its slug, with the suite's name, where they are known before the run is looked into."""
    suite: str | None = None


@dataclass(frozen=True)
class _NamedSkill:
    position: int
    stored: StoredSkill
    source: SkillSource


async def asked_runs(
    db: AsyncSession, project_id: str, request: BatchRequest, *, strict: bool
) -> tuple[list[AskedRun], list[SkippedRun]]:
    """Return the runs that a batch asks for, and the skills that have nothing to run."""
    if request.runs is not None:
        changes = {} if strict else {"optional": True}
        runs = (run.model_copy(update=changes) for run in request.runs)
        return [AskedRun(position, run) for position, run in enumerate(runs)], []
    skills, missing = await _named_skills(db, project_id, request)
    if strict and missing:
        raise NotFound("skill", missing[min(missing)])
    query = select(SuiteRow.skill_id, SuiteRow.id, SuiteRow.name).filter_by(project_id=project_id)
    if request.suites is not None:
        query = query.where(SuiteRow.name.in_(request.suites))
    rows = await db.execute(query.where(SuiteRow.case_count > 0).order_by(SuiteRow.name))
    suites = group(rows, lambda suite: suite.skill_id)

    if strict and request.suites:
        known = {suite.name for each in skills for suite in suites[each.stored.id]}
        if unknown := [name for name in request.suites if name not in known]:
            detail = f"None of the skills has cases in a suite named {unknown[0]!r}."
            raise Invalid("unknown_suite", detail)

    asked = []
    skipped = [
        _not_run(position, name, "skill_not_found", "It is no longer stored.")
        for position, name in missing.items()
    ]
    for skill in skills:
        slug = skill.stored.slug
        siblings = _siblings(skill.stored, skills) if request.siblings else []
        for suite in suites[skill.stored.id]:
            run = BatchRunRequest(
                **request.run_options(),
                skill=skill.source,
                suite_id=suite.id,
                competitors=[*_others(request.competitors, skill.stored), *siblings],
                fit=True,
                optional=True,
            )
            asked.append(AskedRun(skill.position, run, slug, suite.name))
        if not suites[skill.stored.id]:
            where = " in those suites" if request.suites else ""
            skipped.append(_not_run(skill.position, slug, "no_cases", f"It has no cases{where}."))
    return asked, skipped


async def _named_skills(
    db: AsyncSession, project_id: str, request: BatchRequest
) -> tuple[list[_NamedSkill], dict[int, str]]:
    """Return the skills that are stored, and the names of the others by position."""
    rows = await db.execute(current_versions(project_id).order_by(SkillRow.slug))
    stored = [show_skill(*row) for row in rows]
    # A prompt may have a skill's slug, and the skill goes first.
    skills_last = sorted(stored, key=lambda skill: skill.type is SkillType.SKILL)
    known = {name: skill for skill in skills_last for name in (skill.slug, skill.id)}
    names = [skill.id for skill in stored] if request.skills == ALL else request.skills or []
    found: dict[tuple[str, int | None], _NamedSkill] = {}
    missing = {}
    for position, given in enumerate(names):
        name = given if isinstance(given, str) else given.id or _slug_of(given)
        if skill := known.get(name):
            source = SkillSource(id=skill.id) if isinstance(given, str) else given
            found.setdefault((skill.id, source.version), _NamedSkill(position, skill, source))
        else:
            missing[position] = name
    return list(found.values()), missing


def _slug_of(source: SkillSource) -> str:
    return source.slug or read_skill(source.as_files(), source.name).name


def _not_run(position: int, skill: str, code: str, detail: str) -> SkippedRun:
    return SkippedRun(
        position=position, skill=skill, suite=None, code=code, detail=detail, refused=False
    )


def _others(competitors: Sequence[str], skill: StoredSkill) -> list[str]:
    return [name for name in competitors if name not in (skill.id, skill.slug)]


def _siblings(skill: StoredSkill, skills: Sequence[_NamedSkill]) -> list[str]:
    """Return the ids of the others that a catalog can hold: one for each name."""
    if skill.type is not SkillType.SKILL:
        return []
    others = (each.stored for each in reversed(skills) if each.stored.name != skill.name)
    by_name = {other.name: other.id for other in others if other.type is SkillType.SKILL}
    return [by_name[name] for name in sorted(by_name)]
