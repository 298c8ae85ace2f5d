"""The route to a run's checks, by target and arm."""

import asyncio

from skillgrid.api.dependencies import AppServices
from skillgrid.api.lookups import ReadRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.kit.schema import Page
from skillgrid.runs.grid import grid_of
from skillgrid.runs.observations import load_observations
from skillgrid.runs.store import load_cases
from skillgrid.scoring.check_table import RunCheck, tabulate_checks

router = json_router("/v1", "Runs")


@router.get("/runs/{run_id}/checks")
async def list_run_checks(run: ReadRun, services: AppServices, paging: Paging) -> Page[RunCheck]:
    """List every case's checks, with how often each passed on each target and arm."""
    async with services.database.read() as db:
        cases = await load_cases(db, run.id)
        trials = await load_observations(db, run.id, cases)
    checks = tabulate_checks(grid_of(run.plan, cases), trials)
    return paging.slice(await asyncio.to_thread(list, checks))
