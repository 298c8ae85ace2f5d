from typing import Annotated

from fastapi import Path, Query, Request
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router, media_type, parse_body
from skillgrid.formats.decoding import decode
from skillgrid.formats.skill import SKILL_FILE
from skillgrid.problems import UnsupportedMediaType
from skillgrid.schema import Page
from skillgrid.skills import store
from skillgrid.skills.schemas import (
    FileEntry,
    Label,
    SkillCreate,
    StoredSkill,
    Version,
    VersionDetail,
    VersionNumber,
)
from skillgrid.skills.tables import SkillRow, VersionRow

router = json_router("/v1/skills", "Skills")

_SKILL_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": SkillCreate.model_json_schema()},
        "text/markdown": {"schema": {"type": "string"}},
    },
}


def _stored_skill(skill: SkillRow, version: VersionRow) -> StoredSkill:
    return StoredSkill.model_validate({**vars(version), **vars(skill), "version": version.number})


def _version(version: VersionRow) -> Version:
    return Version.model_validate({**vars(version), "version": version.number})


@router.post("", status_code=201, openapi_extra={"requestBody": _SKILL_BODY})
async def create_skill(
    request: Request,
    services: AppServices,
    project_id: MayRun,
    name: Annotated[
        Label | None, Query(description="As `name`, for a body that is a file.")
    ] = None,
    slug: Annotated[
        Label | None, Query(description="As `slug`, for a body that is a file.")
    ] = None,
) -> StoredSkill:
    """Store a skill, or a new version of it. Content seen before becomes current again."""
    match media_type(request):
        case "application/json":
            source = await parse_body(request, SkillCreate)
        case "text/markdown" | "text/plain":
            content = decode(await request.body(), SKILL_FILE)
            source = SkillCreate(content=content, name=name, slug=slug)
        case _:
            detail = "Send the skill with a Content-Type of application/json or text/markdown."
            raise UnsupportedMediaType("unsupported_media_type", detail)
    skill = store.parse_source(source)
    async with services.database.write() as db:
        saved = await store.save_skill(db, project_id, skill, source.slug)
    return _stored_skill(saved.skill, saved.version)


@router.get("")
async def list_skills(
    services: AppServices, project_id: MayRead, paging: Paging, slug: str | None = None
) -> Page[StoredSkill]:
    """List skills, newest first."""
    query = store.current_versions(project_id)
    if slug is not None:
        query = query.where(SkillRow.slug == slug)
    async with services.database.read() as db:
        return await paging.fetch(db, query, SkillRow.id, _stored_skill, descending=True)


@router.get("/{skill_id}")
async def get_skill(skill_id: str, services: AppServices, project_id: MayRead) -> StoredSkill:
    """Get a skill, as of its current version."""
    async with services.database.read() as db:
        saved = await store.find_version(db, project_id, skill_id)
    return _stored_skill(saved.skill, saved.version)


@router.get("/{skill_id}/versions")
async def list_versions(
    skill_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Version]:
    """List a skill's versions, newest first."""
    async with services.database.read() as db:
        await store.find_version(db, project_id, skill_id)
        query = select(VersionRow).filter_by(skill_id=skill_id)
        return await paging.fetch(db, query, VersionRow.number, _version, descending=True)


@router.get("/{skill_id}/versions/{version}")
async def get_version(
    skill_id: str,
    version: Annotated[VersionNumber, Path()],
    services: AppServices,
    project_id: MayRead,
) -> VersionDetail:
    """Get one version, with its SKILL.md and a list of its files."""
    async with services.database.read() as db:
        saved = await store.find_version(db, project_id, skill_id, version)
        skill = await store.load_skill(db, saved.version)
    return VersionDetail(
        **dict(_version(saved.version)),
        content=decode(skill.files[SKILL_FILE], SKILL_FILE),
        files=[FileEntry(path=path, size_bytes=len(data)) for path, data in skill.files.items()],
    )
