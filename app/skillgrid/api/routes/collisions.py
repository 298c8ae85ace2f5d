"""Routes for collisions. The search is a job, and is followed and cancelled as one."""

from functools import partial

from fastapi import Response

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.jobs.collisions import draft_collisions
from skillgrid.jobs.schemas import CollisionsRequest, Job
from skillgrid.jobs.store import show_job
from skillgrid.spending.schemas import Estimate

router = json_router("/v1", "Jobs")


@router.post("/collisions", status_code=202, responses=GATE)
async def find_collisions(
    body: CollisionsRequest, response: Response, services: AppServices, key: IdempotencyKey
) -> Job:
    """Put skills in one catalog, and find which of them take each other's requests."""
    draft = partial(draft_collisions, services, key.project_id, body)
    return show_job(await start(services, key, response, draft))


@router.post("/collisions/estimate")
async def estimate_find_collisions(
    body: CollisionsRequest, services: AppServices, project_id: MayRead
) -> Estimate:
    """Price the search for collisions. This stores nothing and calls no model."""
    return (await draft_collisions(services, project_id, body)).estimate
