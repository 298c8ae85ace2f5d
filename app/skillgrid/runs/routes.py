from typing import Annotated, Any

from fastapi import Query, Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, ProjectId
from skillgrid.api.errors import ProblemDetails
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.runs import intake, store, worker
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.schemas import Estimate, Run
from skillgrid.runs.tables import RunRow
from skillgrid.schema import Page
from skillgrid.terms import KindName, RunStatus

router = json_router("/v1", "Runs")


class CostProblem(ProblemDetails):
    estimate: Estimate
    suggested_budget_usd: float


_GATE: dict[int | str, dict[str, Any]] = {
    402: {"model": CostProblem, "description": "The cost needs confirming. Nothing was spent."}
}


@router.post("/estimates")
async def create_estimate(
    body: RunRequest, services: AppServices, project_id: ProjectId
) -> Estimate:
    """Price a run. This stores nothing and calls no model."""
    _, estimate = await intake.prepare(services, project_id, body)
    return estimate


@router.post("/runs", status_code=202, responses=_GATE)
async def create_run(
    body: RunRequest, response: Response, services: AppServices, project_id: ProjectId
) -> Run:
    """Start a run."""
    row = await intake.accept(services, project_id, body)
    response.headers["Location"] = f"/v1/runs/{row.id}"
    return store.show_run(row)


@router.get("/runs")
async def list_runs(
    services: AppServices,
    project_id: ProjectId,
    paging: Paging,
    skill_id: str | None = None,
    status: Annotated[list[RunStatus] | None, Query()] = None,
    kind: KindName | None = None,
) -> Page[Run]:
    """List runs, newest first."""
    query = select(RunRow).filter_by(project_id=project_id)
    if skill_id is not None:
        query = query.filter_by(skill_id=skill_id)
    if status:
        query = query.where(RunRow.status.in_(status))
    if kind:
        query = query.filter_by(kind=kind)
    async with services.database.read() as db:
        return await paging.fetch(db, query, RunRow.id, store.show_run, descending=True)


@router.get("/runs/{run_id}")
async def get_run(run_id: str, services: AppServices, project_id: ProjectId) -> Run:
    """Get a run, with its report and diagnosis once it has them."""
    async with services.database.read() as db:
        return store.show_run(await store.find_run(db, project_id, run_id))


@router.post("/runs/{run_id}/cancel", status_code=202)
async def cancel_run(run_id: str, services: AppServices, project_id: ProjectId) -> Run:
    """Stop a run. What is done is kept and scored."""
    await worker.cancel(services, project_id, run_id)
    return await get_run(run_id, services, project_id)
