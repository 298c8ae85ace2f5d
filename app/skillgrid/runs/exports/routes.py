from typing import Annotated, Any

from fastapi import Query, Response
from pydantic_core import to_json
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.downloads import download
from skillgrid.api.requests import json_router
from skillgrid.problems import Conflict
from skillgrid.runs import store
from skillgrid.runs.comparisons import load_side
from skillgrid.runs.exports.benchmark import benchmark_json
from skillgrid.runs.exports.markdown import full_report, results_table
from skillgrid.runs.schemas import Trial
from skillgrid.runs.tables import TrialRow
from skillgrid.skills.store import find_version
from skillgrid.terms import ExportFormat

router = json_router("/v1", "Runs")

_FILES: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/markdown": {}, "application/json": {}}}
}


@router.get("/runs/{run_id}/export", response_class=Response, responses=_FILES)
async def export_run(
    run_id: str,
    services: AppServices,
    project_id: MayRead,
    file_format: Annotated[ExportFormat, Query(alias="format")] = ExportFormat.MARKDOWN,
) -> Response:
    """Download a report, a table for a README, or a lift as skill-creator's benchmark.json."""
    async with services.database.read() as db:
        row = await store.find_run(db, project_id, run_id)
        if (report := row.report) is None:
            raise Conflict("no_report", "The run has no report yet. Wait for it to end.")
        name = (await find_version(db, project_id, *row.skill_version)).version.name
        side, run = await load_side(db, row), store.show_run(row)
        rows = await db.scalars(select(TrialRow).filter_by(run_id=run_id).order_by(TrialRow.number))
        trials = {trial.id: Trial.model_validate(trial) for trial in rows}
    if file_format is ExportFormat.BENCHMARK:
        if report.lift is None:
            raise Conflict(
                "no_lift", "benchmark.json needs a run with the baseline arm and checks."
            )
        written = benchmark_json(run, report.lift, name, side.cases, list(trials.values()))
        return download(to_json(written, indent=2) + b"\n", "benchmark.json", "application/json")
    if file_format is ExportFormat.TABLE:
        text = results_table(run, report, name, side.cases, side.cells)
    else:
        text = full_report(run, report, name, side.cases, side.cells, trials)
    return download(text.encode(), f"{run_id}.md", "text/markdown")
