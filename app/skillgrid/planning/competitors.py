"""Competitors: other stored skills that share a run's catalog."""

from collections.abc import Sequence

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.skill import Skill
from skillgrid.kit.problems import Conflict, Invalid, NotFound
from skillgrid.kit.text import duplicates
from skillgrid.runs.schemas import Competitor
from skillgrid.skills import store as skills


async def find_competitors(
    db: AsyncSession, project_id: str, names: Sequence[str]
) -> list[tuple[Competitor, Skill]]:
    """Return the named skills, each at its current version."""
    found = {}
    for name in names:
        saved = await skills.find_by_id_or_slug(db, project_id, name)
        version = saved.version
        found[saved.skill.id] = (
            Competitor(skill_id=saved.skill.id, version=version.number, name=version.name),
            await skills.load_skill(db, version),
        )
    return list(found.values())


async def load_competitors(
    db: AsyncSession, project_id: str, competitors: Sequence[Competitor]
) -> list[Skill]:
    loaded = []
    for each in competitors:
        try:
            loaded.append(await skills.load_version(db, project_id, each.skill_id, each.version))
        except NotFound:
            detail = f"The run's competitor {each.name!r} has been deleted. Start a new run."
            raise Conflict("competitor_deleted", detail) from None
    return loaded


def check_names(skill: Skill, competitors: Sequence[Skill]) -> None:
    if shared := duplicates(each.folder_name for each in (skill, *competitors)):
        raise Invalid(
            "duplicate_skill",
            f"Two skills in the catalog would be named {shared[0]!r}. The competitors must differ"
            " from the skill, and from each other.",
        )
