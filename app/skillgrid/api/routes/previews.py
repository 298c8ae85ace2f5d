"""Routes that show what a model is shown of a skill."""

import asyncio
from typing import Annotated

from pydantic import Field

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.requests import json_router
from skillgrid.attempts.preview import preview, with_findings
from skillgrid.attempts.preview_schemas import Preview
from skillgrid.connections.schemas import ContextTokens, ModelName
from skillgrid.formats.lint import program_findings
from skillgrid.kit.schema import Input
from skillgrid.kit.terms import ClientName
from skillgrid.planning.competitors import check_names
from skillgrid.planning.program_preview import preview_in_program
from skillgrid.skills import store as skills
from skillgrid.skills.preview_schemas import ProgramPreview, ProgramPreviewRequest
from skillgrid.skills.schemas import Label, SkillSource

router = json_router("/v1", "Skills")


class PreviewRequest(Input):
    skill: SkillSource
    competitors: Annotated[list[Label | SkillSource], Field(max_length=500)] = []
    """Each a stored skill's id or slug, or as `skill`."""
    model: ModelName | None = None
    """Programs size their catalogs by the model's name. It needs no key."""
    context_tokens: ContextTokens | None = None
    """The model's, which sets the budgets if no model is named."""


@router.post("/previews")
async def create_preview(
    body: PreviewRequest, services: AppServices, project_id: MayRead
) -> Preview:
    """Show what each client leaves of a description. This stores nothing and calls no model."""
    async with services.database.read() as db:
        skill, *rivals = [
            await skills.open_source(db, project_id, s) for s in (body.skill, *body.competitors)
        ]
    check_names(skill, rivals)
    about_model = (body.context_tokens, body.model or "")
    findings = await asyncio.to_thread(program_findings, skill)
    shown = [
        await asyncio.to_thread(preview, client, skill, rivals, *about_model)
        for client in ClientName
        if client is not ClientName.INLINE
    ]
    return Preview(name=skill.name, clients=[with_findings(each, findings) for each in shown])


@router.post("/program-previews")
async def create_program_preview(
    body: ProgramPreviewRequest, services: AppServices, project_id: MayRead
) -> ProgramPreview:
    """Show what a real program lists of some skills. This stores nothing and calls no model."""
    return await preview_in_program(services, project_id, body)
