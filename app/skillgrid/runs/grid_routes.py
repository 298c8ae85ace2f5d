"""Routes into a run's grid: its cases, cells and trials."""

from fastapi import Response
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.downloads import download
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.problems import NotFound
from skillgrid.runs import store
from skillgrid.runs.blobs import load_blobs
from skillgrid.runs.plan import grid_of
from skillgrid.runs.schemas import Cell, Trial, TrialDetail
from skillgrid.runs.tables import TrialRow
from skillgrid.schema import Page
from skillgrid.scoring.cells import score_cells
from skillgrid.suites.cases import Case
from skillgrid.terms import Arm, Outcome

router = json_router("/v1", "Runs")

# Whatever a model wrote, a browser must not run it.
_BYTES = "application/octet-stream"


@router.get("/runs/{run_id}/cases")
async def list_run_cases(
    run_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Case]:
    """List a run's cases, as they were when it was accepted."""
    async with services.database.read() as db:
        await store.find_run(db, project_id, run_id)
        return paging.slice(await store.load_cases(db, run_id))


@router.get("/runs/{run_id}/cells")
async def list_cells(
    run_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Cell]:
    """List every cell of the grid, row by row, those still waiting included."""
    async with services.database.read() as db:
        run = await store.find_run(db, project_id, run_id)
        cases = await store.load_cases(db, run_id)
        observations = await store.load_observations(db, run_id, cases)
    models = {target.label: target.model for target in run.plan.targets}
    labels = {case.key: case.should_trigger for case in cases}
    return paging.slice(
        [
            Cell(**dict(cell), model=models[cell.target], should_trigger=labels[cell.case_key])
            for cell in score_cells(grid_of(run.plan, cases), observations, ended=run.status.ended)
        ]
    )


@router.get("/jobs/{run_id}/trials", name="list_job_trials")
@router.get("/runs/{run_id}/trials")
async def list_trials(
    run_id: str,
    services: AppServices,
    project_id: MayRead,
    paging: Paging,
    case_key: str | None = None,
    target: str | None = None,
    arm: Arm | None = None,
    outcome: Outcome | None = None,
) -> Page[Trial]:
    """List the trials that have started, in the order in which they were planned."""
    filters = {"case_key": case_key, "target": target, "arm": arm, "outcome": outcome}
    query = select(TrialRow).filter_by(
        run_id=run_id, **{name: value for name, value in filters.items() if value is not None}
    )
    async with services.database.read() as db:
        await store.find_work(db, project_id, run_id)
        return await paging.fetch(db, query, TrialRow.number, Trial.model_validate)


@router.get("/trials/{trial_id}")
async def get_trial(trial_id: str, services: AppServices, project_id: MayRead) -> TrialDetail:
    """Get a trial, with its transcript and a list of the files that it wrote."""
    async with services.database.read() as db:
        row = await store.find_trial(db, project_id, trial_id)
    transcript, files = (row.attempt.transcript, row.attempt.files) if row.attempt else ([], [])
    return TrialDetail(
        **dict(Trial.model_validate(row)),
        transcript=transcript,
        files=[file for file in files if file.kind != "folder"],
    )


@router.get(
    "/trials/{trial_id}/files/{path:path}",
    response_class=Response,
    responses={200: {"content": {_BYTES: {}}}},
)
async def download_trial_file(
    trial_id: str, path: str, services: AppServices, project_id: MayRead
) -> Response:
    """Download a file as the trial left it."""
    files = (await get_trial(trial_id, services, project_id)).files
    wanted = [file for file in files if file.path == path and file.kind == "file"]
    async with services.database.read() as db:
        for content in (await load_blobs(db, project_id, wanted)).values():
            return download(content, path.rpartition("/")[2], _BYTES)
    raise NotFound("file", path)
