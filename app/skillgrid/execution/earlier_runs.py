"""The runs that a run is set against."""

from collections.abc import Sequence
from typing import NamedTuple

from skillgrid.cases.case import Case
from skillgrid.comparisons.compare import load_reference, load_results
from skillgrid.comparisons.conditions import by_same_rules
from skillgrid.comparisons.references import previous_run_id
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import Results
from skillgrid.services import Services
from skillgrid.storage.outages import through_outages


@through_outages
async def load_own(services: Services, run: RunRow) -> Results:
    async with services.database.read() as db:
        return await load_results(db, run)


class EarlierRun(NamedTuple):
    row: RunRow
    results: Results


@through_outages
async def reference_of(services: Services, run: RunRow) -> EarlierRun | None:
    async with services.database.read() as db:
        row = await db.get(RunRow, run.reference_run_id) if run.reference_run_id else None
        if row is None:
            return None
        results = await load_reference(db, row) if run.resampling else await load_results(db, row)
    if run.resampling and not by_same_rules(row.plan, run.plan):
        # Its failures may be the old rules' or clients', and excuse nothing. Fresh trials decide.
        results = results.without_grades()
    # It has no cases if it is being deleted just now.
    return EarlierRun(row, results) if results.cases else None


@through_outages
async def previous_of(services: Services, run: RunRow, cases: Sequence[Case]) -> EarlierRun | None:
    """Return the suite's last comparable run before this one, unless that is the reference."""
    if run.suite_id is None:
        return None
    async with services.database.read() as db:
        previous_id = await previous_run_id(db, run, cases)
        if previous_id in (None, run.reference_run_id):
            return None
        row = await db.get(RunRow, previous_id)
        if row is None:
            return None
        results = await load_results(db, row)
    return EarlierRun(row, results) if results.cases else None
