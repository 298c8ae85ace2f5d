"""Routes for skills and their versions."""

import asyncio
from typing import Annotated, Any

from fastapi import Path, Query, Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.downloads import download
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.uploads import UPLOAD_BODY, Upload
from skillgrid.attempts.catalog_preview import listings_of
from skillgrid.formats.archive import pack
from skillgrid.formats.diff import diff_files
from skillgrid.formats.lint import lint
from skillgrid.formats.skill import SKILL_FILE, Skill, open_skill, read_skill, type_of
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import SkillType
from skillgrid.projects.store import lock_project
from skillgrid.skills import store
from skillgrid.skills.preview_schemas import CatalogPreview, CatalogPreviewRequest, SkillInCatalog
from skillgrid.skills.schemas import (
    FileEntry,
    FileName,
    LintReport,
    ReadSkill,
    StoredSkill,
    Version,
    VersionDetail,
    VersionDiff,
    VersionNumber,
)
from skillgrid.skills.tables import SkillRow, VersionRow

router = json_router("/v1", "Skills")

_ZIP: dict[int | str, dict[str, Any]] = {200: {"content": {"application/zip": {}}}}


def _version(version: VersionRow) -> Version:
    return Version.model_validate({**vars(version), "version": version.number})


@router.post("/skills", status_code=201, openapi_extra=UPLOAD_BODY)
async def create_skill(project_id: MayRun, upload: Upload, services: AppServices) -> StoredSkill:
    """Store a skill, or a new version of it. Content seen before becomes current again."""
    skill = await asyncio.to_thread(read_skill, upload.files, upload.default_name)
    await services.database.reserve.require_room()
    async with services.database.write() as db:
        await lock_project(db, project_id)
        saved = await store.save_skill(db, project_id, skill, upload.slug)
    return store.show_skill(saved.skill, saved.version)


@router.post("/lint", openapi_extra=UPLOAD_BODY)
async def lint_skill(_: MayRead, upload: Upload) -> LintReport:
    """Check a skill against the specification. This stores nothing and calls no model."""
    findings = await asyncio.to_thread(lambda: lint(open_skill(upload.files), upload.folder_name))
    return LintReport(errors=sum(each.severity == "error" for each in findings), findings=findings)


@router.post("/skills/read", openapi_extra=UPLOAD_BODY)
async def read_skill_file(
    project_id: MayRead,
    upload: Upload,
    services: AppServices,
    file: Annotated[
        FileName | None, Query(description="For a file that comes alone, its name, whatever it is.")
    ] = None,
) -> ReadSkill:
    """Read a skill: its name, its text and what lint finds. This stores nothing."""
    skill = await asyncio.to_thread(_open, upload.files, upload.default_name, file)
    query = select(SkillRow.id).filter_by(
        project_id=project_id, slug=upload.slug or skill.name, type=skill.type
    )
    async with services.database.read() as db:
        skill_id = await db.scalar(query)
    return ReadSkill(
        name=skill.name,
        type=skill.type,
        content=skill.text,
        filename=None if skill.type is SkillType.SKILL else skill.main_path,
        skill_id=skill_id,
        findings=await asyncio.to_thread(lint, skill, upload.folder_name),
    )


def _open(files: dict[str, bytes], default_name: str | None, file: str | None) -> Skill:
    """Open the files. A lone file's name gives its type, or else stands in for the skill's name."""
    if file is None or list(files) != [SKILL_FILE]:
        return open_skill(files, default_name)
    if type_of(file):
        return open_skill({file: files[SKILL_FILE]}, default_name)
    return open_skill(files, default_name or file.partition(".")[0])


@router.post("/catalog-previews")
async def create_catalog_preview(
    body: CatalogPreviewRequest, services: AppServices, project_id: MayRead
) -> CatalogPreview:
    """Show how each client lists skills together. This stores nothing and calls no model."""
    sources = [*body.skills, *body.competitors]
    async with services.database.read() as db:
        skills = [await store.open_source(db, project_id, source) for source in sources]
    listings = await asyncio.to_thread(listings_of, skills, body.model or "", body.context_tokens)
    asked_about = zip(skills[: len(body.skills)], listings, strict=False)
    return CatalogPreview(
        skills=[SkillInCatalog(name=skill.name, listed_as=each) for skill, each in asked_about]
    )


@router.get("/skills")
async def list_skills(
    services: AppServices, project_id: MayRead, paging: Paging, slug: str | None = None
) -> Page[StoredSkill]:
    """List skills, newest first."""
    query = store.current_versions(project_id)
    if slug is not None:
        query = query.where(SkillRow.slug == slug)
    async with services.database.read() as db:
        return await paging.fetch(db, query, SkillRow.id, store.show_skill, descending=True)


@router.get("/skills/{skill_id}")
async def get_skill(skill_id: str, services: AppServices, project_id: MayRead) -> StoredSkill:
    """Get a skill, as of its current version."""
    async with services.database.read() as db:
        saved = await store.find_version(db, project_id, skill_id)
    return store.show_skill(saved.skill, saved.version)


@router.get("/skills/{skill_id}/versions")
async def list_versions(
    skill_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Version]:
    """List a skill's versions, newest first."""
    async with services.database.read() as db:
        await store.find_version(db, project_id, skill_id)
        query = select(VersionRow).filter_by(skill_id=skill_id)
        return await paging.fetch(db, query, VersionRow.number, _version, descending=True)


@router.get("/skills/{skill_id}/versions/{version}")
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
        content=skill.text,
        files=[FileEntry(path=path, size_bytes=len(data)) for path, data in skill.files.items()],
    )


@router.get(
    "/skills/{skill_id}/versions/{version}/download", response_class=Response, responses=_ZIP
)
async def download_version(
    skill_id: str,
    version: Annotated[VersionNumber, Path()],
    services: AppServices,
    project_id: MayRead,
) -> Response:
    """Download a version as a zip, with each file as it was stored."""
    async with services.database.read() as db:
        skill = await store.load_version(db, project_id, skill_id, version)
    packed = await asyncio.to_thread(pack, skill.folder_name, skill.files)
    return download(packed, f"{skill.folder_name}-v{version}.zip", "application/zip")


@router.get("/skills/{skill_id}/diff")
async def diff_versions(
    skill_id: str,
    services: AppServices,
    project_id: MayRead,
    base: Annotated[
        VersionNumber | None, Query(description="Default: the one before head.")
    ] = None,
    head: Annotated[VersionNumber | None, Query(description="Default: the current one.")] = None,
) -> VersionDiff:
    """Show what changed between two versions."""
    async with services.database.read() as db:
        head = (await store.find_version(db, project_id, skill_id, head)).version.number
        base = base or max(1, head - 1)
        files = [
            (await store.load_version(db, project_id, skill_id, n)).files for n in (base, head)
        ]
    return VersionDiff(base=base, head=head, diff=await asyncio.to_thread(diff_files, *files))
