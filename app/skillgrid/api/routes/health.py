"""Routes for load balancers and monitoring."""

import asyncio
from contextlib import suppress
from typing import Literal

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import func, select

from skillgrid import __version__
from skillgrid.api.dependencies import AppServices
from skillgrid.api.requests import json_router
from skillgrid.kit import metrics
from skillgrid.kit.problems import Unavailable
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import ACTIVE_STATUSES
from skillgrid.work.tables import WorkRow

router = json_router("", "Operations")

_PATIENCE_SECONDS = 3


class Health(Output):
    status: Literal["ok"] = "ok"
    version: str = __version__


@router.get("/healthz")
async def get_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz")
async def get_readiness(services: AppServices) -> Health:
    """LiteLLM has loaded, and the database and the queue answer."""
    if not services.loading.done():
        raise Unavailable("starting", "LiteLLM is still loading.")
    await services.call_pool()
    async with asyncio.timeout(_PATIENCE_SECONDS), services.database.read() as db:
        await db.execute(select(WorkRow.id).limit(1))
        if not await services.queue.works(db):
            raise Unavailable("queue_unavailable", "The queue's table or its listener is missing.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(services: AppServices) -> Response:
    """This process's metrics, for Prometheus."""
    query = select(WorkRow.status, func.count()).where(WorkRow.status.in_(ACTIVE_STATUSES))
    # The other metrics matter most just when the database is down.
    with suppress(Exception):
        async with asyncio.timeout(_PATIENCE_SECONDS), services.database.read() as db:
            runs = dict((await db.execute(query.group_by(WorkRow.status))).all())
        for status in ACTIVE_STATUSES:
            metrics.ACTIVE_RUNS.labels(status).set(runs.get(status, 0))
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
