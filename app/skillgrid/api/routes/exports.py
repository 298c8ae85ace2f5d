"""The route that gives a run as a file."""

from typing import Annotated, Any

from fastapi import Query, Response

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.downloads import download
from skillgrid.api.requests import json_router
from skillgrid.exports.export import export_file
from skillgrid.kit.terms import ExportFormat
from skillgrid.runs.store import find_run

router = json_router("/v1", "Runs")

_MEDIA_TYPES = (
    "text/markdown",
    "text/csv",
    "text/html",
    "application/json",
    "application/jsonl",
    "application/xml",
    "application/zip",
)
_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {each: {} for each in _MEDIA_TYPES}}}


@router.get("/runs/{run_id}/export", response_class=Response, responses=_FILES)
async def export_run(
    run_id: str,
    services: AppServices,
    project_id: MayRead,
    file_format: Annotated[ExportFormat, Query(alias="format")] = ExportFormat.MARKDOWN,
) -> Response:
    """Download a run as a report, or its trials for other programs."""
    async with services.database.read() as db:
        run = await find_run(db, project_id, run_id)
    export = await export_file(services.database, run, file_format)
    return download(export.content, export.name, export.media_type)
