"""The stream of the events of a run, a job or a batch."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import datetime, timedelta
from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request, Response
from sse_starlette import EventSourceResponse, ServerSentEvent

from skillgrid.api.dependencies import AppServices
from skillgrid.api.lookups import ReadBatch, ReadJob, ReadRun
from skillgrid.api.requests import json_router
from skillgrid.events.feeds import Feeds, StoredEvent
from skillgrid.events.schemas import Event
from skillgrid.kit.problems import Invalid, TooMany
from skillgrid.kit.schema import Output
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.work.tables import WorkRow

router = json_router("/v1", "Runs")

_STALLED_READER_SECONDS = 60
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {
        "model": Event,
        "description": "Server-sent events. Each has its number as `id`, its type as `event`,"
        " and one of these objects as `data`.",
    },
    204: {"description": "The run has ended and there is nothing more. Stop reconnecting."},
}


class StreamToken(Output):
    token: str
    """Opens this run's events as `?token=`, and nothing else."""
    expires_at: datetime
    """A stream that is open by then stays open, until the token behind it is revoked."""


async def _last_seen(
    last_event_id: Annotated[int | None, Header(ge=0, description="Resume after this.")] = None,
    after: Annotated[int, Query(ge=0, description="The same, when the header is absent.")] = 0,
    token: Annotated[str | None, Query(description="A stream token, for browsers.")] = None,
) -> int:
    return after if last_event_id is None else last_event_id


_LastSeen = Annotated[int, Depends(_last_seen)]


@router.post("/runs/{run_id}/stream-token", status_code=201)
async def create_stream_token(run: ReadRun, request: Request, services: AppServices) -> StreamToken:
    """Get a short-lived token for `EventSource`, which cannot send headers."""
    return _stream_token(run, request, services)


@router.post("/jobs/{job_id}/stream-token", status_code=201)
async def create_job_stream_token(
    job: ReadJob, request: Request, services: AppServices
) -> StreamToken:
    """Get a short-lived token for a job's events."""
    return _stream_token(job, request, services)


@router.post("/batches/{batch_id}/stream-token", status_code=201)
async def create_batch_stream_token(
    batch: ReadBatch, request: Request, services: AppServices
) -> StreamToken:
    """Get a short-lived token for a batch's events."""
    return _stream_token(batch, request, services)


@router.get("/batches/{batch_id}/events", response_class=Response, responses=_RESPONSES)
async def stream_batch_events(
    batch: ReadBatch, seen: _LastSeen, request: Request, services: AppServices
) -> Response:
    """Replay a batch's events, then follow it live until it ends."""
    return _stream(batch, seen, request, services)


@router.get("/jobs/{job_id}/events", response_class=Response, responses=_RESPONSES)
async def stream_job_events(
    job: ReadJob, seen: _LastSeen, request: Request, services: AppServices
) -> Response:
    """Replay a job's events, then follow it live until it ends."""
    return _stream(job, seen, request, services)


@router.get("/runs/{run_id}/events", response_class=Response, responses=_RESPONSES)
async def stream_events(
    run: ReadRun, seen: _LastSeen, request: Request, services: AppServices
) -> Response:
    """Replay a run's events, then follow it live until it ends."""
    return _stream(run, seen, request, services)


def _stream_token(work: WorkRow, request: Request, services: Services) -> StreamToken:
    expires_at = now() + timedelta(seconds=services.settings.stream_token_seconds)
    token = services.access.stream_token(request.state.principal, work.id, expires_at.timestamp())
    return StreamToken(token=token, expires_at=expires_at)


def _stream(work: WorkRow, seen: int, request: Request, services: Services) -> Response:
    if work.status.ended and seen >= work.last_event:
        return Response(status_code=204)
    if seen > work.last_event:
        raise Invalid("unknown_event", f"The run has sent only {work.last_event} events so far.")
    feeds: Feeds = request.state.feeds
    if feeds.readers[work.project_id] >= (limit := services.settings.max_open_streams):
        detail = f"The project has {limit:,} streams open (SKILLGRID_MAX_OPEN_STREAMS). Close some."
        raise TooMany("too_many_streams", detail, retry_after_seconds=5)

    async def chunks() -> AsyncIterator[bytes]:
        async with aclosing(feeds.follow(work, seen)) as feed:
            async for events in feed:
                if not await services.access.still_admits(request.state.principal):
                    return
                # A write costs far more than an event, so those that come together go together.
                if events:
                    yield b"".join(map(_encode, events))

    return EventSourceResponse(chunks(), sep="\n", send_timeout=_STALLED_READER_SECONDS)


def _encode(event: StoredEvent) -> bytes:
    return ServerSentEvent(event.data, event=event.type, id=str(event.number), sep="\n").encode()
