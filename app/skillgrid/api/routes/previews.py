"""The route that shows a description as each client would."""

import asyncio
from typing import Annotated

from pydantic import Field
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.requests import json_router
from skillgrid.attempts.preview import preview
from skillgrid.attempts.preview_schemas import Preview
from skillgrid.connections.schemas import ContextTokens
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.schema import Input
from skillgrid.kit.terms import ClientName
from skillgrid.planning.competitors import check_names
from skillgrid.skills import store as skills
from skillgrid.skills.schemas import Label, SkillSource

router = json_router("/v1", "Skills")


class PreviewRequest(Input):
    skill: SkillSource
    competitors: Annotated[list[Label | SkillSource], Field(max_length=500)] = []
    """Each a stored skill's id or slug, or as `skill`."""
    context_tokens: ContextTokens | None = None
    """The model's. Budgets are a share of it, or 8,000 characters if it is unknown."""


@router.post("/previews")
async def create_preview(
    body: PreviewRequest, services: AppServices, project_id: MayRead
) -> Preview:
    """Show what each client leaves of a description. This stores nothing and calls no model."""
    async with services.database.read() as db:
        skill, *rivals = [await _open(db, project_id, s) for s in (body.skill, *body.competitors)]
    check_names(skill, rivals)
    return Preview(
        name=skill.name,
        clients=[
            await asyncio.to_thread(preview, client, skill, rivals, body.context_tokens)
            for client in ClientName
            if client is not ClientName.INLINE
        ],
    )


async def _open(db: AsyncSession, project_id: str, source: str | SkillSource) -> Skill:
    if isinstance(source, str):
        saved = await skills.find_by_id_or_slug(db, project_id, source)
        return await skills.load_skill(db, saved.version)
    if source.id is None:
        return await asyncio.to_thread(read_skill, source.as_files(), source.name)
    return await skills.load_version(db, project_id, source.id, source.version)
