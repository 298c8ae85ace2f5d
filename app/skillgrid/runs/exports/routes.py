import asyncio
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import Query, Response
from pydantic_core import to_json
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import undefer

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.downloads import download, download_file
from skillgrid.api.requests import json_router
from skillgrid.problems import Conflict
from skillgrid.runs import store
from skillgrid.runs.blobs import load_blobs
from skillgrid.runs.comparisons import load_side
from skillgrid.runs.exports.benchmark import benchmark_json
from skillgrid.runs.exports.bundle import Bundle
from skillgrid.runs.exports.markdown import full_report, results_table
from skillgrid.runs.schemas import Trial
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.skills.store import find_version
from skillgrid.terms import ExportFormat

router = json_router("/v1", "Runs")

_IN_MEMORY_BYTES = 2**22
_TRIALS_AT_ONCE = 50
_FILES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/markdown": {}, "application/json": {}, "application/zip": {}}}
}


@router.get("/runs/{run_id}/export", response_class=Response, responses=_FILES)
async def export_run(
    run_id: str,
    services: AppServices,
    project_id: MayRead,
    file_format: Annotated[ExportFormat, Query(alias="format")] = ExportFormat.MARKDOWN,
) -> Response:
    """Download a report, a table for a README, a lift as benchmark.json, or a zip of the trials."""
    async with services.database.read() as db:
        row = await store.find_run(db, project_id, run_id)
        if (report := row.report) is None:
            raise Conflict("no_report", "The run has no report yet. Wait for it to end.")
        side, run = await load_side(db, row), store.show_run(row)
        if file_format is ExportFormat.BUNDLE:
            version = (await find_version(db, project_id, *row.skill_version)).version
            zipped = await _zip(db, row, Bundle(run, side, version.description))
            return download_file(zipped, f"{run_id}.zip", "application/zip")
        rows = await db.scalars(select(TrialRow).filter_by(run_id=run_id).order_by(TrialRow.number))
        trials = {trial.id: Trial.model_validate(trial) for trial in rows}
    if file_format is ExportFormat.BENCHMARK:
        if report.lift is None:
            raise Conflict(
                "no_lift", "benchmark.json needs a run with the baseline arm and checks."
            )
        written = benchmark_json(run, report.lift, side.cases, list(trials.values()))
        return download(to_json(written, indent=2) + b"\n", "benchmark.json", "application/json")
    if file_format is ExportFormat.TABLE:
        text = results_table(run, report, side.cases, side.cells)
    else:
        text = full_report(run, report, side.cases, side.cells, trials)
    return download(text.encode(), f"{run_id}.md", "text/markdown")


async def _zip(db: AsyncSession, run: RunRow, bundle: Bundle) -> IO[bytes]:
    """A few trials at a time, as their files together may not fit in memory."""
    of_run = select(TrialRow).filter_by(run_id=run.id, side=None).order_by(TrialRow.number)
    file, last = SpooledTemporaryFile(_IN_MEMORY_BYTES), 0  # noqa: SIM115
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:

        def add(files: Iterable[tuple[str, bytes]]) -> None:
            for path, data in files:
                archive.writestr(f"{run.id}/{path}", data)

        batch = of_run.options(undefer(TrialRow.attempt)).limit(_TRIALS_AT_ONCE)
        while rows := (await db.scalars(batch.where(TrialRow.number > last))).all():
            for row in rows:
                contents = await load_blobs(
                    db, run.project_id, row.attempt.files if row.attempt else []
                )
                await asyncio.to_thread(
                    add, bundle.trial_files(Trial.model_validate(row), row.attempt, contents)
                )
            last = rows[-1].number
        add(bundle.run_files())
    file.seek(0)
    return file
