"""Finding what is stored, from how a user names it."""

from pathlib import Path

from skillgrid.client import Client
from skillgrid.client.names import skill_named
from skillgrid.kit.problems import NotFound
from skillgrid.kit.terms import SkillType
from skillgrid.skills.schemas import StoredSkill
from skillgrid.suites.schemas import SuiteSummary


def stored_skills(api: Client, named: str) -> list[StoredSkill]:
    """Return the skill of this id, slug or name, or the stored ones of those at a path."""
    stored = list(api.items("/v1/skills", StoredSkill))
    if any(named in (skill.id, skill.slug) for skill in stored) or not Path(named).exists():
        return [skill_named(stored, named)]
    from skillgrid.local.discovery import load_skills  # Slow, and only a path needs it.

    by_slug = {(skill.slug, skill.type): skill for skill in stored}
    on_disk = load_skills([Path(named)], needs_evals=False).skills
    keys = [(local.slug, local.skill.type) for local in on_disk]
    found = [by_slug[key] for key in keys if key in by_slug]
    if not found:
        raise NotFound("skill", named)
    return found


def suites_of(api: Client, skill: str, named: str | None) -> dict[str, SuiteSummary]:
    """Return the suites by title, which names the skill if there are several."""
    skills = stored_skills(api, skill)
    suites = {
        f"{_title_of(each)}, {suite.name}" if len(skills) > 1 else suite.name: suite
        for each in skills
        for suite in api.items(f"/v1/skills/{each.id}/suites", SuiteSummary)
        if named is None or suite.name in (named, Path(named).name, Path(named).stem)
    }
    if not suites:
        raise NotFound("suite", named or f"of {skill}")
    return suites


def _title_of(skill: StoredSkill) -> str:
    return skill.slug if skill.type is SkillType.SKILL else f"{skill.slug} ({skill.type})"
