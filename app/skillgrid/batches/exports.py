"""A batch as a file: a ranking of its runs, or their own exports joined into one."""

import asyncio
from collections.abc import Iterator
from typing import Literal

from skillgrid.batches.outcomes import with_outcome
from skillgrid.batches.schemas import Batch, BatchReport
from skillgrid.batches.store import load_runs, show_batch
from skillgrid.batches.tables import BatchRow
from skillgrid.exports.export import ExportedFile, export_file
from skillgrid.formats.junit import joined_junit
from skillgrid.formats.markdown import bullets, escape, paragraphs, table
from skillgrid.kit.problems import Conflict
from skillgrid.kit.terms import ExportFormat
from skillgrid.kit.text import cost_in_words
from skillgrid.scoring.model_change_schemas import ModelChange
from skillgrid.storage.database import Database

BatchFormat = Literal["markdown", "json", "junit", "jsonl"]


async def export_batch(
    database: Database, batch: BatchRow, file_format: BatchFormat
) -> ExportedFile:
    if batch.summary is None:
        raise Conflict("no_report", "The batch has no report yet. Wait for it to end.")
    match file_format:
        case "markdown":
            text = paragraphs(_markdown(show_batch(batch), batch.summary))
            return ExportedFile(text.encode(), f"{batch.id}.md", "text/markdown")
        case "json":
            text = show_batch(batch).model_dump_json(indent=2) + "\n"
            return ExportedFile(text.encode(), f"{batch.id}.json", "application/json")
        case "jsonl":
            files = await _files_of_runs(database, batch, ExportFormat.JSONL)
            content = b"".join(file or b"" for _, file in files)
            return ExportedFile(content, f"{batch.id}.jsonl", "application/jsonl")
        case "junit" if batch.contents.compare_models:
            detail = "Its result rests on the change between models, which JUnit cannot show."
            raise Conflict("no_junit", f"{detail} Export it as markdown or json.")
        case "junit":
            files = await _files_of_runs(database, batch, ExportFormat.JUNIT)
            files += [(each.title, None) for each in batch.contents.skipped if each.refused]
            joined = await asyncio.to_thread(joined_junit, files)
            return ExportedFile(joined, f"{batch.id}.xml", "application/xml")


async def _files_of_runs(
    database: Database, batch: BatchRow, file_format: ExportFormat
) -> list[tuple[str, bytes | None]]:
    """Return each run's title and export, which is None if it has no report."""
    async with database.read() as db:
        runs = await load_runs(db, batch)
    files: list[tuple[str, bytes | None]] = []
    for entry in batch.contents.entries:
        if (run := runs.get(entry.run_id)) and run.report:
            export = await export_file(database, run, file_format)
            files.append((entry.title, await asyncio.to_thread(export.read)))
        else:
            files.append((entry.title, None))
    return files


def _markdown(batch: Batch, report: BatchReport) -> Iterator[str]:
    yield f"## Skillgrid{' (simulated)' if batch.simulated else ''}: {escape(batch.headline)}"
    cost = cost_in_words(batch.cost_usd, batch.spend.unconfirmed_cost_usd)
    yield f"Batch {escape(batch.id)}. Cost: {cost}."
    if batch.early_end:
        yield escape(batch.early_end)
    if report.model_change:
        yield from _model_change(report.model_change)
    else:
        rows = [
            [run.skill, run.suite or "", with_outcome(run.headline, run.outcome), run.run_id]
            for run in report.runs
        ]
        yield table(["Skill", "Suite", "Result", "Run"], rows)
    if batch.skipped:
        yield "### Not run"
        yield bullets([f"{each.title}: {each.detail}" for each in batch.skipped])


def _model_change(change: ModelChange) -> Iterator[str]:
    moves = [
        [run.skill, run.suite or "", run.movement.in_prose, run.change.in_points]
        for run in change.runs
    ]
    yield table(["Skill", "Suite", "On the new model", "Change"], moves)
    needs = [
        [each.skill, each.need.in_prose, each.old_lift.in_points, each.new_lift.in_points]
        for each in change.skills
    ]
    if needs:
        yield table(["Skill", "Need", "Lift on the old model", "On the new"], needs)
