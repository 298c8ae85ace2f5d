"""Seeds: stored trials that a new run starts from, in place of buying them again."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import insert, select
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import undefer

from skillgrid.grading.checks import checks_outcome
from skillgrid.kit.terms import Arm, Ending, TrialStatus
from skillgrid.planning.forecast import forecast, forecast_diagnosis, forecast_verdict
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.blobs import claim_blobs, digests_of
from skillgrid.runs.schemas import Review
from skillgrid.runs.store import trial_id
from skillgrid.runs.tables import RunRow, TrialRow
from skillgrid.scoring.schemas import Change, Flip
from skillgrid.scoring.stats.confirmation import repeats_for
from skillgrid.spending.forecast import Forecast
from skillgrid.storage.database import Transaction

_BATCH = 200
_UNGRADED: dict[str, object] = {
    **dict.fromkeys(("outcome", "reason", "adherence", "reasoning", "error", "grade_key", "judge")),
    "checks": [],
    "left_out": [],
}


@dataclass(frozen=True)
class ReusedTrial:
    trial: PlannedTrial
    source_id: str
    grade_again: bool = False
    review: Review | None = None
    """To stand in for the source's grade."""


def _batches(seeds: Sequence[ReusedTrial]) -> list[dict[str, ReusedTrial]]:
    return [
        {s.source_id: s for s in seeds[at : at + _BATCH]} for at in range(0, len(seeds), _BATCH)
    ]


async def forecast_with_seeds(
    db: AsyncSession, run: PlannedRun, seeds: Sequence[ReusedTrial], fresh: Sequence[PlannedTrial]
) -> list[Forecast]:
    forecasts = [each async for each in forecast(run, fresh)]
    forecasts += [forecast_diagnosis(run)] if run.plan.diagnose else []
    if run.resampling and run.resampling.flips is None:
        # At worst every cell regresses.
        labels = {target.label for target in run.resampling.base_targets}
        firsts = (
            t
            for t in run.trials()
            if t.repeat == 1 and t.arm is not Arm.BASELINE and t.target.label in labels
        )
        flips = [
            Flip(case_key=t.case.key, target=t.target.label, arm=t.arm, change=Change.REGRESSED)
            for t in firsts
        ]
        worst = run.resampled_trials(
            run.resampling.model_copy(update={"flips": flips, "repeats": repeats_for(len(flips))})
        )
        forecasts += [each.only_if_needed() async for each in forecast(run, worst)]
    answers = select(TrialRow.id, TrialRow.attempt).filter_by(ending=Ending.ANSWERED)
    for batch in _batches([seed for seed in seeds if seed.grade_again]):
        for source_id, attempt in await db.execute(answers.where(TrialRow.id.in_(batch))):
            forecasts += [forecast_verdict(run, batch[source_id].trial, attempt)] if attempt else []
    return forecasts


async def copy_trials(db: Transaction, run: RunRow, seeds: Sequence[ReusedTrial]) -> None:
    """Copies, so that the new run is whole even if a source is later deleted."""
    columns = TrialRow.__table__.columns.keys()
    sources = select(TrialRow).options(undefer(TrialRow.attempt))
    for batch in _batches(seeds):
        rows = []
        for source in await db.scalars(sources.where(TrialRow.id.in_(batch))):
            seed = batch[source.id]
            run.simulated |= source.simulated
            await claim_blobs(
                db, run.id, digests_of(source.attempt.files if source.attempt else [])
            )
            rows.append(
                {column: getattr(source, column) for column in columns}
                | dict(seed.trial.place)
                | (_UNGRADED if seed.grade_again else {})
                | (_as_reviewed(source, seed.review) if seed.review else {})
                | {
                    "id": trial_id(run.id, seed.trial.number),
                    "run_id": run.id,
                    "number": seed.trial.number,
                    "status": TrialStatus.QUEUED,
                    "reused_from": source.reused_from or source.id,
                    "cost_usd": 0,
                    "judge_cost_usd": 0,
                    "review": seed.review,
                }
            )
        if rows:
            await (await db.connection()).execute(insert(TrialRow), rows)


def _as_reviewed(source: TrialRow, review: Review) -> dict[str, object]:
    """The review decides the checks. Adherence and activation stay as they were."""
    checks = source.checks
    if checks and checks_outcome(checks, None) is not review.outcome:
        overruled = {
            "outcome": review.outcome,
            "evidence": f"By review. {review.comment or ''}".strip(),
        }
        checks = [
            c if c.outcome is review.outcome else c.model_copy(update=overruled) for c in checks
        ]
    return {
        "outcome": review.outcome,
        "reason": f"A review says that it {review.outcome}.",
        "checks": checks,
        **dict.fromkeys(("error", "grade_key", "judge")),
    }
