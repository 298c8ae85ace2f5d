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
from skillgrid.comparisons.compare import load_results
from skillgrid.exports.benchmark import benchmark_json
from skillgrid.exports.bundle import Bundle
from skillgrid.exports.markdown import full_report, results_table
from skillgrid.exports.page import html_page
from skillgrid.exports.rows import json_lines, junit, spreadsheet
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import ExportFormat
from skillgrid.runs import store
from skillgrid.runs.blobs import load_blobs
from skillgrid.runs.schemas import Run, Trial
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.comparison import Results
from skillgrid.scoring.report_schema import Report
from skillgrid.skills.store import find_version

router = json_router("/v1", "Runs")

_IN_MEMORY_BYTES = 2**22
_TRIALS_AT_ONCE = 50
_MEDIA_TYPES = (
    "text/markdown",
    "text/csv",
    "text/html",
    *(f"application/{x}" for x in ("json", "jsonl", "xml", "zip")),
)
_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {each: {} for each in _MEDIA_TYPES}}}


@router.get("/runs/{run_id}/export", response_class=Response, responses=_FILES)
async def export_run(
    run_id: str,
    services: AppServices,
    project_id: MayRead,
    file_format: Annotated[ExportFormat, Query(alias="format")] = ExportFormat.MARKDOWN,
) -> Response:
    """Download a run as a report, or its trials for other programs."""
    async with services.database.read() as db:
        row = await store.find_run(db, project_id, run_id)
        if (report := row.report) is None:
            raise Conflict("no_report", "The run has no report yet. Wait for it to end.")
        side, run = await load_results(db, row), store.show_run(row)
        if file_format is ExportFormat.BUNDLE:
            version = (await find_version(db, project_id, *row.skill_version)).version
            zipped = await _zip(db, row, Bundle(run, side, version.description))
            return download_file(zipped, f"{run_id}.zip", "application/zip")
        rows = await db.scalars(select(TrialRow).filter_by(run_id=run_id).order_by(TrialRow.number))
        trials = [Trial.model_validate(trial) for trial in rows]
    content, name, media_type = await asyncio.to_thread(
        _write, file_format, run, report, side, trials
    )
    return download(content, name, media_type)


def _write(
    file_format: ExportFormat, run: Run, report: Report, side: Results, trials: list[Trial]
) -> tuple[bytes, str, str]:
    """The file, its name and its media type."""
    match file_format:
        case ExportFormat.JUNIT:
            return junit(run, side, trials), f"{run.id}.xml", "application/xml"
        case ExportFormat.HTML:
            return html_page(run, side, trials), f"{run.id}.html", "text/html"
        case ExportFormat.CSV:
            return spreadsheet(side, trials), f"{run.id}.csv", "text/csv"
        case ExportFormat.JSONL:
            return json_lines(run, side, trials), f"{run.id}.jsonl", "application/jsonl"
        case ExportFormat.BENCHMARK:
            if report.lift is None:
                detail = "benchmark.json needs a run with the baseline arm and checks."
                raise Conflict("no_lift", detail)
            written = benchmark_json(run, report.lift, side.cases, trials)
            return to_json(written, indent=2) + b"\n", "benchmark.json", "application/json"
        case ExportFormat.TABLE:
            text = results_table(run, report, side.cases, side.cells)
        case _:
            text = full_report(run, report, side.cases, side.cells, {t.id: t for t in trials})
    return text.encode(), f"{run.id}.md", "text/markdown"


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
