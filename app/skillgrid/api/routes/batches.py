"""Routes that start, find, cancel, retry and export batches."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, AppWorker, MayRead, MayRun
from skillgrid.api.downloads import download
from skillgrid.api.lookups import ReadBatch
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.batches import exports
from skillgrid.batches.drafting import draft_batch, price_batch
from skillgrid.batches.requests import BatchRequest
from skillgrid.batches.retry import draft_retry, find_retries
from skillgrid.batches.schemas import Batch, BatchEstimate, BatchRetries
from skillgrid.batches.store import find_batch, show_batch
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import RunStatus
from skillgrid.runs.requests import RetryRequest

router = json_router("/v1/batches", "Batches")

_MEDIA_TYPES = ("text/markdown", "application/json", "application/jsonl", "application/xml")
_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {each: {} for each in _MEDIA_TYPES}}}


@router.post("/estimate")
async def estimate_batch(
    body: BatchRequest, services: AppServices, project_id: MayRead
) -> BatchEstimate:
    """Price a batch, and say which runs it would be. This stores nothing and calls no model."""
    return await price_batch(services, project_id, body)


@router.post("", status_code=202, responses=GATE)
async def create_batch(
    body: BatchRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Batch:
    """Start many runs, under one estimate, gate and budget."""
    draft = partial(draft_batch, services, key.project_id, body)
    return show_batch(await start(services, key, response, draft))


@router.post("/{batch_id}/retry", status_code=202, responses=GATE)
async def retry_batch(
    batch_id: str,
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: RetryRequest | None = None,
) -> Batch:
    """Start a child batch that redoes only what is ungraded, unfinished or undecided."""
    draft = partial(draft_retry, services, key.project_id, batch_id, body or RetryRequest())
    return show_batch(await start(services, key, response, draft))


@router.get("")
async def list_batches(
    services: AppServices,
    project_id: MayRead,
    paging: Paging,
    status: Annotated[list[RunStatus] | None, Query()] = None,
    schedule_id: str | None = None,
) -> Page[Batch]:
    """List batches, newest first."""
    query = select(BatchRow).filter_by(project_id=project_id)
    if status:
        query = query.where(BatchRow.status.in_(status))
    if schedule_id is not None:
        query = query.filter_by(schedule_id=schedule_id)
    async with services.database.read() as db:
        return await paging.fetch(db, query, BatchRow.id, show_batch, descending=True)


@router.get("/{batch_id}")
async def get_batch(batch: ReadBatch) -> Batch:
    """Get a batch, with its report once it has one."""
    return show_batch(batch)


@router.get("/{batch_id}/retries")
async def get_batch_retries(batch: ReadBatch, services: AppServices) -> BatchRetries:
    """Get a batch's retries, and whether another would have anything to do."""
    async with services.database.read() as db:
        return await find_retries(db, batch)


@router.post("/{batch_id}/cancel", status_code=202)
async def cancel_batch(
    batch_id: str, services: AppServices, worker: AppWorker, project_id: MayRun
) -> Batch:
    """Stop a batch and all its runs. What is done is kept and scored."""
    await worker.cancel(project_id, BatchRow, batch_id)
    async with services.database.read() as db:
        return show_batch(await find_batch(db, project_id, batch_id))


@router.get("/{batch_id}/export", response_class=Response, responses=_FILES)
async def export_batch(
    batch: ReadBatch,
    services: AppServices,
    file_format: Annotated[exports.BatchFormat, Query(alias="format")] = "markdown",
) -> Response:
    """Download a batch as a ranking of its runs, or their tests or trials as one file."""
    export = await exports.export_batch(services.database, batch, file_format)
    return download(export.content, export.name, export.media_type)
