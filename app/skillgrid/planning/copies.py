"""Stored trials that a new run starts from, in place of buying them again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import insert, select

from skillgrid.grading.checks import checks_outcome
from skillgrid.kit.terms import TrialStatus
from skillgrid.planning.plan import PlannedRun, PlannedTrial
from skillgrid.runs.blobs import claim_blobs, digests_of
from skillgrid.runs.reviews import load_reviews
from skillgrid.runs.schemas import Review
from skillgrid.runs.store import trial_id
from skillgrid.runs.tables import WITH_ATTEMPT, RunCaseRow, RunRow, TrialRow
from skillgrid.storage.database import Transaction

_IN_A_QUERY = 200
_UNGRADED: dict[str, object] = {
    **dict.fromkeys(("outcome", "reason", "adherence", "reasoning", "error", "grade_key", "judge")),
    "reported_judge": None,
    "checks": [],
    "left_out": [],
}


@dataclass(frozen=True)
class ReusedTrial:
    trial: PlannedTrial
    source_id: str
    grade_again: bool = False
    review: Review | None = None
    """The review that stands in for the source's grade."""


def fresh_trials(run: PlannedRun, reused: Sequence[ReusedTrial]) -> list[PlannedTrial]:
    """Return the run's trials that must be attempted."""
    taken = {each.trial.number for each in reused}
    return [trial for trial in run.all_trials() if trial.number not in taken]


def in_groups(reused: Sequence[ReusedTrial]) -> Iterator[dict[str, ReusedTrial]]:
    """Yield the trials by their sources' ids, as many at a time as one query takes."""
    for at in range(0, len(reused), _IN_A_QUERY):
        yield {each.source_id: each for each in reused[at : at + _IN_A_QUERY]}


async def copy_trials(db: Transaction, run: RunRow, reused: Sequence[ReusedTrial]) -> None:
    """Copy stored trials into a new run, so that it is whole even if a source is later deleted."""
    sources = select(TrialRow).options(WITH_ATTEMPT)
    cases = select(RunCaseRow.key, RunCaseRow.fingerprint).filter_by(run_id=run.id)
    fingerprints = dict((await db.execute(cases)).all()) if reused else {}
    for by_source in in_groups(reused):
        rows = []
        found = (await db.scalars(sources.where(TrialRow.id.in_(by_source)))).all()
        reviews = await load_reviews(db, [source.attempt_id for source in found])
        for source in found:
            run.simulated |= source.simulated
            if source.attempt:
                await claim_blobs(db, run.id, digests_of(source.attempt.files))
            each = by_source[source.id]
            review = reviews.review_of(source.attempt_id, fingerprints[each.trial.case.key])
            rows.append(_copy(source, each, run.id) | {"review": each.review or review})
        if rows:
            connection = await db.connection()
            await connection.execute(insert(TrialRow), rows)


def _copy(source: TrialRow, reused: ReusedTrial, run_id: str) -> dict[str, object]:
    values = {column.key: getattr(source, column.key) for column in TrialRow.__table__.columns}
    values |= dict(reused.trial.place)
    if reused.grade_again:
        values |= _UNGRADED
    if reused.review:
        values |= _as_reviewed(source, reused.review)
    return values | {
        "id": trial_id(run_id, reused.trial.number),
        "run_id": run_id,
        "number": reused.trial.number,
        "status": TrialStatus.QUEUED,
        "reused_from": source.attempt_id,
        "cost_usd": 0,
        "judge_cost_usd": 0,
    }


def _as_reviewed(source: TrialRow, review: Review) -> dict[str, object]:
    """Return the grade that a review gives. Adherence and activation stay as they were."""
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
        **dict.fromkeys(("error", "grade_key", "judge", "reported_judge")),
    }
