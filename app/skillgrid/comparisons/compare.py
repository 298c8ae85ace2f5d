"""Comparing two stored runs."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.comparisons.references import find_reference
from skillgrid.comparisons.schemas import Answer, CaseChange, CellChange, ComparedRun, Comparison
from skillgrid.formats.diff import diff_files
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Outcome
from skillgrid.kit.text import count
from skillgrid.runs.grid import grid_of
from skillgrid.runs.observations import load_observations
from skillgrid.runs.store import load_cases
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.cells import score_cells
from skillgrid.scoring.comparison import (
    CasePair,
    Results,
    compare,
    count_changes,
    measure_change,
    shared_attempts,
)
from skillgrid.scoring.report_schema import ChangeSummary
from skillgrid.scoring.schemas import CellScore, Change, Effect, Finding, FlipStatus
from skillgrid.skills import store as skills


async def load_results(db: AsyncSession, run: RunRow) -> Results:
    cases = await load_cases(db, run.id)
    trials = await load_observations(db, run.id, cases)
    return Results(
        cases,
        score_cells(grid_of(run.plan, cases), trials, ended=True),
        trials,
        run.whole_suite,
    )


async def load_reference(db: AsyncSession, run: RunRow) -> Results:
    """Return a reference's results, with its unproven failures as passes: they excuse nothing."""
    results = await load_results(db, run)
    flips = run.report.confirmation if run.report else None
    unproven = {
        (f.case_key, f.target, f.arm) for f in flips or [] if f.status is not FlipStatus.CONFIRMED
    }
    cells = [
        cell.model_copy(update={"outcome": Outcome.PASSED})
        if (cell.case_key, cell.target, cell.arm) in unproven
        else cell
        for cell in results.cells
    ]
    return replace(results, cells=cells)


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
    return ChangeSummary(
        **dict(measure_change(before, after, pairs)),
        base_run_id=base.id,
        base_version=base.skill_version[1],
        changes=count_changes(pairs),
        regressed=[pair.case.key for pair in pairs if pair.change is Change.REGRESSED],
        fixed=[pair.case.key for pair in pairs if pair.change is Change.FIXED],
        notes=[*_notes(base, head, pairs), *notes],
    )


async def compare_runs(db: AsyncSession, base: RunRow, head: RunRow) -> Comparison:
    sides = await load_results(db, base), await load_results(db, head)
    pairs, summary = compare(*sides), summarise(base, head, *sides)
    before = await _answers(db, base, [pair.cells[0].base for pair in pairs])
    after = await _answers(db, head, [pair.cells[0].head for pair in pairs])
    files = [
        (await skills.load_version(db, r.project_id, *r.skill_version)).files for r in (base, head)
    ]
    return Comparison(
        **summary.model_dump(include=set(Effect.model_fields)),
        base=ComparedRun.model_validate(base),
        head=ComparedRun.model_validate(head),
        changes=summary.changes,
        notes=summary.notes,
        skill_diff=await asyncio.to_thread(diff_files, *files),
        cases=[
            CaseChange(
                case_key=pair.case.key,
                prompt=pair.case.prompt,
                change=pair.change,
                base=before.get(pair.case.key),
                head=after.get(pair.case.key),
                cells=[CellChange.model_validate(cell) for cell in pair.cells],
            )
            for pair in pairs
        ],
    )


async def _answers(
    db: AsyncSession, run: RunRow, cells: Sequence[CellScore | None]
) -> dict[str, Answer]:
    """Return, by case, the first trial that shows its cell's outcome."""
    wanted = {(cell.case_key, cell.target, cell.arm): cell.outcome for cell in cells if cell}
    places = select(
        TrialRow.number, TrialRow.case_key, TrialRow.target, TrialRow.arm, TrialRow.outcome
    )
    rows = await db.execute(
        places.filter_by(run_id=run.id, side=None).order_by(TrialRow.number.desc())
    )
    numbers: dict[str, int] = {}
    for number, key, target, arm, outcome in rows:
        if (key, target, arm) in wanted and (
            key not in numbers or outcome == wanted[key, target, arm]
        ):
            numbers[key] = number
    trials = select(TrialRow).filter_by(run_id=run.id).where(TrialRow.number.in_(numbers.values()))
    return {trial.case_key: Answer.model_validate(trial) for trial in await db.scalars(trials)}


def _notes(base: RunRow, head: RunRow, pairs: Sequence[CasePair]) -> Iterator[Finding]:
    """Yield whatever, apart from the skill, could account for a change."""
    old, new = base.plan, head.plan
    used = {target.client.value for target in new.targets} | {
        name for name in ("judge", "workspace") if getattr(new, name)
    }
    reworded = sorted(name for name in used if old.prompts.get(name) != new.prompts.get(name))
    models = [
        sorted(
            " ".join([t.model, f"({t.client})", *(f"{k}={v}" for k, v in t.parameters().items())])
            for t in plan.targets
        )
        for plan in (old, new)
    ]
    if models[0] != models[1]:
        detail = (
            f"The models differ: {', '.join(models[0])} before, and {', '.join(models[1])} now."
        )
        yield Finding(code="models_differ", detail=detail)
    if old.judge != new.judge:
        detail = f"The judge differs: {old.judge or 'none'} before, and {new.judge or 'none'} now."
        yield Finding(code="judge_differs", detail=detail)
    if set(old.competitors) != set(new.competitors):
        detail = "The competitors, or their versions, differ."
        yield Finding(code="competitors_differ", detail=detail)
    if reworded:
        detail = f"Skillgrid's own prompts differ: {', '.join(reworded)}."
        yield Finding(code="prompts_differ", detail=detail)
    settings = (
        "kind",
        "arms",
        "repeats",
        "max_turns",
        "max_output_tokens",
        "thresholds",
        "workspace",
    )
    if changed := [name for name in settings if getattr(old, name) != getattr(new, name)]:
        yield Finding(
            code="settings_differ", detail=f"These settings differ: {', '.join(changed)}."
        )
    if base.skill_id != head.skill_id:
        yield Finding(code="skills_differ", detail="The runs are of different skills.")
    elif base.version == head.version and any(
        p.change in (Change.REGRESSED, Change.FIXED) for p in pairs
    ):
        detail = "The skill is the same in both runs, so no edit to it caused these changes."
        yield Finding(code="same_version", detail=detail)
