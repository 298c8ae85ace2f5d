"""Routes into a run's grid: its cases, cells and trials."""

import asyncio
from collections import Counter
from typing import Annotated

from fastapi import Depends, Response
from sqlalchemy import Select, select

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.downloads import download
from skillgrid.api.lookups import ReadJob, ReadRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.cases.case import Case
from skillgrid.kit.problems import NotFound
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import Arm, Outcome
from skillgrid.runs import store
from skillgrid.runs.blobs import load_blobs
from skillgrid.runs.grid import grid_of
from skillgrid.runs.observations import load_observations
from skillgrid.runs.previews import FilePreview, preview_file
from skillgrid.runs.schemas import Cell, Trial, TrialDetail
from skillgrid.runs.tables import TrialRow
from skillgrid.scoring.cells import score_cells
from skillgrid.services import Services

router = json_router("/v1", "Runs")

# Whatever a model wrote, a browser must not run it.
_BYTES = "application/octet-stream"


@router.get("/runs/{run_id}/cases")
async def list_run_cases(run: ReadRun, services: AppServices, paging: Paging) -> Page[Case]:
    """List a run's cases, as they were when it was accepted."""
    async with services.database.read() as db:
        return paging.slice(await store.load_cases(db, run.id))


@router.get("/jobs/{job_id}/cases")
async def list_job_cases(job: ReadJob, services: AppServices, paging: Paging) -> Page[Case]:
    """List the cases that a job works on, with any that it has generated for its trials."""
    async with services.database.read() as db:
        return paging.slice(await store.load_cases(db, job.id))


@router.get("/runs/{run_id}/cells")
async def list_cells(run: ReadRun, services: AppServices, paging: Paging) -> Page[Cell]:
    """List every cell of the grid, row by row, those still waiting included."""
    async with services.database.read() as db:
        cases = await store.load_cases(db, run.id)
        observations = await load_observations(db, run.id, cases)
        reviewed = select(TrialRow.case_key, TrialRow.target, TrialRow.arm).where(
            TrialRow.run_id == run.id, TrialRow.review.is_not(None)
        )
        reviews = Counter(map(tuple, await db.execute(reviewed)))
    models = {target.label: target.model for target in run.plan.targets}
    labels = {case.key: case.should_trigger for case in cases}
    scored = await asyncio.to_thread(
        lambda: list(score_cells(grid_of(run.plan, cases), observations, ended=run.status.ended))
    )
    page = paging.slice(scored)
    cells = [
        Cell(
            **dict(cell),
            model=models[cell.target],
            should_trigger=labels[cell.case_key],
            reviews=reviews[cell.case_key, cell.target, cell.arm],
        )
        for cell in page.items
    ]
    return Page(items=cells, next_cursor=page.next_cursor)


async def _trial_filters(
    case_key: str | None = None,
    target: str | None = None,
    arm: Arm | None = None,
    outcome: Outcome | None = None,
) -> Select[TrialRow]:
    filters = {"case_key": case_key, "target": target, "arm": arm, "outcome": outcome}
    return select(TrialRow).filter_by(**{k: v for k, v in filters.items() if v is not None})


_Trials = Annotated[Select[TrialRow], Depends(_trial_filters)]


@router.get("/runs/{run_id}/trials")
async def list_trials(
    run: ReadRun, trials: _Trials, services: AppServices, paging: Paging
) -> Page[Trial]:
    """List the trials that have started, in the order in which they were planned."""
    return await _page_of(trials.filter_by(run_id=run.id), services, paging)


@router.get("/jobs/{job_id}/trials")
async def list_job_trials(
    job: ReadJob, trials: _Trials, services: AppServices, paging: Paging
) -> Page[Trial]:
    """List the trials that a job made itself. Those of its steps are under their runs."""
    return await _page_of(trials.filter_by(run_id=job.id), services, paging)


async def _page_of(trials: Select[TrialRow], services: Services, paging: Paging) -> Page[Trial]:
    async with services.database.read() as db:
        return await paging.fetch(db, trials, TrialRow.number, Trial.model_validate)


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
    content = await _file_content(trial_id, path, services, project_id)
    return download(content, path.rpartition("/")[2], _BYTES)


@router.get("/trials/{trial_id}/previews/{path:path}")
async def preview_trial_file(
    trial_id: str, path: str, services: AppServices, project_id: MayRead
) -> FilePreview:
    """Get a file that the trial wrote as a judge is shown it: as text, and as pictures."""
    content = await _file_content(trial_id, path, services, project_id)
    return await preview_file(path, content, services.documents)


async def _file_content(trial_id: str, path: str, services: Services, project_id: str) -> bytes:
    files = (await get_trial(trial_id, services, project_id)).files
    wanted = [file for file in files if file.path == path and file.kind == "file"]
    async with services.database.read() as db:
        for content in (await load_blobs(db, project_id, wanted)).values():
            return content
    raise NotFound("file", path)
