"""A run as a file, in the format that was asked for."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, replace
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
from skillgrid.exports.rows import json_lines, junit, spreadsheet_header, spreadsheet_rows
from skillgrid.exports.subject import ExportedRun
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import ExportFormat, Outcome
from skillgrid.kit.text import clip
from skillgrid.runs.blobs import load_blobs
from skillgrid.runs.schemas import Trial
from skillgrid.runs.store import show_run
from skillgrid.runs.tables import WITH_ATTEMPT, RunRow, TrialRow
from skillgrid.skills.store import find_version
from skillgrid.storage.database import Database

_IN_MEMORY_BYTES = 2**22
_TRIALS_AT_ONCE = 50
_ROWS_AT_ONCE = 200
_OPENING_CHARACTERS = 1000


@dataclass(frozen=True)
class ExportedFile:
    content: bytes | IO[bytes]
    name: str
    media_type: str

    def read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        with self.content as file:
            return file.read()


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
        subject = ExportedRun(run, row.report, results, [])
        if file_format is ExportFormat.CSV:
            file = await _write_rows(db, subject, spreadsheet_rows, spreadsheet_header())
            return ExportedFile(file, f"{run.id}.csv", "text/csv")
        if file_format is ExportFormat.JSONL:
            file = await _write_rows(db, subject, json_lines)
            return ExportedFile(file, f"{run.id}.jsonl", "application/jsonl")
        trials = []
        async for some in _trials_of(db, run.id):
            trials += [_as_shown(trial, file_format) for trial in some]
    return await asyncio.to_thread(_write, file_format, replace(subject, trials=trials))


async def _trials_of(db: AsyncSession, run_id: str) -> AsyncIterator[list[Trial]]:
    """Yield the trials a few at a time, as their answers together may not fit in memory."""
    query = select(TrialRow).filter_by(run_id=run_id).order_by(TrialRow.number).limit(_ROWS_AT_ONCE)
    rows = (await db.scalars(query)).all()
    while rows:
        yield [Trial.model_validate(row) for row in rows]
        rows = (await db.scalars(query.where(TrialRow.number > rows[-1].number))).all()


async def _write_rows(
    db: AsyncSession,
    subject: ExportedRun,
    rows_of: Callable[[ExportedRun], bytes],
    header: bytes = b"",
) -> IO[bytes]:
    file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
    file.write(header)
    async for trials in _trials_of(db, subject.run.id):
        rows = await asyncio.to_thread(rows_of, replace(subject, trials=trials))
        await asyncio.to_thread(file.write, rows)
    file.seek(0)
    return file


def _as_shown(trial: Trial, file_format: ExportFormat) -> Trial:
    """Return the trial with only the opening of its answer, if the format shows no more."""
    shows_all = file_format is ExportFormat.HTML or (
        file_format is ExportFormat.JUNIT and trial.outcome is not Outcome.PASSED
    )
    if shows_all or not trial.output:
        return trial
    return trial.model_copy(update={"output": clip(trial.output, _OPENING_CHARACTERS)})


def _write(file_format: ExportFormat, subject: ExportedRun) -> ExportedFile:
    run = subject.run
    match file_format:
        case ExportFormat.JUNIT:
            return ExportedFile(junit(subject), f"{run.id}.xml", "application/xml")
        case ExportFormat.HTML:
            return ExportedFile(html_page(subject), f"{run.id}.html", "text/html")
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
        await asyncio.to_thread(lambda: add(bundle.run_files()))
    file.seek(0)
    return file
