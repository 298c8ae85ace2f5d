"""Finding a stored skill by what a user calls it."""

from collections.abc import Sequence

from skillgrid.kit.problems import Invalid, NotFound
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import listed
from skillgrid.skills.schemas import StoredSkill

_MOST_NAMED = 10


def skill_named(stored: Sequence[StoredSkill], name: str) -> StoredSkill:
    """Return the skill of this id or slug, or else the only one of this name."""
    if exact := [skill for skill in stored if name in (skill.id, skill.slug)]:
        # A prompt may have a skill's slug.
        return min(exact, key=lambda skill: skill.type is not SkillType.SKILL)
    found = [skill for skill in stored if skill.name == name]
    if len(found) > 1:
        slugs = listed(sorted(skill.slug for skill in found), _MOST_NAMED)
        raise Invalid("invalid_request", f"Several skills have that name. Name one: {slugs}.")
    if not found:
        raise NotFound("skill", name)
    return found[0]
