"""Routes that say where many skills stand. They store nothing and call no model."""

import asyncio
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.formats.file_map import as_bytes
from skillgrid.kit.problems import Invalid
from skillgrid.kit.schema import Page
from skillgrid.skills import store as skills
from skillgrid.skills.tables import SkillRow
from skillgrid.status.folder_lint import lint_files, lint_together
from skillgrid.status.lint_schemas import FolderLint, FolderLintRequest, SkillInFolder
from skillgrid.status.rows import status_of_stored, status_on_disk
from skillgrid.status.schemas import SkillStatus, StatusReport, StatusRequest

router = json_router("/v1", "Skills")


@router.get("/status")
async def list_statuses(
    services: AppServices, project_id: MayRead, paging: Paging, slug: str | None = None
) -> Page[SkillStatus]:
    """List where each stored skill stands, as of its current version, newest skill first."""
    query = skills.current_versions(project_id)
    if slug is not None:
        query = query.where(SkillRow.slug == slug)
    async with services.database.read() as db:
        page = await paging.fetch(db, query, SkillRow.id, skills.SavedSkill, descending=True)
        return Page(items=await status_of_stored(db, page.items), next_cursor=page.next_cursor)


@router.post("/status")
async def report_status(
    body: StatusRequest, services: AppServices, project_id: MayRead
) -> StatusReport:
    """Say where skills stand as they are on disk. This stores nothing and calls no model."""
    async with services.database.read() as db:
        return StatusReport(skills=await status_on_disk(db, project_id, body.skills))


@router.post("/lint/folder")
async def lint_folder(
    body: FolderLintRequest, services: AppServices, project_id: MayRead
) -> FolderLint:
    """Check skills that are installed together. This stores nothing and calls no model."""
    folders: dict[str, _Folder] = {}
    async with services.database.read() as db:
        for each in body.skills:
            folder = await _open(db, project_id, each)
            if folder.path in folders:
                detail = f"{folder.path!r} is given twice. Give each skill once."
                raise Invalid("invalid_request", detail)
            folders[folder.path] = folder
    return await asyncio.to_thread(
        lambda: lint_together([lint_files(*folder) for folder in folders.values()], body.model)
    )


class _Folder(NamedTuple):
    path: str
    files: dict[str, bytes]
    name: str | None


async def _open(db: AsyncSession, project_id: str, source: str | SkillInFolder) -> _Folder:
    if isinstance(source, SkillInFolder):
        path = PurePosixPath(source.path)
        return _Folder(
            str(path), await asyncio.to_thread(as_bytes, source.files), path.name or None
        )
    saved = await skills.find_by_id_or_slug(db, project_id, source)
    skill = await skills.load_skill(db, saved.version)
    return _Folder(saved.skill.slug, dict(skill.files), skill.name)
