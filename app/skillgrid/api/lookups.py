"""The run, job or batch that a route's path names, for routes that only read."""

from typing import Annotated

from fastapi import Depends

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.batches.store import find_batch
from skillgrid.batches.tables import BatchRow
from skillgrid.jobs.store import find_job
from skillgrid.jobs.tables import JobRow
from skillgrid.runs.store import find_run
from skillgrid.runs.tables import RunRow


async def _run(run_id: str, services: AppServices, project_id: MayRead) -> RunRow:
    async with services.database.read() as db:
        return await find_run(db, project_id, run_id)


async def _job(job_id: str, services: AppServices, project_id: MayRead) -> JobRow:
    async with services.database.read() as db:
        return await find_job(db, project_id, job_id)


async def _batch(batch_id: str, services: AppServices, project_id: MayRead) -> BatchRow:
    async with services.database.read() as db:
        return await find_batch(db, project_id, batch_id)


ReadBatch = Annotated[BatchRow, Depends(_batch)]
ReadRun = Annotated[RunRow, Depends(_run)]
ReadJob = Annotated[JobRow, Depends(_job)]
