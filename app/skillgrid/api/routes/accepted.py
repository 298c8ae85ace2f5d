"""Routes for the choice among a job's suggestions."""

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.requests import json_router
from skillgrid.jobs import applying
from skillgrid.jobs.choice_schemas import AcceptedSuggestions, AcceptRequest

router = json_router("/v1", "Jobs")


@router.get("/jobs/{job_id}/accepted")
async def get_accepted_suggestions(
    job_id: str, services: AppServices, project_id: MayRead
) -> AcceptedSuggestions:
    """Get the suggestions to apply: those applied before, else the accepted, else all that fit."""
    async with services.database.read() as db:
        ids = await applying.find_accepted(db, project_id, job_id)
    return AcceptedSuggestions(suggestion_ids=ids)


@router.put("/jobs/{job_id}/accepted")
async def accept_suggestions(
    job_id: str, body: AcceptRequest, services: AppServices, project_id: MayRun
) -> AcceptedSuggestions:
    """Choose the suggestions that an apply will take. The skill stays as it is."""
    async with services.database.write() as db:
        ids = await applying.accept_suggestions(db, project_id, job_id, body.suggestion_ids)
    return AcceptedSuggestions(suggestion_ids=ids)
