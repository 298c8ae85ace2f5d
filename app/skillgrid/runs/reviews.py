"""Reviews, which follow an attempt to all its copies, and how far each judge agrees with them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Select, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.kit.terms import Outcome
from skillgrid.runs.schemas import JudgeRecord, Review
from skillgrid.runs.tables import RunCaseRow, TrialRow
from skillgrid.scoring.stats.agreement import measure_agreement
from skillgrid.storage.database import Transaction
from skillgrid.work.tables import WorkRow


class ReviewBook:
    """The reviews of some attempts, each with the fingerprint of the case that it is about."""

    def __init__(self, reviews: Iterable[tuple[str, str, Review]]) -> None:
        self._reviews: defaultdict[str, list[tuple[str, Review]]] = defaultdict(list)
        for attempt_id, fingerprint, review in sorted(reviews, key=lambda r: r[2].created_at):
            self._reviews[attempt_id].append((fingerprint, review))

    def review_of(self, attempt_id: str, fingerprint: str) -> Review | None:
        """Return the last review under the same checks, or else the last of any, as outdated."""
        reviews = self._reviews[attempt_id]
        current = [review for own, review in reviews if own == fingerprint and not review.outdated]
        if current:
            return current[-1]
        return reviews[-1][1].model_copy(update={"outdated": True}) if reviews else None


async def load_reviews(db: AsyncSession, attempt_ids: Collection[str]) -> ReviewBook:
    rows = await db.execute(_copies_of(attempt_ids).where(TrialRow.review.is_not(None)))
    return ReviewBook((trial.attempt_id, own, trial.review) for trial, own in rows if trial.review)


async def add_review(db: Transaction, trial: TrialRow, review: Review) -> None:
    """Review a trial, and with it every other that has the same attempt."""
    trial.review = review
    copies = (await db.execute(_copies_of([trial.attempt_id]))).all()
    book = ReviewBook((each.attempt_id, own, each.review) for each, own in copies if each.review)
    for each, fingerprint in copies:
        each.review = book.review_of(each.attempt_id, fingerprint)


def _copies_of(attempt_ids: Collection[str]) -> Select[TrialRow, str]:
    of_its_case = (RunCaseRow.run_id == TrialRow.run_id) & (RunCaseRow.key == TrialRow.case_key)
    return (
        select(TrialRow, RunCaseRow.fingerprint)
        .join(RunCaseRow, of_its_case)
        .where(TrialRow.id.in_(attempt_ids) | TrialRow.reused_from.in_(attempt_ids))
    )


async def judge_records(db: AsyncSession, project_id: str) -> list[JudgeRecord]:
    reviewed = (
        select(TrialRow)
        .join(WorkRow)
        .where(
            WorkRow.project_id == project_id,
            TrialRow.review.is_not(None),
            TrialRow.judge.is_not(None),
        )
        .order_by(TrialRow.run_id)
    )
    # A judge answers once for an attempt, however many copies have its verdict.
    verdicts: defaultdict[tuple[str, bool], dict[object, tuple[bool, bool]]] = defaultdict(dict)
    for trial in await db.scalars(reviewed):
        review = trial.review
        if trial.judge and review and not review.outdated and _decided_by_judge(trial):
            pair = (trial.outcome is Outcome.PASSED, review.outcome is Outcome.PASSED)
            verdicts[trial.judge, trial.simulated][trial.attempt_id, trial.grade_key] = pair
    return [
        JudgeRecord(judge=judge, simulated=simulated, **dict(measure_agreement(pairs.values())))
        for (judge, simulated), pairs in sorted(verdicts.items())
    ]


def _decided_by_judge(trial: TrialRow) -> bool:
    judged = {check.outcome for check in trial.checks if check.graded_by_judge}
    if trial.outcome is Outcome.FAILED:
        return Outcome.FAILED in judged
    return trial.outcome is Outcome.PASSED and bool(judged)
