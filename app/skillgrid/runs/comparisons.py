"""Comparing two stored runs."""

import asyncio
from collections.abc import Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.formats.diff import diff_files
from skillgrid.runs import store
from skillgrid.runs.comparison_schemas import (
    Answer,
    CaseChange,
    CellChange,
    ComparedRun,
    Comparison,
)
from skillgrid.runs.plan import grid_of
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.cells import score_cells
from skillgrid.scoring.comparison import CasePair, Side, compare, count_changes
from skillgrid.scoring.schemas import CellScore, Change, ChangeSummary, Finding
from skillgrid.skills import store as skills


async def load_side(db: AsyncSession, run: RunRow) -> Side:
    cases = await store.load_cases(db, run.id)
    trials = await store.load_observations(db, run.id, cases)
    return Side(
        cases, score_cells(grid_of(run.plan, cases), trials, ended=True), run.selection is None
    )


def summarise(base: RunRow, head: RunRow, pairs: Sequence[CasePair]) -> ChangeSummary:
    return ChangeSummary(
        base_run_id=base.id,
        base_version=base.version,
        changes=count_changes(pairs),
        regressed=[pair.case.key for pair in pairs if pair.change is Change.REGRESSED],
        fixed=[pair.case.key for pair in pairs if pair.change is Change.FIXED],
        notes=list(_notes(base, head, pairs)),
    )


async def compare_runs(db: AsyncSession, base: RunRow, head: RunRow) -> Comparison:
    pairs = compare(await load_side(db, base), await load_side(db, head))
    summary = summarise(base, head, pairs)
    before = await _answers(db, base, [pair.cells[0].base for pair in pairs])
    after = await _answers(db, head, [pair.cells[0].head for pair in pairs])
    files = [
        (await skills.load_version(db, r.project_id, r.skill_id, r.version)).files
        for r in (base, head)
    ]
    return Comparison(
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
    """For each cell, the first trial that shows its outcome."""
    wanted = {(cell.case_key, cell.target, cell.arm): cell.outcome for cell in cells if cell}
    places = select(
        TrialRow.number, TrialRow.case_key, TrialRow.target, TrialRow.arm, TrialRow.outcome
    )
    rows = await db.execute(places.filter_by(run_id=run.id).order_by(TrialRow.number.desc()))
    numbers: dict[str, int] = {}
    for number, key, target, arm, outcome in rows:
        if (key, target, arm) in wanted and (
            key not in numbers or outcome == wanted[key, target, arm]
        ):
            numbers[key] = number
    trials = select(TrialRow).filter_by(run_id=run.id).where(TrialRow.number.in_(numbers.values()))
    return {trial.case_key: Answer.model_validate(trial) for trial in await db.scalars(trials)}


def _notes(base: RunRow, head: RunRow, pairs: Sequence[CasePair]) -> Iterator[Finding]:
    """Whatever, apart from the skill, could account for a change."""
    old, new = base.plan, head.plan
    used = {target.client.value for target in new.targets} | ({"judge"} if new.judge else set())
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
    if reworded:
        detail = f"Skillgrid's own prompts differ: {', '.join(reworded)}."
        yield Finding(code="prompts_differ", detail=detail)
    settings = ("kind", "arms", "repeats", "max_turns", "max_output_tokens", "thresholds")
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
