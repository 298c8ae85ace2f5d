"""A run as a file, in the format that was asked for."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_json
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.compare import load_results
from skillgrid.exports.benchmark import benchmark_json
from skillgrid.exports.bundle import Bundle
from skillgrid.exports.markdown import full_report, results_table
from skillgrid.exports.page import html_page
from skillgrid.exports.rows import json_lines, junit, spreadsheet
from skillgrid.exports.subject import ExportedRun
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import ExportFormat
from skillgrid.runs.blobs import load_blobs
from skillgrid.runs.schemas import Trial
from skillgrid.runs.store import show_run
from skillgrid.runs.tables import WITH_ATTEMPT, RunRow, TrialRow
from skillgrid.skills.store import find_version
from skillgrid.storage.database import Database

_IN_MEMORY_BYTES = 2**22
_TRIALS_AT_ONCE = 50


@dataclass(frozen=True)
class ExportedFile:
    content: bytes | IO[bytes]
    name: str
    media_type: str


async def export_file(database: Database, row: RunRow, file_format: ExportFormat) -> ExportedFile:
    if row.report is None:
        raise Conflict("no_report", "The run has no report yet. Wait for it to end.")
    run = show_run(row)
    async with database.read() as db:
        results = await load_results(db, row)
        if file_format is ExportFormat.BUNDLE:
            version = (await find_version(db, row.project_id, *row.skill_version)).version
            zipped = await _zip_bundle(db, row, Bundle(run, results, version.description))
            return ExportedFile(zipped, f"{run.id}.zip", "application/zip")
        query = select(TrialRow).filter_by(run_id=run.id).order_by(TrialRow.number)
        trials = [Trial.model_validate(trial) for trial in await db.scalars(query)]
    return await asyncio.to_thread(
        _write, file_format, ExportedRun(run, row.report, results, trials)
    )


def _write(file_format: ExportFormat, subject: ExportedRun) -> ExportedFile:
    run = subject.run
    match file_format:
        case ExportFormat.JUNIT:
            return ExportedFile(junit(subject), f"{run.id}.xml", "application/xml")
        case ExportFormat.HTML:
            return ExportedFile(html_page(subject), f"{run.id}.html", "text/html")
        case ExportFormat.CSV:
            return ExportedFile(spreadsheet(subject), f"{run.id}.csv", "text/csv")
        case ExportFormat.JSONL:
            return ExportedFile(json_lines(subject), f"{run.id}.jsonl", "application/jsonl")
        case ExportFormat.BENCHMARK:
            if (lift := subject.report.lift) is None:
                detail = "benchmark.json needs a run with the baseline arm and checks."
                raise Conflict("no_lift", detail)
            benchmark = benchmark_json(run, lift, subject.results.cases, subject.trials)
            content = to_json(benchmark, indent=2) + b"\n"
            return ExportedFile(content, "benchmark.json", "application/json")
        case ExportFormat.TABLE:
            text = results_table(subject)
        case _:
            text = full_report(subject)
    return ExportedFile(text.encode(), f"{run.id}.md", "text/markdown")


async def _zip_bundle(db: AsyncSession, run: RunRow, bundle: Bundle) -> IO[bytes]:
    """Zip the trials a few at a time, as their files together may not fit in memory."""
    next_trials = (
        select(TrialRow)
        .filter_by(run_id=run.id, side=None)
        .options(WITH_ATTEMPT)
        .order_by(TrialRow.number)
        .limit(_TRIALS_AT_ONCE)
    )
    file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:

        def add(files: Iterable[tuple[str, bytes]]) -> None:
            for path, data in files:
                archive.writestr(f"{run.id}/{path}", data)

        last_number = 0
        while rows := (await db.scalars(next_trials.where(TrialRow.number > last_number))).all():
            for row in rows:
                written = row.attempt.files if row.attempt else []
                contents = await load_blobs(db, run.project_id, written)
                files = bundle.trial_files(Trial.model_validate(row), row.attempt, contents)
                await asyncio.to_thread(add, files)
            last_number = rows[-1].number
        add(bundle.run_files())
    file.seek(0)
    return file
