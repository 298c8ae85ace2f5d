"""Routes that store many skills at once: from a list of them, or from a folder."""

import asyncio
from typing import Annotated, Any

from fastapi import Query, Request

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.requests import json_router, media_type, parse_body
from skillgrid.api.uploads import FieldMapQuery
from skillgrid.eval_formats.source import read_field_map
from skillgrid.folder_imports.importing import import_findings
from skillgrid.folder_imports.listing import wanted_first
from skillgrid.folder_imports.reader import read_folder_upload
from skillgrid.folder_imports.schemas import FolderImport, FolderLimits, FolderUpload
from skillgrid.formats.archive import is_zip
from skillgrid.formats.paths import KEY_NAME, PRIVATE_NAME
from skillgrid.kit.problems import Invalid, UnsupportedMediaType
from skillgrid.local.unpacking import MOST_PATHS, UNREAD_FOLDERS
from skillgrid.skills.schemas import FileName
from skillgrid.suites import skill_imports
from skillgrid.suites.import_schemas import SkillImportRequest, SkillImportResult

router = json_router("/v1", "Skills")

_FOLDER_BODY: dict[str, Any] = {
    "required": True,
    "content": {
        "application/json": {"schema": {"$ref": "#/components/schemas/FolderUpload"}},
        "application/zip": {"schema": {"type": "string", "format": "binary"}},
    },
}


@router.post("/skills/import")
async def import_skills(
    body: SkillImportRequest, services: AppServices, project_id: MayRun
) -> SkillImportResult:
    """Store many skills with their suites. A refused one has an `error`, and stops no other."""
    return SkillImportResult(skills=await skill_imports.import_skills(services, project_id, body))


@router.post("/folders/import", openapi_extra={"requestBody": _FOLDER_BODY})
async def import_folder(
    request: Request,
    services: AppServices,
    project_id: MayRun,
    name: Annotated[
        FileName, Query(description="The folder's, if the paths do not all start with it.")
    ] = "folder",
    overwrite: Annotated[
        bool, Query(description="Store the folder even if it has `changes` to what is stored.")
    ] = False,
    field_map: FieldMapQuery = None,
) -> FolderImport:
    """Store a folder's skills and eval files as `skillgrid run` would, and say how to run them."""
    fields = read_field_map(field_map or [])
    body = await request.body()
    if not is_zip(body):
        upload = await _parse_upload(request)
        if wanted := await asyncio.to_thread(wanted_first, upload):
            return FolderImport(stored=False, wanted_paths=wanted)
    async with services.folder_slots:
        findings = await read_folder_upload(body, name, fields)
    return await import_findings(services, project_id, findings, overwrite=overwrite)


async def _parse_upload(request: Request) -> FolderUpload:
    if media_type(request) == "application/zip":
        raise Invalid("unreadable_zip", "The file is not a zip. Pick the folder itself, or zip it.")
    if media_type(request) != "application/json":
        detail = "Send the folder as application/json or application/zip."
        raise UnsupportedMediaType("unsupported_media_type", detail)
    return await parse_body(request, FolderUpload)


@router.get("/folders/limits")
async def get_folder_limits(services: AppServices, _: MayRead) -> FolderLimits:
    """Say how much of a folder may be sent, and what in it need not even be listed."""
    return FolderLimits(
        unread_folders=list(UNREAD_FOLDERS),
        max_paths=MOST_PATHS,
        max_body_bytes=services.settings.max_body_bytes,
        private_name_pattern=PRIVATE_NAME.pattern,
        key_name_pattern=KEY_NAME.pattern,
    )
