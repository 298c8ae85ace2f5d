"""A skill as it arrives: as JSON, as Markdown or as a zip."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from skillgrid.api.requests import media_type, parse_body
from skillgrid.formats.archive import is_zip, unpack
from skillgrid.formats.skill import SKILL_FILE
from skillgrid.kit.problems import UnsupportedMediaType
from skillgrid.skills.schemas import FileName, Label, SkillCreate

_FILE = {"schema": {"type": "string", "format": "binary"}}
UPLOAD_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"$ref": "#/components/schemas/SkillCreate"}},
            "text/markdown": {"schema": {"type": "string"}},
            "application/zip": _FILE,
        },
    }
}
FieldMapQuery = Annotated[
    list[str] | None,
    Query(alias="map", description="`theirs=ours`: read a field of the file as one of ours."),
]
_FOR_FILES = Query(description="As in JSON, for a body that is a file.")


@dataclass(frozen=True)
class _Upload:
    files: dict[str, bytes]
    default_name: str | None
    slug: str | None
    folder_name: str | None = None


async def _upload(
    request: Request,
    name: Annotated[Label | None, _FOR_FILES] = None,
    slug: Annotated[Label | None, _FOR_FILES] = None,
    filename: Annotated[FileName | None, _FOR_FILES] = None,
) -> _Upload:
    body = await request.body()
    if is_zip(body) or media_type(request) == "application/zip":
        folder = await asyncio.to_thread(unpack, body)
        return _Upload(folder.files, name or folder.name, slug, folder.name)
    if media_type(request) in ("text/markdown", "text/plain"):
        return _Upload({filename or SKILL_FILE: body}, name, slug)
    if media_type(request) == "application/json":
        source = await parse_body(request, SkillCreate)
        return _Upload(
            await asyncio.to_thread(source.as_files), source.name or name, source.slug or slug
        )
    detail = "Send the skill as application/json, text/markdown or application/zip."
    raise UnsupportedMediaType("unsupported_media_type", detail)


Upload = Annotated[_Upload, Depends(_upload)]
