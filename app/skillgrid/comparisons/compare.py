"""Comparing two stored runs."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.conditions import causes_between, causes_of_result, notes_between
from skillgrid.comparisons.references import find_reference
from skillgrid.comparisons.schemas import Answer, CaseChange, CellChange, ComparedRun, Comparison
from skillgrid.formats.diff import diff_files
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Outcome, Side
from skillgrid.kit.text import clip, count
from skillgrid.runs.grid import grid_of
from skillgrid.runs.observations import load_observations
from skillgrid.runs.store import load_cases
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.causes import attribution
from skillgrid.scoring.cells import score_cells
from skillgrid.scoring.comparison import (
    CasePair,
    CellPair,
    Results,
    compare,
    count_changes,
    measure_change,
    shared_attempts,
)
from skillgrid.scoring.flip_schemas import CaseFlip
from skillgrid.scoring.report_schema import ChangeSummary, Report
from skillgrid.scoring.schemas import (
    CellScore,
    Change,
    Count,
    Effect,
    Finding,
    FlipStatus,
    Place,
    Result,
)
from skillgrid.skills import store as skills

_FLIPS = (Change.REGRESSED, Change.FIXED)
_NOTHING_IN_COMMON = "The runs have no case in common, so they show no change."
_MOST_FLIPS = 100
_PROMPT_SHOWN = 200


async def load_results(db: AsyncSession, run: RunRow) -> Results:
    cases = await load_cases(db, run.id)
    trials = await load_observations(db, run.id, cases)
    cells = await asyncio.to_thread(score_cells, grid_of(run.plan, cases), trials, ended=True)
    return Results(cases, cells, trials, run.whole_suite)


async def load_reference(db: AsyncSession, run: RunRow) -> Results:
    """Return a reference's results, with its unproven failures as passes: they excuse nothing."""
    results = await load_results(db, run)
    unproven = _unproven_failures(run.report) if run.report else set()
    cells = [
        cell.model_copy(update={"outcome": Outcome.PASSED}) if cell.place in unproven else cell
        for cell in results.cells
    ]
    resampled = await load_observations(db, run.id, results.cases, Side.HEAD)
    return replace(results, cells=cells, resampled=resampled)


def _unproven_failures(report: Report) -> set[Place]:
    if report.regression and report.regression.confirmed:
        return set()
    # A flip that a pass has left failing on both versions is a hard case that once had luck.
    return {
        flip.place
        for flip in report.confirmation or []
        if flip.status is not FlipStatus.CONFIRMED
        and (flip.head.passed or flip.base.passed or report.result is not Result.PASSED)
    }


async def find_pair(
    db: AsyncSession, project_id: str, base_id: str | None, head_id: str
) -> tuple[RunRow, RunRow]:
    head = await find_reference(db, project_id, head_id)
    if (base_id := base_id or head.reference_run_id) is None:
        raise Invalid("no_reference_run", f"{head_id} has no reference run. Name a base.")
    return await find_reference(db, project_id, base_id), head


def summarise(base: RunRow, head: RunRow, before: Results, after: Results) -> ChangeSummary:
    pairs, notes = compare(before, after), []
    if shared := len(shared_attempts(before, after)):
        detail = f"The runs have {count(shared, 'attempt')} in common, which the test leaves out."
        notes.append(Finding(code="shared_attempts", detail=detail))
    causes = causes_of_result(base, head, pairs)
    in_common = any(pair.change not in (Change.ADDED, Change.REMOVED) for pair in pairs)
    effect, by_check = measure_change(before, after, pairs)
    return ChangeSummary(
        **dict(effect),
        by_check=by_check,
        base_run_id=base.id,
        base_version=base.skill_version[1],
        changes=count_changes(pairs),
        regressed=[pair.case.key for pair in pairs if pair.change is Change.REGRESSED],
        fixed=[pair.case.key for pair in pairs if pair.change is Change.FIXED],
        flips=list(islice(_flips(pairs), _MOST_FLIPS)),
        notes=[*notes_between(base, head, pairs), *notes],
        causes=causes,
        attribution=attribution(causes) if in_common else _NOTHING_IN_COMMON,
    )


def _flips(pairs: Sequence[CasePair]) -> Iterator[CaseFlip]:
    for change in _FLIPS:
        for pair in pairs:
            for cell in pair.cells:
                if cell.base and cell.head and cell.change is change:
                    yield CaseFlip(
                        case_key=pair.case.key,
                        target=cell.head.target,
                        arm=cell.head.arm,
                        change=change,
                        prompt=clip(pair.case.prompt, _PROMPT_SHOWN),
                        before=_count(cell.base),
                        after=_count(cell.head),
                    )


def _count(cell: CellScore) -> Count:
    return Count(passed=cell.trials.passed, graded=cell.trials.passed + cell.trials.failed)


async def compare_runs(db: AsyncSession, base: RunRow, head: RunRow) -> Comparison:
    sides = await load_results(db, base), await load_results(db, head)
    pairs, summary = compare(*sides), summarise(base, head, *sides)
    shown = [
        cell
        for pair in pairs
        for cell in pair.cells
        if cell is pair.cells[0] or cell.change in _FLIPS
    ]
    before = await _answers(db, base, [cell.base for cell in shown])
    after = await _answers(db, head, [cell.head for cell in shown])
    files = [
        (await skills.load_version(db, r.project_id, *r.skill_version)).files for r in (base, head)
    ]
    return Comparison(
        **summary.model_dump(include=set(Effect.model_fields)),
        base=ComparedRun.model_validate(base),
        head=ComparedRun.model_validate(head),
        by_check=summary.by_check,
        changes=summary.changes,
        notes=summary.notes,
        causes=summary.causes,
        attribution=summary.attribution,
        skill_diff=await asyncio.to_thread(diff_files, *files),
        cases=[
            CaseChange(
                case_key=pair.case.key,
                prompt=pair.case.prompt,
                change=pair.change,
                causes=causes_between(base, head, [pair]),
                base=_answer_of(pair.cells[0].base, before),
                head=_answer_of(pair.cells[0].head, after),
                cells=[_cell_change(cell, before, after) for cell in pair.cells],
            )
            for pair in pairs
        ],
    )


def _cell_change(
    cell: CellPair, before: Mapping[Place, Answer], after: Mapping[Place, Answer]
) -> CellChange:
    flipped = cell.change in _FLIPS
    return CellChange(
        change=cell.change,
        base=cell.base,
        head=cell.head,
        base_answer=_answer_of(cell.base, before) if flipped else None,
        head_answer=_answer_of(cell.head, after) if flipped else None,
    )


def _answer_of(cell: CellScore | None, answers: Mapping[Place, Answer]) -> Answer | None:
    return answers.get(cell.place) if cell else None


async def _answers(
    db: AsyncSession, run: RunRow, cells: Sequence[CellScore | None]
) -> dict[Place, Answer]:
    """Return, for each cell, the first trial that shows its outcome."""
    wanted = {cell.place: cell.outcome for cell in cells if cell}
    places = select(
        TrialRow.number, TrialRow.case_key, TrialRow.target, TrialRow.arm, TrialRow.outcome
    )
    rows = await db.execute(
        places.filter_by(run_id=run.id, side=None).order_by(TrialRow.number.desc())
    )
    numbers: dict[Place, int] = {}
    for number, key, target, arm, outcome in rows:
        place = (key, target, arm)
        if place in wanted and (place not in numbers or outcome == wanted[place]):
            numbers[place] = number
    trials = select(TrialRow).filter_by(run_id=run.id).where(TrialRow.number.in_(numbers.values()))
    return {
        (trial.case_key, trial.target, trial.arm): Answer.model_validate(trial)
        for trial in await db.scalars(trials)
    }
